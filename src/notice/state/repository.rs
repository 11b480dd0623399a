//! The checkout as the work left it, and the commits and pull requests that were made.

use super::digest::Event;
use super::excerpt::Keep;
use super::item::Priority::{High, Low, Repository};
use super::item::{Item, Place, span};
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
        let differs = |then: String| format!("{then}, and this checkout is {}", position(here));
        let Some(left) = &self.left else {
            let branch = self.branch.as_ref().filter(|it| here.branch.as_ref() != Some(it))?;
            return Some(differs(format!("the session was on branch {}", span(branch, 40))));
        };
        let mut found = Vec::new();
        if (&left.branch, &left.head) != (&here.branch, &here.head) {
            found.push(differs(format!("the work was left {}", position(left))));
        }
        let mut absent = left.files.iter().filter(|file| !here.files.contains(file));
        let names = Vec::from_iter(absent.by_ref().take(5).map(|file| span(file, 40))).join(", ");
        if !names.is_empty() {
            let more = if absent.next().is_some() { " and more" } else { "" };
            found.push(format!(
                "changes that were left uncommitted are not among this checkout's: {names}{more}"
            ));
        }
        (!found.is_empty()).then(|| found.join("; "))
    }
}

fn position(checkout: &WorktreeStatus) -> String {
    let branch = checkout.branch.as_ref().map(|name| format!("on branch {}", span(name, 40)));
    let head = checkout.head.as_ref().map(|id| format!("at {}", span(id, 20)));
    format!("{} {}", branch.unwrap_or("detached".into()), head.unwrap_or("with no commit".into()))
}

pub fn items(checkouts: &Checkouts, events: &[(Place, Event)]) -> Vec<Item> {
    let mut items = Vec::new();
    let mut add = |label: String, rank| items.push(Item::new(label).claim(Repository, rank, 0));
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
                item.counted_as("pull request").claim(Repository, 1, 0)
            }
            Event::Commit { subject, command, called } => {
                let item = Item::citing(format!("Committed {}", span(subject, 60)), *place);
                let item = Item { source: Some(("command", *called)), ..item.counted_as("commit") };
                let item = item.quoting(command, Keep::BothEnds);
                commits += 1;
                match commits {
                    1 => item.claim(Repository, 1, 0).claim(High, 6, 130),
                    2..=5 => item.claim(High, 2 * commits, 0).claim(Low, commits, 130),
                    _ => item.claim(Low, commits, 0),
                }
            }
            _ => continue,
        };
        items.push(item);
    }
    items
}
