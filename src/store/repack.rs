//! Has the user's git make one pack out of many.
//!
//! `git repack` would remove the old packs before the new one's name is synced, and would need the
//! store's lock throughout. So git only makes the pack, and the store swaps it in. The caller must
//! have its turn: a pull counts on objects that no ref reaches yet.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::durable::Stamp;
use super::git::{Git, Output};
use super::{Lock, Store, durable, packs};
use crate::error::{Error, ErrorKind, IoContext, Result};

/// Deltas found afresh, at the highest compression. A wider window gains 1% for thrice the time.
pub const TIGHTEST: &[&str] = &["--no-reuse-object", "--compression=9"];

/// `gc --auto` runs while the user works, so it leaves the other cores alone.
pub const UNOBTRUSIVE: &[&str] = &["--threads=1"];

pub struct Repack {
    old: Vec<(PathBuf, Stamp)>,
    /// What git is to pack, as its arguments and its input.
    selection: (&'static [&'static str], String),
    temp_dir: TempDir,
}

impl Repack {
    /// Of every object, keeping those that a ref reaches. The lock shows that no pack awaits its ref.
    pub fn of_reachable(store: &Store, _lock: &Lock) -> Result<Self> {
        let arguments = &["--all", "--reflog", "--indexed-objects", "--honor-pack-keep"];
        let loose =
            packs::object_files(store)?.into_iter().filter(|file| packs::loose_id(file).is_some());
        let old = packs::list(store).into_iter().chain(loose).collect();
        Self::new(store, old, (arguments, String::new()))
    }

    /// Of the smaller packs, keeping all that they hold. Each pack that stays is at least twice the
    /// size of all below it, so a byte is repacked only a few times in its life.
    pub fn of_small_packs(store: &Store) -> Result<Self> {
        let size = |pack: &PathBuf| fs::metadata(pack).map_or(0, |file| file.len());
        let mut old = packs::list(store);
        old.sort_by_cached_key(size);
        let mut total: u64 = old.iter().map(size).sum();
        while let Some(largest) = old.pop_if(|pack| size(pack) >= 2 * (total - size(pack))) {
            total -= size(&largest);
        }
        let names =
            old.iter().filter_map(|pack| Some(format!("{}\n", pack.file_name()?.display())));
        let selection = (&["--stdin-packs"][..], names.collect());
        Self::new(store, old, selection)
    }

    fn new(
        store: &Store,
        old: Vec<PathBuf>,
        selection: (&'static [&'static str], String),
    ) -> Result<Self> {
        let old = old.into_iter().map(|path| (path.clone(), Stamp::of(&path))).collect();
        let temp_dir = TempDir::with_prefix_in(durable::TEMPORARY_PREFIX, store.git_dir());
        Ok(Self { old, selection, temp_dir: temp_dir.or_cannot("write in", store.git_dir())? })
    }

    /// The slow part, which needs no lock.
    pub fn make(&self, store: &Store, options: &[&str]) -> Result<()> {
        let git = Git::at(store.environment(), store.git_dir())
            .args([
                "pack-objects",
                "--quiet",
                "--non-empty",
                "--delta-base-offset",
                "--index-version=2",
            ])
            .args(self.selection.0.iter().chain(options))
            .path(&self.temp_dir.path().join("pack"));
        let Output { succeeded: false, complaint, .. } = git.run(&self.selection.1) else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Io, format!("git could not repack the archive: {complaint}"))
            .with_hint(
                "fix the cause and run the command again; `git chapters verify` finds damage",
            ))
    }

    /// A pack that nothing needed may have been written again meanwhile, under the same name and
    /// now with a ref. It stays.
    pub fn swap_in(self, store: &Store, lock: &Lock) -> Result<()> {
        let old = self.old.into_iter().filter(|(path, stamp)| Stamp::of(path) == *stamp);
        packs::swap(store, lock, self.temp_dir.path(), &Vec::from_iter(old.map(|(path, _)| path)))
    }
}
