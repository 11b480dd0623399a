//! Which refs an exchange is about.

use std::collections::HashSet;

use super::adopt::Adopted;
use super::merge::group;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::removal::Removals;
use crate::removal::family::{all_commits, origins, with_subagents};
use crate::store::record::{Parent, Record};
use crate::store::refs::{self, Update};
use crate::store::{Refs, Store, differences};

/// The groups of refs that make up `sessions`: their lines and their subagents', the notices that
/// they came from, and those that they left.
pub fn groups_of(store: &Store, sessions: &[SessionKey]) -> Result<HashSet<String>> {
    let commits = all_commits(store)?;
    let sessions: Vec<_> = sessions.iter().flat_map(|key| with_subagents(&commits, key)).collect();
    let left = commits.iter().filter_map(|commit| match &commit.record {
        Record::Notice(notice) if sessions.contains(&notice.parent) => Some(&notice.id),
        _ => None,
    });
    let came_from = origins(&commits).filter_map(|(child, _, parent)| match parent {
        Parent::Notice(id) if sessions.contains(child) => Some(id),
        _ => None,
    });
    let notices = left.chain(came_from).map(|id| refs::notice(id));
    Ok(sessions.iter().map(refs::session).chain(notices).collect())
}

/// The remote's refs that a push has to reckon with. A removal can touch any of them.
pub fn needed(store: &Store, ours: &Refs, theirs: &Refs) -> Result<Refs> {
    let tombstones = |refs: &Refs| -> Vec<String> {
        refs.keys().filter(|name| name.starts_with(refs::FORGOTTEN)).cloned().collect()
    };
    if tombstones(ours) != tombstones(theirs) {
        return Ok(theirs.clone());
    }
    let forgotten: Vec<String> = Removals::of(store)?.sessions().map(refs::session).collect();
    let groups: HashSet<&str> = ours.keys().chain(&forgotten).map(|name| group(name)).collect();
    let needed = theirs.iter().filter(|(name, _)| groups.contains(group(name)));
    Ok(needed.map(|(name, id)| (name.clone(), *id)).collect())
}

/// What to push: all, or `only` these groups with the rules and removals.
pub fn outgoing(only: Option<&HashSet<String>>, offered: &Refs, adopted: &Adopted) -> Vec<Update> {
    let is_chosen = |name: &str| {
        [refs::RULES, refs::FORGOTTEN].iter().any(|always| name.starts_with(always))
            || only.is_none_or(|only| only.contains(group(name)))
    };
    let mut updates = differences(offered, &adopted.refs);
    updates.retain(|update| is_chosen(&update.name));
    updates.extend(adopted.corrections.iter().filter(|update| !is_chosen(&update.name)).cloned());
    updates.retain(|update| !adopted.refused.contains_key(&update.name));
    updates
}
