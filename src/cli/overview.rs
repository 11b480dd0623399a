//! A bare `git chapters`: where things stand, and what to do next.

use super::{Ui, wording};
use crate::error::Result;
use crate::ops;
use crate::ops::overview::Overview;
use crate::text::{counted, day};

pub fn run(ui: &Ui) -> Result<()> {
    let overview = ops::overview(&ui.open()?)?;
    if ui.json {
        return ui.present(&overview.status, String::new);
    }
    let (paint, mut text) = (ui.paint()?, wording::totals(&overview.status));
    match &overview.latest {
        Some(latest) => {
            let (id, title) = (paint.name(&latest.short_id), paint.strong(&latest.title()));
            text += &format!("The latest is {id} {title} ({}).\n", day(latest.tip.time));
        }
        None if !overview.is_repository => {
            text +=
                "This folder is in no git repository. Unless it is your project, go there first.\n";
        }
        None => {}
    }
    text.push('\n');
    let steps = next_steps(&overview);
    let width = steps.iter().map(|(command, _)| command.chars().count()).max().unwrap_or_default();
    for (command, purpose) in steps {
        text +=
            &format!("  {}  {purpose}\n", paint.name(&format!("git chapters {command:width$}")));
    }
    ui.print_trusted(text.as_bytes())
}

/// Only what would work here and now. What needs attention comes first.
fn next_steps(overview: &Overview) -> Vec<(String, String)> {
    let Overview { status, latest, has_current_session, is_installed, .. } = overview;
    let (is_empty, is_linked) = (status.sessions == 0, status.link.is_some());
    let failed = status.hook_failures.len();
    let changed = status.modified.len() + status.missing.len();
    let open = status.unarchived.iter().filter(|session| session.open).count();
    let waiting = status.unarchived.len() - open;

    let mut steps = Vec::new();
    let mut offer = |applies: bool, command: &str, purpose: &str| {
        steps.extend(applies.then(|| (command.to_owned(), purpose.to_owned())));
    };
    offer(failed > 0, "doctor", &format!("find out why {} failed", counted(failed, "hook")));
    offer(
        changed > 0,
        "restore",
        &format!("put back {}", counted(changed, "modified or missing copy")),
    );
    offer(
        waiting > 0,
        "archive --all",
        &format!("archive what is new in {}", counted(waiting, "session")),
    );
    offer(open > 0, "status", &format!("see {} with a turn still open", counted(open, "session")));
    offer(is_linked, "sync", "exchange chapters with the linked remote");
    offer(!is_installed, "install", "archive as your agents work");
    if is_empty && status.unarchived.is_empty() && !is_linked {
        offer(true, "archive LOG", "archive a log; no agent has left one for this project");
        offer(true, "link URL", "join an archive that is shared through a git remote");
    }
    if *has_current_session {
        offer(true, "continue", "carry the session that last ran here into a fresh one");
    } else if let Some(latest) = latest {
        offer(
            true,
            &format!("continue {}", latest.short_id),
            "carry that session into a fresh one",
        );
    }
    offer(!is_empty, "log", "see the family tree of sessions");
    offer(!is_empty, "search WORDS", "find what was said");
    offer(!is_empty, "browse", "read it all in a browser");
    offer(true, "-h", "list every command");
    steps
}
