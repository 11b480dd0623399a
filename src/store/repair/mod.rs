//! Reads a store that may be damaged, puts objects back, and takes damaged files out of git's way.

mod damaged;
mod history;
mod ref_files;
mod scan;

use std::collections::BTreeSet;

use gix::objs::Kind;

pub use self::damaged::damaged_folder;
pub use self::history::History;
pub use self::ref_files::RefFiles;
pub use self::scan::ObjectScan;
use super::pack::Pack;
use super::{Id, Lock, Store, packs};
use crate::error::Result;

/// Gathers the objects that a store lacks.
pub struct Recovery<'a> {
    store: &'a Store,
    scan: &'a ObjectScan,
    wanted: BTreeSet<Id>,
    pack: Pack,
}

impl<'a> Recovery<'a> {
    pub fn new(store: &'a Store, scan: &'a ObjectScan, wanted: BTreeSet<Id>) -> Self {
        Self { store, scan, wanted, pack: Pack::new(packs::folder(store)) }
    }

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
            let lacking = parents.into_iter().filter(|id| !self.scan.holds(*id));
            waiting.extend(lacking.filter(|id| self.wanted.insert(*id)));
        }
        Ok(())
    }

    /// A tree follows from the records on its path.
    pub fn rebuild_trees(&mut self, history: &History) -> Result<()> {
        let store = self.store;
        let take = |_: &_, _, content: Vec<u8>| self.take(Kind::Tree, &content);
        history.rebuild_trees(store, take).map(drop)
    }

    /// Writes what was gathered and all that damaged files still hold, and only then removes those.
    /// Returns whether anything changed.
    pub fn finish(self, lock: &Lock) -> Result<bool> {
        let Self { store, scan, wanted, pack } = self;
        let mut damaged = Vec::new();
        for file in &scan.files {
            let is_needed =
                file.is_hidden && file.objects.iter().any(|(id, _)| wanted.contains(id));
            if file.fault.is_none() && !is_needed {
                continue;
            }
            for (id, kind) in &file.objects {
                scan.read(*id).map(|content| pack.add(*kind, &content)).transpose()?;
            }
            damaged::keep_damaged(store, &file.path)?;
            damaged.push(file.path.clone());
        }
        let written = Vec::from_iter(pack.publish()?);
        scan.close_packs();
        packs::remove(store, lock, &damaged, &written)?;
        Ok(!written.is_empty() || !damaged.is_empty())
    }

    fn take(&mut self, kind: Kind, content: &[u8]) -> Result<()> {
        if self.wanted.remove(&Id::of(kind, content)) {
            self.pack.add(kind, content)?;
        }
        Ok(())
    }
}
