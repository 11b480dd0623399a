//! Makes commits again from their records: to take them in from a remote, or to remove something.
//!
//! A tree is never copied. It is built from the parents' trees and the files that the record names,
//! so it can hold no link, no mode and no path that nobody has looked at. Authors and dates are
//! kept, so every machine that makes the same changes arrives at the same ids.

use std::collections::{BTreeMap, HashMap};

use gix::objs::{FindHeader, Kind};

use super::pack::Pack;
use super::record::Record;
use super::tree::Tree;
use super::{Commit, Id, Lock, Store, commit};
use crate::error::{Error, ErrorKind, Result};

/// What forges accept, and well above what the archive writes.
const LARGEST_OBJECT: u64 = 100 << 20;

/// A commit as it is to become.
pub struct Revision {
    pub record: Record,
    /// The files that change, by path.
    pub contents: BTreeMap<String, String>,
}

/// Decides what becomes of each commit.
pub trait Reviser {
    /// Whether commits that the store already holds may have to change as well.
    fn changes_history(&self) -> bool;

    /// Sees each commit that the store does not hold yet, and may refuse it.
    fn admit(&self, _source: &Store, _commit: &Commit, _parents: &[Commit]) -> Result<()> {
        Ok(())
    }

    /// `None` leaves the commit as it is. `parents` are as they were before any of them changed.
    fn revise(
        &mut self,
        source: &Store,
        commit: &Commit,
        parents: &[Commit],
        parents_changed: bool,
    ) -> Result<Option<Revision>>;
}

impl Store {
    /// Makes all that `tips` lead to in `source` durable in this store, and moves no ref. Gives
    /// each tip's new id, or the reason why it or one of its ancestors was refused.
    pub fn replay(
        &self,
        _lock: &Lock,
        source: &Store,
        tips: &[Id],
        reviser: &mut impl Reviser,
    ) -> Result<HashMap<Id, Result<Id>>> {
        let holds = self.contains_fn()?;
        let pack = Pack::new(super::packs::folder(self));
        let mut replay = Replay {
            source,
            pack: &pack,
            holds: &holds,
            outcomes: HashMap::new(),
            trees: HashMap::new(),
            children: HashMap::new(),
        };
        for commit in replay.parents_first(tips, reviser.changes_history()) {
            match replay.make(&commit, reviser) {
                Err(error) if error.kind() == ErrorKind::Io => return Err(error),
                outcome => replay.outcomes.insert(commit.id, outcome),
            };
        }
        let outcomes = replay.outcomes;
        pack.publish()?;
        Ok(outcomes)
    }

    /// Refuses an object that is too large to read, before reading it.
    pub fn check_size(&self, id: Id) -> Result<()> {
        match self.objects.read(|objects| objects.try_header(&id.0))? {
            Ok(Some(header)) if header.size > LARGEST_OBJECT => {
                Err(Error::input(format!("object {id} is larger than 100 MiB")))
            }
            _ => Ok(()),
        }
    }
}

struct Replay<'a> {
    source: &'a Store,
    pack: &'a Pack,
    holds: &'a dyn Fn(Id) -> bool,
    outcomes: HashMap<Id, Result<Id>>,
    /// The trees just built, by their commit's old id, for as long as a child needs them.
    trees: HashMap<Id, Tree>,
    children: HashMap<Id, usize>,
}

impl Replay<'_> {
    /// The commits to make. Those that need no work, or cannot be read, get their outcome here.
    fn parents_first(&mut self, tips: &[Id], include_held: bool) -> Vec<Commit> {
        enum Step {
            Enter(Id),
            Leave(Box<Commit>),
        }
        let mut order = Vec::new();
        let mut steps: Vec<_> = tips.iter().copied().map(Step::Enter).collect();
        while let Some(step) = steps.pop() {
            match step {
                Step::Leave(commit) => order.push(*commit),
                Step::Enter(id) if self.outcomes.contains_key(&id) => {}
                Step::Enter(id) => {
                    let commit = self.source.check_size(id).and_then(|()| self.source.commit(id));
                    self.outcomes.insert(id, commit.as_ref().map(|_| id).map_err(Error::clone));
                    if let Ok(commit) = commit
                        && (include_held || !(self.holds)(id))
                    {
                        let parents = commit.parents.clone();
                        steps.push(Step::Leave(Box::new(commit)));
                        for parent in parents {
                            *self.children.entry(parent).or_default() += 1;
                            steps.push(Step::Enter(parent));
                        }
                    }
                }
            }
        }
        order
    }

    fn make(&mut self, old: &Commit, reviser: &mut impl Reviser) -> Result<Id> {
        let source = self.source;
        let new_parents: Vec<Id> =
            old.parents.iter().map(|id| self.outcomes[id].clone()).collect::<Result<_>>()?;
        let parents: Vec<Commit> =
            old.parents.iter().map(|id| source.commit(*id)).collect::<Result<_>>()?;
        let mut trees =
            Vec::from_iter(parents.iter().map(|parent| self.tree_of(parent))).into_iter();
        let is_held = (self.holds)(old.id);
        let bytes = source.object(old.id, Kind::Commit)?;
        if !is_held {
            commit::check_header(old, &bytes)?;
            reviser.admit(source, old, &parents)?;
        }
        let revision = reviser.revise(source, old, &parents, new_parents != old.parents)?;
        let is_unchanged = revision.is_none() && new_parents == old.parents;
        if is_held && is_unchanged {
            return Ok(old.id);
        }

        let mut tree = trees.next().unwrap_or_default();
        trees.try_for_each(|other| tree.merge(source, other))?;
        let Revision { mut record, contents } = revision
            .unwrap_or_else(|| Revision { record: old.record.clone(), contents: BTreeMap::new() });
        for file in record.stored_files_mut() {
            if let Some(content) = contents.get(&file.path) {
                file.blob = self.pack.add(Kind::Blob, content.as_bytes())?;
            } else if !(self.holds)(file.blob) {
                self.pack.add(Kind::Blob, &source.blob(file.blob)?)?;
            }
            if tree.get(source, &file.path)? != Some(file.blob) {
                tree.insert(source, &file.path, file.blob)?;
            }
        }
        let tree_id = tree.write(self.pack)?;
        let id = if !is_unchanged {
            let encoded =
                commit::encode(tree_id, &new_parents, &old.author, old.time, &record, old.format);
            self.pack.add(Kind::Commit, encoded.as_bytes())?
        } else if tree_id == old.tree {
            // Byte for byte, which keeps any fields that a later version added.
            self.pack.add(Kind::Commit, &bytes)?
        } else {
            let id = old.id;
            return Err(Error::input(format!(
                "the tree of commit {id} is not what its record says"
            )));
        };
        if self.children.contains_key(&old.id) {
            self.trees.insert(old.id, tree);
        }
        Ok(id)
    }

    fn tree_of(&mut self, parent: &Commit) -> Tree {
        let waiting = self.children.entry(parent.id).or_default();
        *waiting = waiting.saturating_sub(1);
        let built = match waiting {
            0 => self.trees.remove(&parent.id),
            _ => self.trees.get(&parent.id).cloned(),
        };
        built.unwrap_or_else(|| Tree::stored(parent.tree))
    }
}
