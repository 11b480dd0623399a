//! Living inside Codex.

use std::path::Path;

use serde_json::{Map, Value};

use super::{Codex, app_server, find, trust};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::integration::{
    Change, Child, ChildSpec, Compaction, Conventions, Edit, HookCall, HookEvent, HookReply,
    InstallTarget, Integration, PROGRAM, common_hooks,
};

const HOOKS: &str = include_str!("../../../hooks/codex/hooks.json");
const HOOKS_FILE: &str = ".codex/hooks.json";
const SETTINGS: &str = ".codex/config.toml";

/// The feature with which Codex starts a fresh window in place of a summary.
const FEATURE: &str = "token_budget";
const FEATURE_SETTINGS: &str = include_str!("../../../hooks/codex/token_budget.toml");

impl Integration for Codex {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".codex/skills/{}/SKILL.md"),
            command_text: |command| command.markdown(&format!("name: {}\n", command.name)),
            asks: "Start `codex` here. It asks whether you trust this folder, then says \"Hooks need review\". Until you accept both it skips the hooks without a word, in `codex exec` too.",
            usage: "Hand over with $chapters-continue or $chapters-fork.",
            ..Conventions::usual("codex", find::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let settings = (target.compaction == Compaction::Replace).then_some(FEATURE_SETTINGS);
        let feature = Change::TomlFeature { name: FEATURE, settings };
        Ok(vec![
            target.edit(HOOKS_FILE, [target.hooks(HOOKS)]),
            target.edit(SETTINGS, [Change::TomlServer(target.program.to_owned()), feature]),
        ])
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let settings = find::home(target.environment).unwrap_or_default().join("config.toml");
        // Every worktree runs the hooks of the main one.
        trust::diagnose(&settings, &target.root.join(HOOKS_FILE), target)
    }

    /// The feature is unfinished, and leaves no summary to fall back on, so it must be asked for.
    fn compaction(&self, asked: Option<Compaction>) -> Compaction {
        asked.unwrap_or(Compaction::Follow)
    }

    fn parse_hook(&self, payload: Value) -> Result<HookCall> {
        common_hooks::parse(payload, |name, payload| match common_hooks::event(name, payload)? {
            HookEvent::Compacting if is_discarding(payload) => Some(HookEvent::Discarding),
            event => Some(event),
        })
    }

    /// With neither a summary nor a checkpoint to come, only stopping the turn saves its context.
    fn hook_reply(&self, call: Option<&HookCall>, reply: &HookReply) -> Map<String, Value> {
        if !call.is_some_and(|call| is_discarding(&call.payload)) {
            return common_hooks::reply(call, reply);
        }
        let mut fields = common_hooks::reply(None, reply);
        if reply.context.is_none() {
            let reason = format!(
                "{PROGRAM} has no checkpoint, so the conversation was kept. To go on from a summary, \
                 delete [features.{FEATURE}] from {SETTINGS} and run `codex resume`."
            );
            fields
                .extend([("continue".into(), false.into()), ("stopReason".into(), reason.into())]);
        }
        fields
    }

    /// The installed hook lifts the cap.
    fn context_cap(&self, installed: bool) -> Option<usize> {
        (!installed).then_some(10_000)
    }

    /// Codex has no flag for a title or for plan mode, so a child that needs one is made first.
    fn child(&self, environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let mut plain = spec.started_by(&["codex"], &["codex", "exec", "-"]);
        if !spec.planning && !spec.titled {
            return Ok(plain);
        }
        match app_server::make_thread(environment, spec) {
            Ok(id) => {
                let resumed = spec
                    .started_by(&["codex", "resume", &id], &["codex", "exec", "resume", &id, "-"]);
                Ok(Child { id: Some(id), ..resumed })
            }
            Err(cause) => {
                let remedy = if spec.planning { "/rename and /plan" } else { "/rename" };
                plain.warnings.push(format!(
                    "`codex app-server` could not set the child up ({cause}); use {remedy} in it"
                ));
                Ok(plain)
            }
        }
    }
}

/// Codex's own settings say this, and can be read when the archive and its settings cannot.
fn is_discarding(payload: &Value) -> bool {
    let has_our_feature = |folder: &Path| {
        let settings = std::fs::read_to_string(folder.join(SETTINGS)).ok()?;
        let settings: Value = toml::from_str(&settings).ok()?;
        let feature = &settings["features"][FEATURE];
        Some(feature["enabled"] == true && feature.to_string().contains(PROGRAM))
    };
    let directory = Path::new(payload["cwd"].as_str().unwrap_or_default());
    payload["hook_event_name"] == "PreCompact"
        && directory.ancestors().find_map(has_our_feature) == Some(true)
}
