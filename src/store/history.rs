//! Walks of the commit graph, which is the only record of ancestry.

use std::collections::HashSet;

use super::record::Record;
use super::{Commit, Id, Store, refs};
use crate::conversation::SessionKey;
use crate::error::Result;

/// One version of a session. There is a second only if the session diverged.
#[derive(Debug, Clone)]
pub struct SessionBranch {
    pub name: String,
    pub session: SessionKey,
    pub tip: Commit,
}

impl SessionBranch {
    /// What follows `@` to name this branch.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }
}

impl Store {
    pub fn branches_of(&self, session: &SessionKey) -> Result<Vec<SessionBranch>> {
        self.branches_under(&refs::session(session))
    }

    pub fn branches(&self) -> Result<Vec<SessionBranch>> {
        self.branches_under(refs::SESSIONS)
    }

    fn branches_under(&self, prefix: &str) -> Result<Vec<SessionBranch>> {
        let mut branches = Vec::new();
        for (name, id) in self.refs(prefix)? {
            let Some(tip) = self.unless_damaged(self.commit(id))? else { continue };
            branches.extend(tip.record.session().cloned().map(|session| SessionBranch {
                name,
                session,
                tip,
            }));
        }
        Ok(branches)
    }

    /// Whether a tombstone names `session`, which is then never archived again.
    pub fn is_forgotten(&self, session: &SessionKey) -> Result<bool> {
        Ok(!self.refs(&format!("{}{}", refs::FORGOTTEN, session.digest()))?.is_empty())
    }

    pub fn notice(&self, id: &str) -> Result<Option<Commit>> {
        self.resolve(&refs::notice(id))?.map(|commit| self.commit(commit)).transpose()
    }

    /// `tip` and its first parents, newest first, read as they are asked for.
    pub fn back_from(&self, tip: &Commit) -> impl Iterator<Item = Result<Commit>> {
        let mut next = tip.parents.first().copied();
        let parents = std::iter::from_fn(move || {
            let commit = self.commit(next.take()?);
            next = commit.as_ref().ok().and_then(|commit| commit.parents.first().copied());
            Some(commit)
        });
        std::iter::once(Ok(tip.clone())).chain(parents)
    }

    /// The chapters of the session that `tip` belongs to, oldest first.
    pub fn own_chapters(&self, tip: &Commit) -> Result<Vec<Commit>> {
        let mut chapters = Vec::new();
        for commit in self.back_from(tip) {
            let commit = commit?;
            if commit.record.session() != tip.record.session() || commit.record.session().is_none()
            {
                break;
            }
            chapters.extend(commit.record.chapter().is_some().then_some(commit));
        }
        chapters.reverse();
        Ok(chapters)
    }

    /// Every commit from the root to `tip`. A joined session comes after what it was joined to.
    pub fn path_to(&self, tip: &Commit) -> Result<Vec<Commit>> {
        let (mut path, mut seen, mut stretches) = (Vec::new(), HashSet::new(), vec![tip.clone()]);
        while let Some(start) = stretches.pop() {
            for commit in self.back_from(&start) {
                let commit = commit?;
                if !seen.insert(commit.id) {
                    break;
                }
                if let (Record::Join(_), Some(anchor)) = (&commit.record, commit.parents.get(1)) {
                    stretches.push(self.commit(*anchor)?);
                }
                path.push(commit);
            }
        }
        path.reverse();
        Ok(path)
    }

    /// Visits every commit in the archive once, in no particular order.
    pub fn each_commit(&self, visit: impl FnMut(Commit) -> Result<()>) -> Result<()> {
        let tips = self.refs(refs::SHARED)?.into_iter().map(|(_, id)| id).collect();
        self.each_commit_between(&HashSet::new(), tips, visit)
    }

    /// The same for the commits that `tips` lead to without passing one that is `known`.
    pub fn each_commit_between(
        &self,
        known: &HashSet<Id>,
        tips: Vec<Id>,
        mut visit: impl FnMut(Commit) -> Result<()>,
    ) -> Result<()> {
        let (mut waiting, mut seen) = (tips, HashSet::new());
        while let Some(id) = waiting.pop() {
            if !known.contains(&id)
                && seen.insert(id)
                && let Some(commit) = self.unless_damaged(self.commit(id))?
            {
                waiting.extend(&commit.parents);
                visit(commit)?;
            }
        }
        Ok(())
    }
}
