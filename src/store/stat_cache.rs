//! Spares `status` from hashing the copies that are untouched, as git's index does.
//!
//! The cache is a list of hashes, each of a blob's id and the stat of a file that held that blob.
//! Whatever else is in it matches nothing, so it needs no checksum.

use std::collections::HashSet;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::record::StoredFile;
use super::{CopyState, Id, Store, durable, replace_unsynced};
use crate::error::Result;
use crate::parallel;

const NAME: &str = "copies";

/// The coarsest that file times are. Within it, a second write could get the time of the first.
pub const CLOCK_TICK: SignedDuration = SignedDuration::from_secs(2);

/// Changes with every write. Unlike a modification time, no program can set it back.
#[derive(Debug, Clone, Copy, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stat {
    inode: u64,
    bytes: u64,
    changed: Timestamp,
}

impl Stat {
    #[cfg(unix)]
    pub fn of(file: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        let changed = Timestamp::new(file.ctime(), file.ctime_nsec().try_into().ok()?).ok()?;
        Some(Self { inode: file.ino(), bytes: file.len(), changed })
    }

    #[cfg(not(unix))]
    pub fn of(_file: &Metadata) -> Option<Self> {
        None
    }

    /// Whether any write after `now` is sure to change it.
    pub fn is_settled(&self, now: Timestamp) -> bool {
        now.duration_since(self.changed) > CLOCK_TICK
    }

    fn holding(self, blob: Id) -> [u8; 8] {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self, blob)).to_le_bytes()
    }
}

/// The states of all of the archive's `files`, in their order.
pub fn copy_states(store: &Store, files: &[StoredFile]) -> Result<Vec<CopyState>> {
    let (path, now) = (store.cache_path(NAME), Timestamp::now());
    let cached = fs::read(&path).unwrap_or_default();
    let known: HashSet<_> = cached.as_chunks().0.iter().collect();
    let checked = parallel::map_with(store, files, |store, file| {
        let stat = fs::metadata(store.copy_path(&file.path)?).ok().as_ref().and_then(Stat::of);
        if let Some(entry) = stat.map(|stat| stat.holding(file.blob))
            && known.contains(&entry)
        {
            return Ok((CopyState::Intact, Some(entry)));
        }
        let state = store.copy_state(file)?;
        let stat = stat.filter(|stat| state == CopyState::Intact && stat.is_settled(now));
        Ok((state, stat.map(|stat| stat.holding(file.blob))))
    });
    let (states, entries): (Vec<_>, Vec<_>) = checked.into_iter().collect::<Result<_>>()?;
    let entries = Vec::from_iter(entries.into_iter().flatten().flatten());
    if entries != cached && store.exists() {
        replace_unsynced(&path, &entries).ok();
    }
    Ok(states)
}

/// Adds copies that were just written, but for those of the newest tick, which may not be over.
pub(super) fn add(store: &Store, written: &[(Id, Stat)]) {
    let newest = written.iter().map(|(_, stat)| stat.changed).max();
    let earlier = written.iter().filter(|(_, stat)| Some(stat.changed) < newest);
    let entries = Vec::from_iter(earlier.flat_map(|(blob, stat)| stat.holding(*blob)));
    if !entries.is_empty() {
        fs::create_dir_all(store.cache_path(""))
            .and_then(|()| durable::open_to_append(&store.cache_path(NAME))?.write_all(&entries))
            .ok();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::Environment;

    #[test]
    fn a_copy_is_hashed_unless_it_is_untouched_since_it_held_that_blob() {
        let folder = tempfile::tempdir().unwrap();
        let store =
            Store::open(&Environment::new(folder.path(), [("HOME", folder.path())])).unwrap();
        let path = store.copy_path("a/b.md").unwrap();
        durable::replace(&path, "one").unwrap();
        let stat = || Stat::of(&fs::metadata(&path).unwrap()).unwrap();
        let state = |blob| {
            copy_states(&store, &[StoredFile { path: "a/b.md".to_owned(), blob }]).unwrap()[0]
        };
        // The cache is told a lie, which shows when it is believed.
        let [claimed, other] = [b"two", b"six"].map(|content| Id::of_blob(content));
        let written = stat();
        add(&store, &[(claimed, written)]);
        assert_eq!(state(claimed), CopyState::Modified);

        let later = Stat { changed: written.changed + CLOCK_TICK, ..written };
        add(&store, &[(claimed, written), (other, later)]);
        assert_eq!([claimed, other].map(state), [CopyState::Intact, CopyState::Modified]);

        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(20));
        fs::write(&path, "ten").unwrap();
        fs::File::open(&path).unwrap().set_modified(modified).unwrap();
        assert_eq!(state(claimed), CopyState::Modified);
    }
}
