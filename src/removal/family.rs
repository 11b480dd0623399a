//! What belongs with a session when it is pushed or forgotten.

use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Parent, Record};
use crate::store::{Commit, Store};

/// A subagent was told what to do by its parent, and so repeats it.
pub fn with_subagents(commits: &[Commit], session: &SessionKey) -> Vec<SessionKey> {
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
pub fn origins(commits: &[Commit]) -> impl Iterator<Item = (&SessionKey, bool, &Parent)> {
    commits.iter().filter_map(|commit| match &commit.record {
        Record::Chapter(chapter) => {
            let parent = chapter.origin.as_ref().map(|origin| &origin.parent);
            Some((&chapter.session, chapter.subagent, parent.or(chapter.awaits.as_ref())?))
        }
        Record::Join(join) => Some((&join.session, false, &join.parent)),
        _ => None,
    })
}

pub fn all_commits(store: &Store) -> Result<Vec<Commit>> {
    let mut commits = Vec::new();
    store.each_commit(|commit| {
        commits.push(commit);
        Ok(())
    })?;
    Ok(commits)
}
