//! What belongs with a session when it is pushed or forgotten.

use std::collections::{HashMap, HashSet};

use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Parent, Record};
use crate::store::{Commit, Store};

/// A subagent was told what to do by its parent, and so repeats it.
pub fn with_subagents(commits: &[Commit], session: &SessionKey) -> Vec<SessionKey> {
    let mut subagents = HashMap::<_, Vec<_>>::new();
    for (child, is_subagent, parent) in origins(commits) {
        if is_subagent && let Parent::Session(parent) = parent {
            subagents.entry(parent).or_default().push(child);
        }
    }
    let (mut sessions, mut seen, mut next) = (vec![session.clone()], HashSet::from([session]), 0);
    while let Some(parent) = sessions.get(next) {
        let children = subagents.get(parent).into_iter().flatten().copied();
        sessions.extend(children.filter(|child| seen.insert(*child)).cloned());
        next += 1;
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
