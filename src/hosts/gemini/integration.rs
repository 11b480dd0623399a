//! Living inside Gemini CLI.

use std::path::PathBuf;

use serde_json::Value;

use super::{Gemini, find};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Conventions, Edit, HookCall, HookEvent, InstallTarget, Integration,
    LogTail, common_hooks, hooks_switched_off, read_json,
};

const HOOKS: &str = include_str!("../../../hooks/gemini/hooks.json");
const SETTINGS: &str = ".gemini/settings.json";
const READABLE: &str = include_str!("../../../hooks/gemini/chapters.ignore");
/// Not `.geminiignore`, which is the team's.
const READABLE_FILE: &str = ".gemini/chapters.ignore";
/// The reply that the host puts after its summary, as it stands in the log and in no quotation.
const SUMMARY_TAKEN: &str = r#":"Got it. Thanks for the additional context!""#;
const CHECKPOINT_GIVEN: &str = "<hook_context># Checkpoint: ";
const PROMPT_TOKENS: &str = r#""tokens":{"input":"#;
/// The share of the window at which the host compacts, unless its settings give another.
const THRESHOLD: f64 = 0.5;

impl Integration for Gemini {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".gemini/commands/{}.toml"),
            command_text: |command| command.toml(),
            asks: "Gemini CLI asks whether you trust this folder, and warns once about the project's new hooks.",
            reads_settings_above: false,
            can_replace_summary: false,
            // It runs the hook after `/clear`, but drops the context that the hook gives.
            clears: false,
            ..Conventions::usual("gemini", find::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let server = target.json_server(&["mcpServers"]);
        let ignore_files = &["context", "fileFiltering", "customIgnoreFilePaths"];
        let readable = Change::JsonItem { list: ignore_files, item: READABLE_FILE };
        Ok(vec![
            target.edit(SETTINGS, [target.hooks(HOOKS), server, readable]),
            target.file(READABLE_FILE, READABLE),
        ])
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let switch = ("hooksConfig.enabled", false);
        let mut problems = hooks_switched_off(self, target, &[SETTINGS], switch);
        let home = find::home(target.environment).unwrap_or_default();
        let folders = read_json(&home.join("trustedFolders.json"));
        let nearest = target.worktree.ancestors().find_map(|folder| folders.get(folder.to_str()?));
        if nearest.is_some_and(|trust| trust == "DO_NOT_TRUST") {
            let error = Error::input("this folder is untrusted, so Gemini CLI ignores its hooks");
            problems.push(error.with_hint("start `gemini` here and use /permissions"));
        }
        problems
    }

    fn parse_hook(&self, payload: Value) -> Result<HookCall> {
        common_hooks::parse(payload, |name, payload| match name {
            "BeforeAgent" => Some(HookEvent::Prompted),
            "AfterAgent" => Some(HookEvent::TurnEnded),
            "AfterTool" => Some(HookEvent::ToolAnswered),
            "BeforeTool" | "BeforeToolSelection" | "BeforeModel" | "AfterModel" | "PreCompress" => {
                Some(HookEvent::Other)
            }
            _ => common_hooks::event(name, payload),
        })
    }

    fn last_compaction(&self, _environment: &Environment, call: &HookCall) -> Option<u64> {
        // The messages that a compaction keeps are written again after it. If a checkpoint is
        // among them, then so is everything that came later.
        let tail = LogTail::read(call.log.as_ref()?, 8 << 20).ok()?;
        let summary = tail.rfind(SUMMARY_TAKEN)?;
        (tail.rfind(CHECKPOINT_GIVEN) < Some(summary)).then_some(summary)
    }

    /// It compacts after a hook and before the request, if the previous request was large enough.
    /// So only a checkpoint that is given ahead is in the first request after the summary.
    fn next_compaction(&self, environment: &Environment, call: &HookCall) -> Option<String> {
        let log = call.log.as_ref()?;
        let tokens = LogTail::read(log, 1 << 20).ok()?.number_after_last(PROMPT_TOKENS)?;
        let files = [
            environment.directory().join(SETTINGS),
            find::home(environment)?.join("settings.json"),
        ];
        let threshold = |file: &PathBuf| read_json(file)["model"]["compressionThreshold"].as_f64();
        let threshold = files.iter().find_map(threshold).unwrap_or(THRESHOLD);
        if tokens < threshold * self.default_window().size as f64 {
            return None;
        }
        let previous = LogTail::read(log, 8 << 20).ok()?.rfind(SUMMARY_TAKEN).unwrap_or_default();
        Some(format!("after-{previous}"))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = [&["gemini"], spec.if_planning(&["--approval-mode", "plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
