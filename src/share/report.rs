//! What an exchange moved, or would have to.

use std::collections::BTreeSet;

use serde::Serialize;

use super::merge::group;
use crate::store::refs;
use crate::text::counted;

/// What a pull, push or sync did.
#[derive(Debug, Default, Serialize)]
pub struct Exchange {
    pub remote: String,
    pub pulled: Tally,
    pub pushed: Tally,
    /// The sessions that came to have more than one line.
    pub diverged: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// How many things of each kind are new or changed.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub sessions: usize,
    pub notices: usize,
    pub rules: usize,
    pub removals: usize,
}

impl Tally {
    pub(super) fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let groups: BTreeSet<&str> = names.into_iter().map(|name| group(name)).collect();
        let count = |prefix| groups.iter().filter(|group| group.starts_with(prefix)).count();
        Self {
            sessions: count(refs::SESSIONS),
            notices: count(refs::NOTICES),
            rules: count(refs::RULES),
            removals: count(refs::FORGOTTEN),
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { sessions, notices, rules, removals } = *self;
        let counts =
            [(sessions, "session"), (notices, "notice"), (rules, "rule"), (removals, "removal")];
        let words = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun));
        let words = words.collect::<Vec<_>>().join(", ");
        f.write_str(if words.is_empty() { "nothing" } else { &words })
    }
}
