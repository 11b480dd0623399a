//! Adds commits to the store: all of a transaction's, or none.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use gix::objs::Kind;
use jiff::Timestamp;

use super::format::FORMAT;
use super::pack::Pack;
use super::record::{Record, StoredFile};
use super::refs::{self, Update};
use super::stat_cache::{self, Stat};
use super::tree::Tree;
use super::{Commit, Id, Lock, Store, commit, journal};
use crate::error::Result;

/// Shared by threads. Dropping it changes nothing in the store.
pub struct Transaction<'a> {
    lock: &'a Lock,
    pub(super) pack: Pack,
    updates: Mutex<Vec<Update>>,
    /// The copies that were written, by the blob that each holds.
    copies: Mutex<Vec<(Id, Stat)>>,
    author: OnceLock<String>,
}

impl Store {
    /// Keeps a file that no commit holds, on this machine only.
    pub fn pin(&self, transaction: &Transaction<'_>, path: &str, content: &[u8]) -> Result<()> {
        self.write_copy(path, content)?;
        if self.pinned(path)?.is_none() {
            transaction.move_ref(
                format!("{}{path}", refs::PINNED),
                None,
                Some(transaction.add_blob(content)?),
            );
        }
        Ok(())
    }

    pub fn begin<'a>(&self, lock: &'a Lock) -> Transaction<'a> {
        Transaction {
            lock,
            pack: Pack::new(super::packs::folder(self)),
            updates: Mutex::default(),
            copies: Mutex::default(),
            author: OnceLock::new(),
        }
    }
}

impl Transaction<'_> {
    /// Adds a blob that no tree holds, for a ref to point at.
    pub fn add_blob(&self, content: &[u8]) -> Result<Id> {
        self.pack.add(Kind::Blob, content)
    }

    /// Moves a ref at the end, provided that it is then still at `from`.
    pub fn move_ref(&self, name: String, from: Option<Id>, to: Option<Id>) {
        self.updates.lock().expect("pushing cannot panic").push(Update { name, from, to });
    }

    /// Makes the objects durable, for a caller that moves the refs itself.
    pub fn write_objects(self) -> Result<()> {
        self.pack.publish().map(drop)
    }

    /// Makes the objects durable, and then the refs.
    pub fn finish(self, store: &Store) -> Result<()> {
        let updates = self.updates.into_inner().expect("pushing cannot panic");
        if updates.is_empty() {
            return Ok(());
        }
        self.pack.publish()?;
        stat_cache::add(store, &self.copies.into_inner().expect("pushing cannot panic"));
        store.move_refs(self.lock, &updates)
    }
}

/// The growing end of a chain of commits.
pub struct CommitBuilder<'a> {
    store: &'a Store,
    transaction: &'a Transaction<'a>,
    parents: Vec<Id>,
    tree: Tree,
    journal: Option<journal::Notes>,
    /// Those written for the next commit, by path.
    copies: HashMap<String, Stat>,
}

impl<'a> CommitBuilder<'a> {
    /// Grows from `base`, or from nothing.
    pub fn new(store: &'a Store, transaction: &'a Transaction<'a>, base: Option<&Commit>) -> Self {
        let tree = base.map_or_else(Tree::default, |base| Tree::stored(base.tree));
        let parents = base.iter().map(|base| base.id).collect();
        Self { store, transaction, parents, tree, journal: None, copies: HashMap::new() }
    }

    /// The blob at `path` in the tree so far.
    pub fn blob_at(&mut self, path: &str) -> Result<Option<Id>> {
        self.tree.get(self.store, path)
    }

    /// How many files and folders `folder` has in the tree so far.
    pub fn count_in(&mut self, folder: &str) -> Result<usize> {
        self.tree.count(self.store, folder)
    }

    /// Puts a file into the next commit. Its readable copy is the caller's to write.
    pub fn add(&mut self, path: String, content: &[u8]) -> Result<StoredFile> {
        if let Some(blob) = self.blob_at(&path)?.filter(|held| *held == Id::of_blob(content)) {
            return Ok(StoredFile { path, blob });
        }
        let blob = self.transaction.add_blob(content)?;
        self.tree.insert(self.store, &path, blob)?;
        Ok(StoredFile { path, blob })
    }

    /// The same, with the copy. That comes first, so no commit ever lacks one.
    pub fn add_with_copy(&mut self, path: String, content: &str) -> Result<StoredFile> {
        self.write_copy(&path, content.as_bytes())?;
        self.add(path, content.as_bytes())
    }

    pub fn write_copy(&mut self, path: &str, content: &[u8]) -> Result<()> {
        let notes = match &mut self.journal {
            Some(notes) => notes,
            closed => closed.insert(journal::Notes::open(self.store.git_dir())?),
        };
        journal::note_copy(notes, path, content)?;
        let made = self.store.restore_copy(path, content)?;
        self.copies.extend(made.as_ref().and_then(Stat::of).map(|stat| (path.into(), stat)));
        Ok(())
    }

    /// Makes `other` a further parent of the next commit, with all its files.
    pub fn merge(&mut self, other: &Commit) -> Result<()> {
        self.parents.push(other.id);
        self.tree.merge(self.store, Tree::stored(other.tree))
    }

    pub fn commit(&mut self, record: Record, time: Timestamp) -> Result<Commit> {
        let pack = &self.transaction.pack;
        let author =
            self.transaction.author.get_or_init(|| super::git_config::author(self.store)).clone();
        let tree = self.tree.write(pack)?;
        let id = pack.add(
            Kind::Commit,
            commit::encode(tree, &self.parents, &author, time, &record, FORMAT).as_bytes(),
        )?;
        let files = record.stored_files().into_iter();
        let copies = files.filter_map(|file| Some((file.blob, self.copies.remove(&file.path)?)));
        self.transaction.copies.lock().expect("pushing cannot panic").extend(copies);
        Ok(Commit {
            id,
            tree,
            parents: std::mem::replace(&mut self.parents, vec![id]),
            author,
            time,
            record,
            format: FORMAT,
        })
    }
}
