//! Shares an archive through any git remote.

mod adopt;
pub mod check;
pub mod exchange;
pub mod family;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod link;
mod merge;
mod project;
mod remote;
pub mod removal;
mod report;
pub mod scan;
mod unreadable;

use std::fs::File;
use std::time::Duration;

pub use self::link::Link;
use self::remote::Remote;
use crate::error::{IoContext, Result};
use crate::store::{Id, Store};

/// How long to wait for another writer. An import of months of logs can take this long.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

/// Waits until no other exchange or removal is under way in this store. Archiving is not held up.
pub fn take_turn(store: &Store) -> Result<File> {
    let path = store.git_dir().join("sharer");
    let file = crate::store::durable::open_to_append(&path);
    file.and_then(|file| file.lock().map(|()| file)).or_cannot("lock", &path)
}

/// Fetches all that the linked remote holds, without relying on any local object, and lends it to
/// `mend` as a store with the remote's refs under their local names. `None` if no remote is linked.
///
/// Nothing is checked or adopted: ask it only for objects by id, and hash what it gives.
pub fn with_remote_copy<T>(
    store: &Store,
    interactive: bool,
    mend: impl FnOnce(&Store, Vec<(String, Id)>) -> Result<T>,
) -> Result<Option<T>> {
    let Some(link) = Link::of(store)? else { return Ok(None) };
    let remote = Remote::new(store, &link, interactive)?;
    let (refs, quarantine) = (remote.list()?.refs, store.quarantine()?);
    remote.fetch(&quarantine, refs.values().copied())?;
    mend(&store.seen_through(&quarantine)?, refs.into_iter().collect()).map(Some)
}
