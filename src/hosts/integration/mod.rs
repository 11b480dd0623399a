//! Living inside a host: what to install, what its hooks say, and how a child starts in it.

mod child;
pub mod common_hooks;
mod conventions;
mod hook;
mod log_tail;
mod setup;
mod tool_result;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::child::{Child, ChildSpec};
pub use self::conventions::Conventions;
pub use self::hook::{HookCall, HookEvent, HookReply, parse_payload};
pub use self::log_tail::LogTail;
pub use self::setup::{Change, Edit, HANDOFF_COMMANDS, InstallTarget, PROGRAM, read_json};
pub use self::tool_result::ToolResult;
use super::Host;
use crate::Environment;
use crate::error::{Error, Result};

/// What becomes of a host's own summary when it compacts a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compaction {
    /// The checkpoint takes the summary's place.
    Replace,
    /// The checkpoint comes after the summary.
    Follow,
}

pub trait Integration: Host {
    fn conventions(&self) -> Conventions;

    /// The hooks and the MCP server.
    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>>;

    /// Everything that installing into one worktree changes.
    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        Ok([self.settings(target)?, self.conventions().commands(target)].concat())
    }

    /// What a subfolder needs, because the host reads it only in the folder where it starts.
    fn subfolder_edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        if self.conventions().reads_settings_above { Ok(Vec::new()) } else { self.edits(target) }
    }

    /// Once the edits are undone: what the host made only because of them.
    fn leftovers(&self, _worktree: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Reasons for which the host would skip hooks that are in place.
    fn diagnose(&self, _target: &InstallTarget) -> Vec<Error> {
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
        match self.conventions().can_replace_summary {
            true => asked.unwrap_or(Compaction::Replace),
            false => Compaction::Follow,
        }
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

    /// Where the session began, if the host tells hooks. The agent may since have moved into
    /// another repository.
    fn project_directory(&self, _environment: &Environment) -> Option<PathBuf> {
        None
    }

    /// The result of `tool` in a hook's payload, if the host lets a stub replace it.
    fn tool_result(&self, _tool: &str, _payload: &Value) -> Result<Option<ToolResult>> {
        Ok(None)
    }

    /// Makes the child, or as much of it as can be made before the host runs.
    fn child(&self, environment: &Environment, spec: &ChildSpec) -> Result<Child>;
}

pub fn no_home() -> Error {
    Error::usage("the home directory is unknown, and the host keeps its files there")
        .with_hint("set HOME")
}

/// The problem, if `setting`, a dotted path, is `off` in the first JSON file to have it: of the
/// project's `files`, and then the user's settings.
pub fn hooks_switched_off(
    agent: &dyn Integration,
    target: &InstallTarget,
    files: &[&str],
    (setting, off): (&str, bool),
) -> Vec<Error> {
    let user =
        (agent.conventions().home)(target.environment).map(|home| home.join("settings.json"));
    let mut files = files.iter().map(|file| target.worktree.join(file)).chain(user);
    let value =
        |file: &Path| setting.split('.').fold(&read_json(file), |at, key| &at[key]).as_bool();
    let first = files.find_map(|file| Some((value(&file)?, file)));
    Vec::from_iter(first.filter(|(value, _)| *value == off).map(|(_, file)| {
        Error::input(format!("{} switches off all hooks", file.display()))
            .with_hint(format!("remove `{setting}` there"))
    }))
}
