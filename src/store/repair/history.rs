//! Reads the history out of a store that may be damaged, going on past whatever is wrong.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::ObjectScan;
use crate::error::{Error, Result};
use crate::store::tree::Tree;
use crate::store::{Commit, Id, Store};

/// All that some tips lead to.
#[derive(Default)]
pub struct History {
    /// Parents first.
    pub commits: Vec<Commit>,
    pub missing: BTreeSet<Id>,
    pub malformed: Vec<Error>,
}

impl History {
    pub fn of(scan: &ObjectScan, tips: impl IntoIterator<Item = Id>) -> Self {
        let (mut history, mut seen) = (Self::default(), HashSet::new());
        let mut steps: Vec<(Id, Option<Commit>)> = tips.into_iter().map(|id| (id, None)).collect();
        while let Some((id, entered)) = steps.pop() {
            match entered {
                Some(commit) => history.commits.push(commit),
                None if !seen.insert(id) => {}
                None => match scan.commit(id) {
                    None => drop(history.missing.insert(id)),
                    Some(Err(error)) => history.malformed.push(error),
                    Some(Ok(commit)) => {
                        let parents = commit.parents.clone();
                        steps.push((id, Some(commit)));
                        steps.extend(parents.into_iter().map(|parent| (parent, None)));
                    }
                },
            }
        }
        history
    }

    /// Builds each commit's tree from the records alone, and shows `visit` the folders that are new
    /// in it. Returns the commits whose tree is another. What follows one of those, or a missing
    /// commit, cannot be built.
    pub fn rebuild_trees(
        &self,
        store: &Store,
        mut visit: impl FnMut(&Commit, Id, Vec<u8>) -> Result<()>,
    ) -> Result<Vec<Id>> {
        let mut children: HashMap<Id, usize> = HashMap::new();
        for parent in self.commits.iter().flat_map(|commit| &commit.parents) {
            *children.entry(*parent).or_default() += 1;
        }
        let (mut trees, mut untrue) = (HashMap::<Id, Tree>::new(), Vec::new());
        for commit in &self.commits {
            let mut take = |parent: &Id| {
                let waiting = children.get_mut(parent)?;
                *waiting -= 1;
                if *waiting == 0 { trees.remove(parent) } else { trees.get(parent).cloned() }
            };
            let parents: Option<Vec<Tree>> = commit.parents.iter().map(&mut take).collect();
            let Some(mut parents) = parents.map(Vec::into_iter) else { continue };
            let (mut tree, mut folders) = (parents.next().unwrap_or_default(), Vec::new());
            parents.try_for_each(|other| tree.merge(store, other))?;
            for file in commit.record.stored_files() {
                tree.insert(store, &file.path, file.blob)?;
            }
            if tree.seal(&mut folders) != commit.tree {
                untrue.push(commit.id);
                continue;
            }
            folders.into_iter().try_for_each(|(id, content)| visit(commit, id, content))?;
            trees.extend(children.contains_key(&commit.id).then_some((commit.id, tree)));
        }
        Ok(untrue)
    }
}
