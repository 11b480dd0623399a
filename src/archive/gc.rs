//! Upkeep: fewer and smaller packs, and nothing left over from crashes.

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use serde::Serialize;

use super::Archive;
use super::leftovers::Leftovers;
use crate::error::Result;
use crate::share::removal::sweep;
use crate::share::repack::{Repack, TIGHTEST};
use crate::share::take_turn;
use crate::store::durable;
use crate::text::one_line;

/// git's own limit. Every reader opens every pack's index.
const MOST_PACKS: usize = 50;

/// Holds what background upkeep says, and exists from its start until it has succeeded.
const UPKEEP_LOG: &str = "upkeep.log";
const RETRY_AFTER: Duration = Duration::from_secs(3600);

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

/// When dropped, sees to upkeep if the archive was written to meanwhile.
pub struct Upkeep {
    archive: Archive,
    generation: String,
}

impl Drop for Upkeep {
    fn drop(&mut self) {
        if self.archive.store.generation() != self.generation
            && let Ok(program) = std::env::current_exe()
        {
            self.archive.start_upkeep(&program);
        }
    }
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
            if self.store.packs().len() > MOST_PACKS {
                let repack = Repack::of_small_packs(&self.store)?;
                repack.make(&self.store, &[])?;
                let lock = self.lock()?;
                repack.swap_in(&self.store, &lock)?;
                self.store.pack_refs(&lock)?;
            }
            Ok(0)
        })
    }

    /// For a door, which holds it while it works.
    pub(crate) fn upkeep(&self) -> Upkeep {
        Upkeep { archive: self.clone(), generation: self.store.generation() }
    }

    /// If upkeep is due, starts this program's `gc --auto` and leaves it to run.
    fn start_upkeep(&self, program: &Path) {
        let log = self.store.cache_path(UPKEEP_LOG);
        if self.store.packs().len() <= MOST_PACKS
            || durable::age(&log).is_some_and(|age| age < RETRY_AFTER)
        {
            return;
        }
        if let Some(said) = fs::read_to_string(&log).ok().filter(|said| !said.is_empty()) {
            self.observer.warn(&format!("the last upkeep failed: {}", one_line(&said)));
        }
        let mut command = self.environment.command(program);
        command.args(["gc", "--auto"]).stdin(Stdio::null()).stdout(Stdio::null());
        // A host ends a hook's whole process group.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        // A store that cannot be written needs no upkeep.
        fs::create_dir_all(self.store.cache_path("")).ok();
        if let Ok(log) = File::create(log)
            && let Err(cause) = command.stderr(log).spawn()
        {
            self.observer.warn(&format!("cannot start `git chapters gc --auto`: {cause}"));
        }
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
        durable::remove(&self.store.cache_path(UPKEEP_LOG))?;
        Ok(Collected { before, after: footprint()?, removed })
    }
}
