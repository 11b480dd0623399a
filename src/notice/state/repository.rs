//! The checkout as the work left it, and the commits and pull requests that were made.

use super::digest::Event;
use super::excerpt::Keep;
use super::item::{Item, Place, Priority, span};
use crate::store::record::WorktreeStatus;
use crate::text::counted;

/// The checkout in which the work was left, and the one in which the child starts.
#[derive(Debug, Clone, Default)]
pub struct Checkouts {
    pub left: Option<WorktreeStatus>,
    /// `None` if it is no repository.
    pub here: Option<WorktreeStatus>,
    /// The branch that the session's log last named.
    pub branch: Option<String>,
}

impl Checkouts {
    /// How the child's checkout differs from the one that the work was left in.
    pub fn difference(&self) -> Option<String> {
        let here = self.here.as_ref()?;
        let Some(left) = &self.left else {
            let branch = self.branch.as_ref().filter(|it| here.branch.as_ref() != Some(it))?;
            return Some(format!(
                "the session was on branch {}, and this checkout is {}",
                span(branch, 40),
                position(here)
            ));
        };
        let moved = ((&left.branch, &left.head) != (&here.branch, &here.head)).then(|| {
            format!("the work was left {}, and this checkout is {}", position(left), position(here))
        });
        let absent: Vec<_> = left.files.iter().filter(|it| !here.files.contains(it)).collect();
        let uncommitted = (!absent.is_empty()).then(|| {
            let names: Vec<_> = absent.iter().take(5).map(|file| span(file, 40)).collect();
            let more = if absent.len() > names.len() { " and more" } else { "" };
            format!(
                "changes that were left uncommitted are not among this checkout's: {}{more}",
                names.join(", ")
            )
        });
        Some(moved.into_iter().chain(uncommitted).collect::<Vec<_>>().join("; "))
            .filter(|it| !it.is_empty())
    }
}

fn position(checkout: &WorktreeStatus) -> String {
    let branch = checkout.branch.as_ref().map(|name| format!("on branch {}", span(name, 40)));
    let head = checkout.head.as_ref().map(|id| format!("at {}", span(id, 20)));
    format!("{} {}", branch.unwrap_or("detached".into()), head.unwrap_or("with no commit".into()))
}

pub fn items(checkouts: &Checkouts, events: &[(Place, Event)]) -> Vec<Item> {
    let mut items = Vec::new();
    let mut add =
        |label: String, rank| items.push(Item::new(label).claim(Priority::Repository, rank, 0));
    match (&checkouts.left, &checkouts.branch) {
        (Some(left), _) => {
            let changes = match left.uncommitted {
                0 => "nothing".to_owned(),
                files => counted(files, "file"),
            };
            add(format!("The work was left {}, with {changes} uncommitted", position(left)), 0);
            if let Some(difference) = checkouts.difference() {
                add(format!("This checkout differs: {difference}"), 0);
            }
            for (at, file) in left.files.iter().enumerate() {
                add(format!("Uncommitted: {}", span(file, 60)), 2 + at);
            }
        }
        (None, Some(branch)) => add(format!("The session was on branch {}", span(branch, 40)), 0),
        (None, None) => {}
    }
    let mut commits = 0;
    for (place, event) in events.iter().rev() {
        let item = match event {
            Event::PullRequest(address) => {
                let item = Item::citing(format!("Opened {}", span(address, 60)), *place);
                item.counted_as("pull request").claim(Priority::Repository, 1, 0)
            }
            Event::Commit { subject, command, called } => {
                let item = Item::citing(format!("Committed {}", span(subject, 60)), *place);
                let item = Item { source: Some(("command", *called)), ..item.counted_as("commit") };
                let item = item.quoting(command, Keep::BothEnds);
                commits += 1;
                match commits {
                    1 => item.claim(Priority::Repository, 1, 0).claim(Priority::High, 6, 130),
                    2..=5 => item.claim(Priority::High, 2 * commits, 0).claim(
                        Priority::Low,
                        commits,
                        130,
                    ),
                    _ => item.claim(Priority::Low, commits, 0),
                }
            }
            _ => continue,
        };
        items.push(item);
    }
    items
}
