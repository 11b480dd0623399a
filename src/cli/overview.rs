//! A bare `git chapters`: where things stand, and what to do next.

use super::Context;
use super::pager::Pager;
use crate::archive::copies::Status;
use crate::error::Result;
use crate::store::family::{Member, Relation};
use crate::text::{counted, day};

pub fn run(context: &Context) -> Result<()> {
    let archive = context.archive()?;
    let status = archive.status()?;
    if context.json {
        return context.present(&status, String::new);
    }
    let (tree, paint) = (archive.family_tree()?, Pager::new(context)?.paint());
    let is_top_level = |m: &&Member| m.session.is_some() && m.relation != Relation::Subagent;
    let mut text = match status.sessions {
        0 => "Nothing is archived yet.\n".to_owned(),
        sessions => format!(
            "The archive holds {} of {}.\n",
            counted(status.chapters, "chapter"),
            counted(sessions, "session")
        ),
    };
    if let Some(latest) = tree.iter().filter(is_top_level).max_by_key(|member| member.tip.time) {
        let (id, title) = (paint.name(&latest.short_id), paint.strong(&latest.title()));
        text += &format!("The latest is {id} {title} ({}).\n", day(latest.tip.time));
    }
    text.push('\n');
    for (command, purpose) in next_steps(&status) {
        text += &format!("  {}  {purpose}\n", paint.name(&format!("git chapters {command:<13}")));
    }
    context.print_trusted(text.as_bytes())
}

/// What needs attention comes first.
fn next_steps(status: &Status) -> impl Iterator<Item = (&'static str, String)> {
    let (waiting, is_empty) = (status.unarchived.len(), status.sessions == 0);
    let changed = status.modified.len() + status.missing.len();
    let failed = status.hook_failures.len();
    [
        (failed > 0, "doctor", format!("find out why {} failed", counted(failed, "hook"))),
        (
            changed > 0,
            "restore",
            format!("put back {}", counted(changed, "modified or missing copy")),
        ),
        (
            waiting > 0,
            "archive --all",
            format!("archive what is new in {}", counted(waiting, "session")),
        ),
        (
            is_empty && waiting == 0,
            "archive LOG",
            "archive a log; no agent has left one for this project".into(),
        ),
        (is_empty, "install", "archive every turn as your agents work".into()),
        (!is_empty || waiting > 0, "continue", "carry the latest session into a fresh one".into()),
        (status.link.is_some(), "sync", "exchange chapters with the linked remote".into()),
        (!is_empty, "log", "see the family tree of sessions".into()),
        (!is_empty, "search WORDS", "find what was said".into()),
        (!is_empty, "browse", "read it all in a browser".into()),
        (true, "-h", "list every command".into()),
    ]
    .into_iter()
    .filter_map(|(applies, command, purpose)| applies.then_some((command, purpose)))
}
