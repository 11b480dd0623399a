//! Starts `gc --auto` in the background once the packs have piled up.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use crate::context::Context;
use crate::error::Result;
use crate::store::{Store, durable, packs};
use crate::text::one_line;

/// git's own limit. Every reader opens every pack's index.
const MOST_PACKS: usize = 50;

/// Holds what background upkeep says, and exists from its start until it has succeeded.
const UPKEEP_LOG: &str = "upkeep.log";

const RETRY_AFTER: Duration = Duration::from_secs(3600);

/// When dropped, sees to upkeep if the archive was written to meanwhile.
pub struct AutoGc {
    cx: Context,
    generation: String,
    program: Option<PathBuf>,
}

impl Drop for AutoGc {
    fn drop(&mut self) {
        if self.cx.store.generation() != self.generation
            && let Some(program) = &self.program
        {
            start(&self.cx, program);
        }
    }
}

/// For a front end, which holds it while it works. `program` is the `git-chapters` that is running.
pub fn guard(cx: &Context, program: Option<PathBuf>) -> AutoGc {
    AutoGc { cx: cx.clone(), generation: cx.store.generation(), program }
}

/// If upkeep is due, starts this program's `gc --auto` and leaves it to run.
fn start(cx: &Context, program: &Path) {
    let log = cx.store.cache_path(UPKEEP_LOG);
    if !is_due(&cx.store) || durable::age(&log).is_some_and(|age| age < RETRY_AFTER) {
        return;
    }
    if let Some(said) = fs::read_to_string(&log).ok().filter(|said| !said.is_empty()) {
        cx.observer.warn(&format!("the last upkeep failed: {}", one_line(&said)));
    }
    let mut command = cx.environment.command(program);
    command.args(["gc", "--auto"]).stdin(Stdio::null()).stdout(Stdio::null());
    // A host ends a hook's whole process group.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let flags = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
        std::os::windows::process::CommandExt::creation_flags(&mut command, flags);
    }
    // A store that cannot be written needs no upkeep.
    fs::create_dir_all(cx.store.cache_path("")).ok();
    if let Ok(log) = File::create(log)
        && let Err(cause) = command.stderr(log).spawn()
    {
        cx.observer.warn(&format!("cannot start `git chapters gc --auto`: {cause}"));
    }
}

pub fn is_due(store: &Store) -> bool {
    packs::list(store).len() > MOST_PACKS
}

pub fn note_done(store: &Store) -> Result<()> {
    durable::remove(&store.cache_path(UPKEEP_LOG))
}
