//! Fewer and smaller packs, and nothing left over from crashes.

use serde::Serialize;

use super::Archive;
use super::leftovers::Leftovers;
use crate::error::Result;
use crate::share::removal::sweep;
use crate::share::repack::{Repack, TIGHTEST, UNOBTRUSIVE};
use crate::share::take_turn;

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

impl Archive {
    /// Packs the archive as tightly as it goes. Writers wait only for its start and its end.
    pub(crate) fn gc(&self) -> Result<Collected> {
        self.measured(|| {
            self.verify()?.allow_removal()?;
            let lock = self.lock()?;
            self.warn_of(&sweep::finish(&self.store, &lock)?);
            self.store.remove_aside()?;
            let Leftovers { removed, kept } = self.remove_leftovers(&lock)?;
            self.store.pack_refs(&lock)?;
            // Only the journal says that a crash left them.
            if kept == 0 {
                self.store.restart_journal(&lock, Vec::new())?;
            }
            let repack = Repack::of_reachable(&self.store, &lock)?;
            drop(lock);
            repack.make(&self.store, TIGHTEST)?;
            repack.swap_in(&self.store, &self.lock()?)?;
            Ok(removed)
        })
    }

    /// Merges the small packs, if there are many. It drops no object, so it needs no check first.
    pub(crate) fn gc_if_due(&self) -> Result<Collected> {
        self.measured(|| {
            if self.is_upkeep_due() {
                let repack = Repack::of_small_packs(&self.store)?;
                repack.make(&self.store, UNOBTRUSIVE)?;
                let lock = self.lock()?;
                repack.swap_in(&self.store, &lock)?;
                self.store.pack_refs(&lock)?;
            }
            Ok(0)
        })
    }

    fn measured(&self, work: impl FnOnce() -> Result<usize>) -> Result<Collected> {
        if !self.store.exists() {
            return Ok(Collected::default());
        }
        let footprint = || -> Result<Footprint> {
            Ok(Footprint { packs: self.store.packs().len(), bytes: self.store.object_bytes()? })
        };
        let _turn = take_turn(&self.store)?;
        let (before, removed) = (footprint()?, work()?);
        self.note_upkeep_done()?;
        Ok(Collected { before, after: footprint()?, removed })
    }
}
