//! What belongs with a session when it is pushed or forgotten.

use std::collections::HashSet;

use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Parent, Record};
use crate::store::{Commit, Store, refs};

/// A subagent was told what to do by its parent, and so repeats it.
pub(super) fn with_subagents(commits: &[Commit], session: &SessionKey) -> Vec<SessionKey> {
    let mut sessions = vec![session.clone()];
    while let Some((child, ..)) = origins(commits).find(|(child, is_subagent, parent)| {
        *is_subagent
            && matches!(parent, Parent::Session(parent) if sessions.contains(parent))
            && !sessions.contains(child)
    }) {
        sessions.push(child.clone());
    }
    sessions
}

/// Each session that has a parent, whether it is a subagent, and that parent.
pub(super) fn origins(commits: &[Commit]) -> impl Iterator<Item = (&SessionKey, bool, &Parent)> {
    commits.iter().filter_map(|commit| match &commit.record {
        Record::Chapter(chapter) => {
            let parent = chapter.origin.as_ref().map(|origin| &origin.parent);
            Some((&chapter.session, chapter.subagent, parent.or(chapter.awaits.as_ref())?))
        }
        Record::Join(join) => Some((&join.session, false, &join.parent)),
        _ => None,
    })
}

pub(super) fn all_commits(store: &Store) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    store.each_commit(|commit| {
        commits.push(commit);
        Ok(())
    })?;
    Ok(commits)
}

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
