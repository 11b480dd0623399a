//! What an exchange moved, or would have to.

use std::collections::BTreeSet;

use serde::Serialize;

use super::merge::group;
use crate::error::Result;
use crate::removal::Applied;
use crate::store::{Refs, Store, refs};
use crate::text::counted;

/// What a pull, push or sync did.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub remote: String,
    pub push_remote: String,
    pub pulled: Tally,
    pub pushed: Tally,
    /// The sessions that came to have more than one branch.
    pub diverged: Vec<String>,
    /// The removals that were pulled.
    pub removals: Vec<Applied>,
    /// The sessions that were not pushed, being private or continuing one that is.
    pub private: BTreeSet<String>,
}

impl Exchange {
    pub fn note_divergence(
        &mut self,
        store: &Store,
        refs: &Refs,
        changed: &[String],
    ) -> Result<()> {
        for name in changed.iter().filter(|name| name.starts_with(refs::SESSIONS)) {
            let group = group(name);
            let mut branches =
                refs.range(group.to_owned()..).take_while(|(name, _)| name.starts_with(group));
            if let Some((_, second)) = branches.nth(1)
                && let Some(session) = store.commit(*second)?.record.session()
                && !self.diverged.contains(&session.name())
            {
                self.diverged.push(session.name());
            }
        }
        Ok(())
    }
}

/// How many things of each kind are new or changed.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub sessions: usize,
    pub notices: usize,
    pub rules: usize,
    pub removals: usize,
    /// Those that are counted.
    #[serde(skip)]
    groups: BTreeSet<String>,
}

impl Tally {
    pub fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut tally = Self::default();
        tally.add(names);
        tally
    }

    /// Counts what the refs belong to, unless that is counted already.
    pub fn add<'a>(&mut self, names: impl IntoIterator<Item = &'a String>) {
        let kinds = [refs::SESSIONS, refs::NOTICES, refs::RULES, refs::FORGOTTEN];
        let names = names.into_iter().filter(|name| kinds.iter().any(|it| name.starts_with(it)));
        self.groups.extend(names.map(|name| group(name).to_owned()));
        let count = |kind| self.groups.iter().filter(|group| group.starts_with(kind)).count();
        [self.sessions, self.notices, self.rules, self.removals] = kinds.map(count);
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { sessions, notices, rules, removals, .. } = *self;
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
