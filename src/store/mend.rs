//! Puts objects back, and takes damaged files out of git's way without destroying them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::objs::{Data, Kind};

use super::pack::Pack;
use super::{History, Id, Lock, ObjectScan, Project, Quarantine, RefFiles, Store, durable, format};
use crate::error::Result;

/// Gathers the objects that a store lacks.
pub struct Mending<'a> {
    store: &'a Store,
    inventory: &'a ObjectScan,
    wanted: BTreeSet<Id>,
    pack: Pack,
}

impl Store {
    pub fn mending<'a>(&'a self, inventory: &'a ObjectScan, wanted: BTreeSet<Id>) -> Mending<'a> {
        Mending { store: self, inventory, wanted, pack: Pack::new(self.packs_folder()) }
    }

    /// Makes `refs` the store's refs, in place of those that were `found`.
    pub fn rewrite_refs(
        &self,
        lock: &Lock,
        found: &RefFiles,
        refs: &BTreeMap<String, Id>,
    ) -> Result<()> {
        for name in &found.unreadable {
            self.keep_damaged(&self.git_dir().join(name))?;
        }
        let names = found.refs.keys().chain(&found.unreadable);
        self.replace_all_refs(lock, refs, names.filter(|name| name.starts_with("refs/")))?;
        if found.unreadable.iter().any(|name| name == "HEAD") {
            durable::replace(&self.git_dir().join("HEAD"), format::HEAD)?;
        }
        Ok(())
    }

    /// Where damaged files are kept, for as long as something in them may be lost.
    pub fn damaged_folder(&self) -> PathBuf {
        self.git_dir().join("damaged")
    }

    fn keep_damaged(&self, path: &Path) -> Result<()> {
        let Ok(content) = fs::read(path) else { return Ok(()) };
        let name = path.file_name().unwrap_or_default().display();
        let name = format!("{name}.{:08x}", crc32fast::hash(&content));
        durable::replace(&self.damaged_folder().join(name), content)
    }

    /// A store of this project that has `refs` and reads this one's objects, but writes to `quarantine`.
    pub fn scratch(
        &self,
        quarantine: &Quarantine,
        refs: impl Iterator<Item = (String, Id)>,
    ) -> Result<Self> {
        quarantine.borrow_objects()?;
        quarantine.stage(refs)?;
        let project = Project {
            worktree: self.project.worktree.clone(),
            repository: self.project.repository.clone(),
            folder: quarantine.git_dir().join("copies"),
            store_dir: quarantine.git_dir().to_owned(),
        };
        let scratch = Self::of(project, Arc::clone(&self.environment));
        format::upgrade(scratch.git_dir())?;
        Ok(scratch)
    }
}

impl Mending<'_> {
    pub fn take_blob(&mut self, content: &[u8]) -> Result<()> {
        self.take(Kind::Blob, content)
    }

    /// Takes what `source` has, and follows a commit to the ancestors that are missing too.
    pub fn take_from(&mut self, source: &Store) -> Result<()> {
        let mut waiting = Vec::from_iter(self.wanted.iter().copied());
        while let Some(id) = waiting.pop() {
            let Ok((kind, content)) = source.any_object(id) else { continue };
            self.take(kind, &content)?;
            let parents = source.commit(id).map(|commit| commit.parents).unwrap_or_default();
            let lacking = parents.into_iter().filter(|id| !self.inventory.holds(*id));
            waiting.extend(lacking.filter(|id| self.wanted.insert(*id)));
        }
        Ok(())
    }

    /// A tree follows from the records on its path.
    pub fn rebuild_trees(&mut self, history: &History) -> Result<()> {
        let store = self.store;
        let take = |_: &_, _, content: Vec<u8>| self.take(Kind::Tree, &content);
        store.rebuild_trees(history, take).map(drop)
    }

    /// Writes what was gathered and all that damaged files still hold, and only then removes those.
    /// Returns whether anything changed.
    pub fn finish(self, lock: &Lock) -> Result<bool> {
        let Self { store, inventory, wanted, pack } = self;
        let mut damaged = Vec::new();
        for file in &inventory.files {
            let is_needed = file.is_hidden && wanted.iter().any(|id| file.offsets.contains_key(id));
            if file.fault.is_none() && !is_needed {
                continue;
            }
            let mut ids = Vec::from_iter(file.offsets.keys());
            ids.sort_by_key(|id| file.offsets[id]);
            for object in ids.into_iter().filter_map(|id| inventory.read(*id)) {
                let (kind, content) = (object.0, &object.1);
                // No checksum covers an entry's kind, so that may be what is damaged.
                let kinds = [Kind::Commit, Kind::Tree, Kind::Blob].into_iter();
                let mut wanted_as = kinds.filter(|kind| wanted.contains(&Id::of(*kind, content)));
                let parses = || Data::new(content, kind, gix::hash::Kind::Sha1).decode().is_ok();
                if let Some(kind) = wanted_as.next().or_else(|| parses().then_some(kind)) {
                    pack.add(kind, content)?;
                }
            }
            store.keep_damaged(&file.path)?;
            damaged.push(file.path.clone());
        }
        let written = Vec::from_iter(pack.publish()?);
        store.remove_object_files(lock, &damaged, &written)?;
        Ok(!written.is_empty() || !damaged.is_empty())
    }

    fn take(&mut self, kind: Kind, content: &[u8]) -> Result<()> {
        if self.wanted.remove(&Id::of(kind, content)) {
            self.pack.add(kind, content)?;
        }
        Ok(())
    }
}
