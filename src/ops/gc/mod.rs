//! Fewer and smaller packs, and nothing left over from crashes.

pub mod auto;
pub mod leftovers;

use serde::Serialize;

use self::leftovers::Leftovers;
use super::verify::verify;
use crate::context::Context;
use crate::error::Result;
use crate::removal::recovery::Recoverable;
use crate::removal::sweep;
use crate::share::sync_lock;
use crate::store::packs;
use crate::store::repack::{Repack, TIGHTEST, UNOBTRUSIVE};

#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub before: Footprint,
    pub after: Footprint,
    /// Temporary files and uncommitted copies that interrupted runs had left.
    pub removed: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Footprint {
    pub packs: usize,
    pub bytes: u64,
}

/// Packs the archive as tightly as it goes. Writers wait only for its start and its end.
pub fn gc(cx: &Context) -> Result<Collected> {
    measured(cx, || {
        verify(cx)?.allow_removal()?;
        let lock = cx.lock()?;
        cx.warn_of(&sweep::finish(&cx.store, &lock)?);
        cx.store.remove_quarantine()?;
        Recoverable::delete(&cx.store, |_| false)?;
        let Leftovers { removed, kept } = leftovers::remove_leftovers(cx, &lock)?;
        cx.store.pack_refs(&lock)?;
        // Only the journal says that a crash left them.
        if kept == 0 {
            cx.store.restart_journal(&lock, Vec::new())?;
        }
        let repack = Repack::of_reachable(&cx.store, &lock)?;
        drop(lock);
        repack.make(&cx.store, TIGHTEST)?;
        repack.swap_in(&cx.store, &cx.lock()?)?;
        Ok(removed)
    })
}

/// Merges the small packs, if there are many. It drops no object, so it needs no check first.
pub fn gc_if_due(cx: &Context) -> Result<Collected> {
    measured(cx, || {
        if auto::is_due(&cx.store) {
            let repack = Repack::of_small_packs(&cx.store)?;
            repack.make(&cx.store, UNOBTRUSIVE)?;
            let lock = cx.lock()?;
            repack.swap_in(&cx.store, &lock)?;
            cx.store.pack_refs(&lock)?;
        }
        Ok(0)
    })
}

fn measured(cx: &Context, work: impl FnOnce() -> Result<usize>) -> Result<Collected> {
    let store = &cx.store;
    if !store.exists() {
        return Ok(Collected::default());
    }
    let footprint = || -> Result<Footprint> {
        let files = packs::object_files(store)?;
        let bytes =
            files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        Ok(Footprint { packs: packs::list(store).len(), bytes })
    };
    let _sync = sync_lock(cx)?;
    let (before, removed) = (footprint()?, work()?);
    auto::note_done(store)?;
    Ok(Collected { before, after: footprint()?, removed })
}
