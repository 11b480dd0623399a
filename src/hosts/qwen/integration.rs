//! Living inside Qwen Code, whose hooks are laid out as Claude Code's.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Qwen;
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::integration::{
    Change, Child, ChildSpec, Compaction, Edit, HANDOFF_COMMANDS, HookCall, HookEvent,
    InstallTarget, Integration, LogTail, common_hooks, hooks_switched_off,
};

const HOOKS: &str = include_str!("../../../hooks/qwen/hooks.json");
const SETTINGS: &str = ".qwen/settings.json";
/// As it stands in the log, and in no quotation.
const COMPACTED: &str = r#""subtype":"chat_compression""#;

impl Integration for Qwen {
    fn program(&self) -> &'static str {
        "qwen"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        super::home(environment)
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let server = Change::JsonServer(vec!["mcpServers".into()], target.mcp_server());
        let mut edits = vec![target.edit(SETTINGS, [target.hooks(HOOKS), server])];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            target.edit(&format!(".qwen/commands/{}.md", command.name), [command.markdown("")])
        }));
        Ok(edits)
    }

    fn subfolder_edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        self.edits(target)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "Qwen Code asks once whether to start the chapters server. `qwen mcp approve chapters` says yes.",
            "It reads settings only in the folder where it starts. Before you start it in another, run `git chapters install qwen` there.",
            "Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let user = self.home(target.environment).map(|home| home.join("settings.json"));
        let files = [target.worktree.join(SETTINGS)].into_iter().chain(user);
        Vec::from_iter(hooks_switched_off(files, "disableAllHooks", true))
    }

    fn parse_hook(&self, payload: Value) -> Result<HookCall> {
        let mut call = common_hooks::parse(payload, common_hooks::event)?;
        call.window = call.payload["context_limit"].as_u64().and_then(|size| size.try_into().ok());
        // The checkpoint goes into the system prompt, which a resumed session makes anew.
        let was_compacted = |log: &PathBuf| {
            LogTail::read(log, 64 << 20).is_ok_and(|tail| tail.rfind(COMPACTED).is_some())
        };
        if call.event == HookEvent::Started && call.log.as_ref().is_some_and(was_compacted) {
            call.event = HookEvent::Compacted;
        }
        Ok(call)
    }

    /// A turn's last reply is logged a moment after the hook starts.
    fn is_flushed(&self, call: &HookCall, log: &Path) -> bool {
        let ends_in_reply = |tail: LogTail| {
            let last = |kind| tail.rfind(&format!(r#""type":"{kind}""#));
            last("assistant") > last("user").max(last("tool_result"))
        };
        call.event != HookEvent::TurnEnded || LogTail::read(log, 1 << 20).is_ok_and(ends_in_reply)
    }

    /// No hook can keep it from writing its summary.
    fn compaction(&self, _asked: Option<Compaction>) -> Compaction {
        Compaction::Follow
    }

    /// It does not log what a hook gives, so the new session could not be known as the child.
    fn clears(&self) -> bool {
        false
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = [&["qwen"], spec.if_planning(&["--approval-mode", "plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
