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
    let has_no_source = is_empty && status.unarchived.is_empty() && !is_linked;
    let named = latest.as_ref().filter(|_| !has_current_session).map(|latest| &latest.short_id);
    let continue_named = format!("continue {}", named.map_or("", String::as_str));
    let (hooks, copies) = (counted(failed, "hook"), counted(changed, "modified or missing copy"));
    let [waiting_sessions, open_sessions] = [waiting, open].map(|count| counted(count, "session"));

    let steps: [(bool, &str, &str); _] = [
        (failed > 0, "doctor", &format!("find out why {hooks} failed")),
        (changed > 0, "restore", &format!("put back {copies}")),
        (waiting > 0, "archive --all", &format!("archive what is new in {waiting_sessions}")),
        (open > 0, "status", &format!("see {open_sessions} with a turn still open")),
        (is_linked, "sync", "exchange chapters with the linked remote"),
        (!is_installed, "install", "archive as your agents work"),
        (has_no_source, "archive LOG", "archive a log; no agent has left one for this project"),
        (has_no_source, "link URL", "join an archive that is shared through a git remote"),
        (*has_current_session, "continue", "carry the session that last ran here into a fresh one"),
        (named.is_some(), &continue_named, "carry that session into a fresh one"),
        (!is_empty, "log", "see the family tree of sessions"),
        (!is_empty, "search WORDS", "find what was said"),
        (!is_empty, "browse", "read it all in a browser"),
        (true, "-h", "list every command"),
    ];
    let offered = steps.into_iter().filter(|(applies, ..)| *applies);
    offered.map(|(_, command, purpose)| (command.to_owned(), purpose.to_owned())).collect()
}
