//! Living inside opencode, where one plugin is both the hooks and the MCP server's settings.

use std::path::PathBuf;

use super::Opencode;
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Edit, HANDOFF_COMMANDS, InstallTarget, Integration,
};

const PLUGIN: &str = include_str!("../../../hooks/opencode/chapters.js");

impl Integration for Opencode {
    fn program(&self) -> &'static str {
        "opencode"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.folder("XDG_CONFIG_HOME", ".config")?.join("opencode"))
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let plugin = Change::File(target.with_program(PLUGIN));
        let mut edits = vec![target.edit(".opencode/plugins/chapters.js", [plugin])];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            target.edit(&format!(".opencode/commands/{}.md", command.name), [command.markdown("")])
        }));
        Ok(edits)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "opencode asks nothing. As for any plugin, it fetches its own plugin package into .opencode/ when it next starts.",
            "Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn clears(&self) -> bool {
        false
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let agent = spec.if_planning(&["--agent", "plan"]);
        Ok(spec.started_by(
            &[&["opencode"], agent, &["--prompt"]].concat(),
            &[&["opencode", "run", &format!("--title={}", spec.title)], agent].concat(),
        ))
    }
}
