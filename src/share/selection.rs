//! Which refs an exchange is about.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::adopt::Adopted;
use super::merge::group;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::removal::family::{all_commits, origins, with_subagents};
use crate::removal::private::Private;
use crate::removal::{Removals, scan};
use crate::store::record::{Opening, Parent, Record};
use crate::store::refs::{self, Update};
use crate::store::{Id, Refs, Store, differences};

/// The groups of refs that make up `sessions`: their branches and their subagents', the notices that
/// they came from, and those that they left.
pub fn groups_of(store: &Store, sessions: &[SessionKey]) -> Result<HashSet<String>> {
    let commits = all_commits(store)?;
    let sessions: HashSet<_> =
        sessions.iter().flat_map(|key| with_subagents(&commits, key)).collect();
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

/// What to push: all but the `withheld` refs, or `only` these groups with the rules and removals.
/// What a tombstone changes on the remote always goes.
pub fn outgoing(
    only: Option<&HashSet<String>>,
    withheld: &BTreeMap<String, Option<SessionKey>>,
    offered: &Refs,
    adopted: &Adopted,
) -> Vec<Update> {
    // The branches of a session replace each other, so they go or stay together.
    let withheld: HashSet<&str> = withheld.keys().map(|name| group(name)).collect();
    let is_chosen = |name: &str| is_among(only, name) && !withheld.contains(group(name));
    let mut updates = differences(offered, &adopted.refs);
    updates.retain(|update| is_chosen(&update.name));
    updates.extend(adopted.corrections.iter().filter(|update| !is_chosen(&update.name)).cloned());
    updates.retain(|update| !adopted.refused.contains_key(&update.name));
    updates
}

pub fn is_among(only: Option<&HashSet<String>>, name: &str) -> bool {
    [refs::RULES, refs::FORGOTTEN].iter().any(|always| name.starts_with(always))
        || only.is_none_or(|only| only.contains(group(name)))
}

/// The refs among `tips` that would take a private session to a remote that holds `known`: its own,
/// and those whose history has chapters or a notice of it. Each comes with its session, if it has one.
pub fn withheld(
    store: &Store,
    git_dir: &Path,
    known: impl Iterator<Item = Id>,
    tips: &Refs,
) -> Result<BTreeMap<String, Option<SessionKey>>> {
    let (private, mut withheld) = (Private::of(store)?, BTreeMap::new());
    if tips.is_empty() || private == Private::default() {
        return Ok(withheld);
    }
    let (removals, mut verdicts) = (Removals::of(store)?, HashMap::new());
    let mut covers = |session: &SessionKey| -> Result<bool> {
        if !verdicts.contains_key(session) {
            verdicts.insert(session.clone(), private.covers(store, session)?);
        }
        Ok(verdicts[session])
    };
    let (openings, mut holders) = (private.openings(store)?, HashSet::new());
    let may_be_fork = |own: &Opening| {
        openings.iter().any(|it| it.message == own.message && it.started <= own.started)
    };
    for commit in scan::between(store, git_dir, known, tips.values().copied())? {
        let is_private = match &commit.record {
            Record::Chapter(chapter) if !chapter.forgotten => {
                // A fork holds its own copy of whatever its parent had not archived yet.
                let origin = chapter.origin.as_ref().map(|origin| &origin.parent);
                // It hangs under its nearest archived relative, which may not be its parent.
                let is_first = chapter.from == 1 || origin.is_some();
                covers(&chapter.session)?
                    || is_first && chapter.opening.as_ref().is_some_and(may_be_fork)
                    || match origin.or(chapter.awaits.as_ref()) {
                        Some(Parent::Session(parent)) => covers(parent)?,
                        _ => false,
                    }
            }
            Record::Notice(notice) => {
                !removals.replaces(&notice.file.path) && covers(&notice.parent)?
            }
            _ => false,
        };
        if is_private || commit.parents.iter().any(|parent| holders.contains(parent)) {
            holders.insert(commit.id);
        }
    }
    for (name, tip) in tips {
        let session = store.commit(*tip)?.record.session().cloned();
        let is_own = session.as_ref().is_some_and(|session| private.sessions.contains(session));
        if is_own || holders.contains(tip) || removals.what_is_left(store, *tip)?.is_none() {
            withheld.insert(name.clone(), session);
        }
    }
    Ok(withheld)
}

/// The refs that are not as they are in `theirs`.
pub fn unsent(ours: &Refs, theirs: &Refs) -> Refs {
    let unsent = ours.iter().filter(|(name, id)| theirs.get(*name) != Some(id));
    unsent.map(|(name, id)| (name.clone(), *id)).collect()
}
