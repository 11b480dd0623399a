//! Opens a store's index in its cache: under a lock, up to date, and as we last left it.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Index, IndexError, IndexResult, Need};
use crate::store::Store;

pub struct Opened {
    pub index: Index,
    /// The lock, or the temporary copy. It is dropped after the index.
    _held: Box<dyn Send>,
}

impl From<Index> for Opened {
    fn from(index: Index) -> Self {
        Self { index, _held: Box::new(()) }
    }
}

/// With `anew`, whatever the cache holds is thrown away.
pub fn open(
    store: &Store,
    need: Need,
    anew: bool,
    warnings: &mut Vec<String>,
) -> IndexResult<Opened> {
    let path = store.cache_path("search.sqlite");
    let cause = match in_cache(store, need, anew, &path) {
        Err(IndexError::Broken(cause)) => cause,
        opened => return opened,
    };
    // A sandbox often lets an agent read the git dir but not write there.
    warnings.push(format!("cannot update {} ({cause}); used a temporary copy", path.display()));
    let copy = NamedTempFile::new()?;
    let is_copied = !anew && is_untouched(&path) && copy_to(&path, copy.as_file()).is_ok();
    Ok(Opened { index: updated(store, need, copy.path(), is_copied)?, _held: Box::new(copy) })
}

/// Readers share a lock. One that finds the index behind takes it alone, and the rest wait for that
/// work instead of repeating it.
fn in_cache(store: &Store, need: Need, anew: bool, path: &Path) -> IndexResult<Opened> {
    let lock_path = path.with_extension("lock");
    let lock = File::open(&lock_path).or_else(|_| {
        fs::create_dir_all(store.cache_path(""))?;
        File::create(&lock_path)
    })?;
    lock.lock_shared()?;
    if !anew
        && is_untouched(path)
        && let Ok(index) = Index::open(path)
        && index.is_current(store, need)
    {
        return Ok(Opened { index, _held: Box::new(lock) });
    }
    // Closing releases the lock on every system. Under Wine, `unlock` fails.
    drop(lock);
    let lock = File::open(&lock_path)?;
    lock.lock()?;
    let index = updated(store, need, path, !anew && is_untouched(path))?;
    fs::write(path.with_extension("stamp"), stamp(path)?)?;
    Ok(Opened { index, _held: Box::new(lock) })
}

/// Catches up from what the file holds if that is to be kept and works, else from nothing.
fn updated(store: &Store, need: Need, path: &Path, keep: bool) -> IndexResult<Index> {
    let attempt = || {
        let mut index = Index::open(path)?;
        index.catch_up(store, need)?;
        Ok(index)
    };
    if keep && let result @ (Ok(_) | Err(IndexError::Failed(_))) = attempt() {
        return result;
    }
    File::create(path)?;
    attempt()
}

/// SQLite does not notice a changed key, and would answer that a word is absent.
fn is_untouched(path: &Path) -> bool {
    let noted = fs::read_to_string(path.with_extension("stamp"));
    noted.is_ok_and(|noted| stamp(path).is_ok_and(|now| now == noted))
}

fn stamp(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!("{} {:?}", file.len(), file.modified()?))
}

fn copy_to(path: &Path, mut copy: &File) -> io::Result<u64> {
    io::copy(&mut File::open(path)?, &mut copy)
}
