//! Swaps packs for others that hold the same, and clears away what crashes leave.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::durable::files_below;
use super::inventory::loose_id;
use super::{Lock, Store, durable};
use crate::error::{IoContext, Result};

/// What git derives from packs, and would then find wrong.
const DERIVED: [&str; 4] =
    ["pack/multi-pack-index", "info/commit-graph", "info/commit-graphs", "info/packs"];

impl Store {
    pub(super) fn packs_folder(&self) -> PathBuf {
        self.git_dir().join("objects/pack")
    }

    /// The packs that git sees, less any that a `.keep` file protects. It costs one listing.
    pub fn packs(&self) -> Vec<PathBuf> {
        let files = Vec::from_iter(listing(&self.packs_folder()));
        let packs_with = |extension: &'static str| {
            let files = files.iter().filter(move |file| has_extension(file, extension));
            files.map(|file| file.with_extension("pack"))
        };
        let kept = Vec::from_iter(packs_with("keep"));
        packs_with("idx").filter(|pack| !kept.contains(pack)).collect()
    }

    pub fn loose_objects(&self) -> Result<Vec<PathBuf>> {
        let files = files_below(&self.git_dir().join("objects"))?;
        Ok(files.into_iter().filter(|file| loose_id(file).is_some()).collect())
    }

    /// A folder to make packs in, which goes when it is dropped.
    pub fn workbench(&self) -> Result<tempfile::TempDir> {
        tempfile::TempDir::with_prefix_in(durable::TEMPORARY_PREFIX, self.git_dir())
            .or_cannot("write in", self.git_dir())
    }

    /// Moves the packs in `workbench` into the store for good, and only then removes `old`.
    pub fn swap_packs(&self, lock: &Lock, workbench: &Path, old: &[PathBuf]) -> Result<()> {
        let mut new = Vec::new();
        for made in files_below(workbench)?.iter().filter(|file| has_extension(file, "pack")) {
            let pack = self.packs_folder().join(made.file_name().unwrap_or_default());
            for extension in ["pack", "idx"] {
                let (from, to) = (made.with_extension(extension), pack.with_extension(extension));
                let synced = File::open(&from).and_then(|file| file.sync_all());
                synced.and_then(|()| fs::rename(&from, &to)).or_cannot("write", &to)?;
            }
            new.push(pack);
        }
        durable::sync_folder(&self.packs_folder())?;
        self.remove_object_files(lock, old, &new)
    }

    /// A pack is named after its content, so one that is `new` may be among the `old`.
    pub(super) fn remove_object_files(
        &self,
        _lock: &Lock,
        old: &[PathBuf],
        new: &[PathBuf],
    ) -> Result<()> {
        let mut old = Vec::from_iter(old.iter().filter(|path| !new.contains(path)));
        if old.is_empty() {
            return Ok(());
        }
        for name in DERIVED {
            durable::remove(&self.git_dir().join("objects").join(name))?;
        }
        // Newest first, so that no commit outlasts its parent if we are stopped.
        old.sort_by_cached_key(|path| fs::metadata(path).and_then(|file| file.modified()).ok());
        for path in old.into_iter().rev() {
            for extension in ["idx", "rev", "bitmap", "mtimes"] {
                durable::remove(&path.with_extension(extension))?;
            }
            durable::remove(path)?;
        }
        durable::sync_folder(&self.packs_folder())
    }

    /// Removes temporary files, and the halves of packs. The caller must have its turn to share as
    /// well as the lock, and know that no pack without an index is needed.
    pub fn remove_temporary_files(&self, _lock: &Lock) -> Result<usize> {
        let is_half = |file: &PathBuf| {
            !["pack", "idx"].iter().all(|extension| file.with_extension(extension).exists())
        };
        let is_temporary = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            name.starts_with(durable::TEMPORARY_PREFIX)
        };
        let mut debris = Vec::from_iter(listing(&self.packs_folder()).filter(is_half));
        debris.extend(listing(self.git_dir()).filter(is_temporary));
        // These are also written without the lock, so a young one may be in use.
        let is_old = |file: &PathBuf| durable::age(file).is_some_and(|age| age.as_secs() > 3600);
        for folder in [self.local_path(""), self.cache_path(""), self.project.folder.clone()] {
            debris.extend(files_below(&folder)?.into_iter().filter(is_temporary).filter(is_old));
        }
        debris.iter().try_for_each(|path| durable::remove(path))?;
        Ok(debris.len())
    }

    pub fn object_bytes(&self) -> Result<u64> {
        let files = files_below(&self.git_dir().join("objects"))?;
        Ok(files.iter().filter_map(|file| fs::metadata(file).ok()).map(|file| file.len()).sum())
    }
}

fn listing(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
