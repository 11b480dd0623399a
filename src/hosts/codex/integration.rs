//! Living inside Codex.

use std::path::PathBuf;

use super::{Codex, app_server, find, trust};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::integration::{
    Change, Child, ChildSpec, Edit, HANDOFF_COMMANDS, InstallTarget, Integration,
};

const HOOKS: &str = include_str!("../../../hooks/codex/hooks.json");
pub(super) const HOOKS_FILE: &str = ".codex/hooks.json";

impl Integration for Codex {
    fn program(&self) -> &'static str {
        "codex"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        find::home(environment)
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let mut edits = vec![
            target.edit(HOOKS_FILE, [target.hooks(HOOKS)]),
            target.edit(".codex/config.toml", [Change::TomlServer(target.program.to_owned())]),
        ];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            let file = command.markdown(&format!("name: {}\n", command.name));
            target.edit(&format!(".codex/skills/{}/SKILL.md", command.name), [file])
        }));
        Ok(edits)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "Start `codex` here. It asks whether you trust this folder, then says \"Hooks need review\". Until you accept both it skips the hooks without a word, in `codex exec` too.",
            "Hand over with $chapters-continue or $chapters-fork.",
        ]
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let settings = self.home(target.environment).unwrap_or_default().join("config.toml");
        trust::diagnose(&settings, target)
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
