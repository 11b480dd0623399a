//! Living inside Kilo, which runs opencode's plugins.

use std::path::PathBuf;

use super::{Kilo, NAME};
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Edit, HANDOFF_COMMANDS, HookCall, InstallTarget, Integration,
    ToolResult,
};
use crate::hosts::opencode::Opencode;

const PLUGIN: &str = include_str!("../../../hooks/opencode/chapters.js");

impl Integration for Kilo {
    fn program(&self) -> &'static str {
        NAME
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        Some(environment.folder("XDG_CONFIG_HOME", ".config")?.join(NAME))
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let plugin = PLUGIN.replace("opencode", NAME).replace("OPENCODE", "KILO");
        let plugin = Change::File(target.with_program(&plugin));
        let mut edits = vec![target.edit(".kilo/plugins/chapters.js", [plugin])];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            target.edit(&format!(".kilo/commands/{}.md", command.name), [command.markdown("")])
        }));
        Ok(edits)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "Kilo asks nothing. Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn clears(&self) -> bool {
        false
    }

    fn tool_result(&self, call: &HookCall) -> Result<Option<ToolResult>> {
        Opencode.tool_result(call)
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let agent = spec.if_planning(&["--agent", "plan"]);
        Ok(spec.started_by(
            &[&[NAME], agent, &["--prompt"]].concat(),
            &[&[NAME, "run", &format!("--title={}", spec.title)], agent].concat(),
        ))
    }
}
