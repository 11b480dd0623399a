//! Swaps packs for others that hold the same, and clears away what crashes leave.

use std::fs;
use std::path::{Path, PathBuf};

use super::durable::{self, files_below};
use super::{Id, Lock, Store};
use crate::error::{IoContext, Result};

/// What git derives from packs, and would then find wrong.
const DERIVED: [&str; 4] =
    ["pack/multi-pack-index", "info/commit-graph", "info/commit-graphs", "info/packs"];

pub(super) fn folder(store: &Store) -> PathBuf {
    store.git_dir().join("objects/pack")
}

/// The packs that git sees, less any that a `.keep` file protects. It costs one listing.
pub fn list(store: &Store) -> Vec<PathBuf> {
    let files = Vec::from_iter(listing(&folder(store)));
    let packs_with = |extension: &'static str| {
        let files = files.iter().filter(move |file| has_extension(file, extension));
        files.map(|file| file.with_extension("pack"))
    };
    let kept = Vec::from_iter(packs_with("keep"));
    packs_with("idx").filter(|pack| !kept.contains(pack)).collect()
}

/// Packs, their indexes and loose objects.
pub fn object_files(store: &Store) -> Result<Vec<PathBuf>> {
    files_below(&store.git_dir().join("objects"))
}

pub(super) fn loose_id(path: &Path) -> Option<Id> {
    let (folder, name) = (path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?);
    format!("{folder}{name}").parse().ok()
}

/// Moves the packs in `made` into the store for good, and only then removes `old`.
pub(super) fn swap(store: &Store, lock: &Lock, made: &Path, old: &[PathBuf]) -> Result<()> {
    store.objects.close_all();
    let mut new = Vec::new();
    for made in files_below(made)?.iter().filter(|file| has_extension(file, "pack")) {
        let pack = folder(store).join(made.file_name().unwrap_or_default());
        for extension in ["pack", "idx"] {
            let (from, to) = (made.with_extension(extension), pack.with_extension(extension));
            let synced = durable::sync_file(&from);
            synced.and_then(|()| durable::rename(&from, &to)).or_cannot("write", &to)?;
        }
        new.push(pack);
    }
    durable::sync_folder(&folder(store))?;
    remove(store, lock, old, &new)
}

/// A pack is named after its content, so one that is `new` may be among the `old`.
pub(super) fn remove(store: &Store, _lock: &Lock, old: &[PathBuf], new: &[PathBuf]) -> Result<()> {
    let mut old = Vec::from_iter(old.iter().filter(|path| !new.contains(path)));
    if old.is_empty() {
        return Ok(());
    }
    store.objects.close_all();
    for name in DERIVED {
        durable::remove(&store.git_dir().join("objects").join(name))?;
    }
    // Newest first, so that no commit outlasts its parent if we are stopped.
    old.sort_by_cached_key(|path| fs::metadata(path).and_then(|file| file.modified()).ok());
    for path in old.into_iter().rev() {
        for extension in ["idx", "rev", "bitmap", "mtimes"] {
            durable::remove(&path.with_extension(extension))?;
        }
        durable::remove(path)?;
    }
    durable::sync_folder(&folder(store))
}

/// Removes temporary files, and the halves of packs. The caller must hold the sync lock as well,
/// and know that no pack without an index is needed.
pub fn remove_temporary_files(store: &Store, _lock: &Lock) -> Result<usize> {
    let is_half = |file: &PathBuf| {
        !["pack", "idx"].iter().all(|extension| file.with_extension(extension).exists())
    };
    let is_temporary = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(durable::TEMPORARY_PREFIX)
    };
    let mut files = Vec::from_iter(listing(&folder(store)).filter(is_half));
    files.extend(listing(store.git_dir()).filter(is_temporary));
    // These are also written without the lock, so a young one may be in use.
    let is_old = |file: &PathBuf| durable::age(file).is_some_and(|age| age.as_secs() > 3600);
    for folder in [store.local_path(""), store.cache_path(""), store.project.folder.clone()] {
        files.extend(files_below(&folder)?.into_iter().filter(is_temporary).filter(is_old));
    }
    files.iter().try_for_each(|path| durable::remove(path))?;
    Ok(files.len())
}

fn listing(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(super) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}
