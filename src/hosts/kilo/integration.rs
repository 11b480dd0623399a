//! Living inside Kilo, which runs opencode's plugins.

use serde_json::Value;

use super::{Kilo, NAME};
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, InstallTarget, Integration, ToolResult,
};
use crate::hosts::opencode::Opencode;

const PLUGIN: &str = include_str!("../../../hooks/opencode/chapters.js");

impl Integration for Kilo {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".kilo/commands/{}.md"),
            asks: "Kilo asks nothing.",
            clears: false,
            ..Conventions::usual(NAME, |environment| {
                Some(environment.folder("XDG_CONFIG_HOME", ".config")?.join(NAME))
            })
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let plugin = PLUGIN.replace("opencode", NAME).replace("OPENCODE", "KILO");
        Ok(vec![target.file(".kilo/plugins/chapters.js", &plugin)])
    }

    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        Opencode.tool_result(tool, payload)
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let agent = spec.if_planning(&["--agent", "plan"]);
        Ok(spec.started_by(
            &[&[NAME], agent, &["--prompt"]].concat(),
            &[&[NAME, "run", &format!("--title={}", spec.title)], agent].concat(),
        ))
    }
}
