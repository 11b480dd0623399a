//! Shares an archive through any git remote. There are no tracking refs: each round of an exchange
//! lists the remote and compares.

pub mod adopt;
mod batches;
pub mod check;
#[cfg(fuzzing)]
pub mod fuzz;
pub mod link;
mod lock;
mod merge;
pub mod project;
pub mod push;
pub mod remote;
pub mod report;
pub mod selection;
#[cfg(test)]
mod tests;
mod transport;
pub mod unreadable;

pub use self::link::Link;
pub use self::lock::sync_lock;
pub use self::merge::group;
use self::remote::Remote;
use crate::context::Context;
use crate::error::Result;
use crate::store::Store;

/// Fetches all that the linked remote holds, without relying on any local object, and lends it to
/// `repair` as a store. `None` if no remote is linked.
///
/// Nothing is checked or adopted: ask it only for objects by id, and hash what it gives.
pub fn with_remote_copy<T>(
    cx: &Context,
    interactive: bool,
    repair: impl FnOnce(&Store) -> Result<T>,
) -> Result<Option<T>> {
    let Some(link) = Link::of(&cx.store)? else { return Ok(None) };
    let _lock = sync_lock(cx)?;
    let remote = Remote::new(&cx.store, &link.url, &link.project.key, interactive);
    let (refs, quarantine) = (remote.list()?, cx.store.quarantine()?);
    remote.fetch(&quarantine, refs.into_values())?;
    repair(&cx.store.seen_through(&quarantine)?).map(Some)
}
