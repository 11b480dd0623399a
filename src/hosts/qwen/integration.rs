//! Living inside Qwen Code, whose hooks are laid out as Claude Code's.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Qwen;
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::blocks::count;
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, HookCall, HookEvent, InstallTarget, Integration, LogTail,
    common_hooks, hooks_switched_off,
};

const HOOKS: &str = include_str!("../../../hooks/qwen/hooks.json");
const SETTINGS: &str = ".qwen/settings.json";
/// As it stands in the log, and in no quotation.
const COMPACTED: &str = r#""subtype":"chat_compression""#;

impl Integration for Qwen {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".qwen/commands/{}.md"),
            asks: "Qwen Code asks once whether to start the chapters server. `qwen mcp approve chapters` says yes.",
            reads_settings_above: false,
            can_replace_summary: false,
            // It does not log what a hook gives, so the new session could not be known as the child.
            clears: false,
            ..Conventions::usual("qwen", super::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        Ok(vec![target.edit(SETTINGS, [target.hooks(HOOKS), target.json_server(&["mcpServers"])])])
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        hooks_switched_off(self, target, &[SETTINGS], ("disableAllHooks", true))
    }

    fn parse_hook(&self, payload: Value) -> Result<HookCall> {
        let mut call = common_hooks::parse(payload, common_hooks::event)?;
        call.window = count(&call.payload["context_limit"]).filter(|&size| size > 0);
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

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = [&["qwen"], spec.if_planning(&["--approval-mode", "plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
