//! Living inside Gemini CLI.

use std::path::PathBuf;

use serde_json::Value;

use super::{Gemini, find};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Compaction, Edit, HANDOFF_COMMANDS, HookCall, HookEvent,
    InstallTarget, Integration, LogTail, common_hooks, hooks_switched_off, read_json,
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
    fn program(&self) -> &'static str {
        "gemini"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        find::home(environment)
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let server = Change::JsonServer(vec!["mcpServers".into()], target.mcp_server());
        let ignore_files = &["context", "fileFiltering", "customIgnoreFilePaths"];
        let readable = Change::JsonItem { list: ignore_files, item: READABLE_FILE };
        let mut edits = vec![
            target.edit(SETTINGS, [target.hooks(HOOKS), server, readable]),
            target.edit(READABLE_FILE, [Change::File(READABLE.to_owned())]),
        ];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            target.edit(&format!(".gemini/commands/{}.toml", command.name), [command.toml()])
        }));
        Ok(edits)
    }

    fn subfolder_edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        self.edits(target)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "Gemini CLI asks whether you trust this folder, and warns once about the project's new hooks.",
            "It reads settings only in the folder where it starts. Before you start it in another, run `git chapters install gemini` there.",
            "Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let home = self.home(target.environment).unwrap_or_default();
        let files = [target.worktree.join(SETTINGS), home.join("settings.json")];
        let mut problems = Vec::from_iter(hooks_switched_off(files, "hooksConfig.enabled", false));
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

    /// No hook can keep it from writing its summary.
    fn compaction(&self, _asked: Option<Compaction>) -> Compaction {
        Compaction::Follow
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

    /// It runs the hook after `/clear`, but drops the context that the hook gives.
    fn clears(&self) -> bool {
        false
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = [&["gemini"], spec.if_planning(&["--approval-mode", "plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
