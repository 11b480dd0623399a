//! Living inside a host: what to install, what its hooks say, and how a child starts in it.

mod child;
pub(super) mod common_hooks;
mod compaction;
mod hook;
mod log_tail;
mod setup;
mod tool_result;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::child::{Child, ChildSpec};
pub use self::compaction::Compaction;
pub use self::hook::{HookCall, HookEvent, HookReply, parse_payload};
pub use self::log_tail::LogTail;
pub use self::setup::{Change, Edit, HANDOFF_COMMANDS, InstallTarget, PROGRAM, read_json};
pub use self::tool_result::ToolResult;
use crate::Environment;
use crate::error::{Error, Result};

pub trait Integration: Sync {
    /// The name of the host's executable.
    fn program(&self) -> &'static str;

    /// Where the host keeps the user's settings.
    fn home(&self, environment: &Environment) -> Option<PathBuf>;

    /// Everything that installing into one worktree changes.
    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>>;

    /// What a subfolder needs, because the host reads it only in the folder where it starts.
    fn subfolder_edits(&self, _target: &InstallTarget) -> Result<Vec<Edit>> {
        Ok(Vec::new())
    }

    /// Once the edits are undone: what the host made only because of them.
    fn leftovers(&self, _worktree: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// What follows an installation: the host's trust prompts, and how to use it.
    fn advice(&self) -> &'static [&'static str];

    /// Reasons for which the host would skip hooks that are in place.
    fn diagnose(&self, _site: &InstallTarget) -> Vec<Error> {
        Vec::new()
    }

    /// Fails on a payload that is not this host's.
    fn parse_hook(&self, payload: Value) -> Result<HookCall> {
        common_hooks::parse(payload, common_hooks::event)
    }

    /// What a hook prints. There is no `call` if its input could not be read.
    fn hook_reply(&self, call: Option<&HookCall>, reply: &HookReply) -> Map<String, Value> {
        common_hooks::reply(call, reply)
    }

    /// What this host does, given what the settings ask for.
    fn compaction(&self, asked: Option<Compaction>) -> Compaction {
        asked.unwrap_or(Compaction::DEFAULT)
    }

    /// False while the host has yet to write all that came before this call.
    fn is_flushed(&self, _call: &HookCall, _log: &Path) -> bool {
        true
    }

    /// For a host that runs no hook after a compaction: a number that stands for the latest one,
    /// unless the model has a checkpoint.
    fn last_compaction(&self, _environment: &Environment, _call: &HookCall) -> Option<u64> {
        None
    }

    /// For such a host: a name for the compaction that it will make before its next request.
    fn next_compaction(&self, _environment: &Environment, _call: &HookCall) -> Option<String> {
        None
    }

    /// Recent texts in a log, oldest first, each with the tokens that `model` counted for it.
    fn counted_texts(&self, _log: &Path, _model: &str) -> Vec<(String, usize)> {
        Vec::new()
    }

    /// The most bytes of context that a hook can give whole. `installed` says that the hook
    /// runs with the settings that `install` writes.
    fn context_cap(&self, _installed: bool) -> Option<usize> {
        None
    }

    /// Whether the host has a `/clear` after which a hook can give context.
    fn clears(&self) -> bool {
        true
    }

    /// Where the session began, if the host tells hooks. The agent may since have moved into
    /// another repository.
    fn project_directory(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// The tool result of which a hook is told, if the host lets a stub replace it.
    fn tool_result(&self, _call: &HookCall) -> Result<Option<ToolResult>> {
        Ok(None)
    }

    /// Makes the child, or as much of it as can be made before the host runs.
    fn child(&self, environment: &Environment, spec: &ChildSpec) -> Result<Child>;

    /// Whether the host is on this machine.
    fn is_found(&self, environment: &Environment) -> bool {
        environment.find_program(self.program()).is_some()
            || self.home(environment).as_deref().is_some_and(Path::is_dir)
    }
}

pub fn no_home() -> Error {
    Error::usage("the home directory is unknown, and the host keeps its files there")
        .with_hint("set HOME")
}

/// The problem, if the first of these JSON files to have `setting`, a dotted path, has it as `off`.
pub fn hooks_switched_off(
    files: impl IntoIterator<Item = PathBuf>,
    setting: &str,
    off: bool,
) -> Option<Error> {
    let value =
        |file: &Path| setting.split('.').fold(&read_json(file), |at, key| &at[key]).as_bool();
    let (value, file) = files.into_iter().find_map(|file| Some((value(&file)?, file)))?;
    (value == off).then(|| {
        Error::input(format!("{} switches off all hooks", file.display()))
            .with_hint(format!("remove `{setting}` there"))
    })
}
