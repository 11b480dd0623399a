//! Living inside pi, where one extension is both the hooks and the MCP server's settings.

use serde_json::{Value, json};

use super::Pi;
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, InstallTarget, Integration, ToolResult,
};

const EXTENSION: &str = include_str!("../../../hooks/pi/chapters.js");

/// pi's own tools whose results may be stubbed. An edit must quote what `read` gave.
const STUBBED: [&str; 4] = ["bash", "find", "grep", "ls"];

impl Integration for Pi {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".pi/prompts/{}.md"),
            // What was typed after the command is given only where this stands.
            command_text: |command| command.markdown("") + "\n$ARGUMENTS\n",
            asks: "pi asks once whether you trust this folder. Until you do, it skips the extension.",
            reads_settings_above: false,
            ..Conventions::usual("pi", super::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        Ok(vec![target.file(".pi/extensions/chapters.js", EXTENSION)])
    }

    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        let result = &payload["tool_response"];
        let may_be_stubbed = STUBBED.contains(&tool) || tool.starts_with("mcp__");
        let text = ToolResult::text_of(&result["content"]).filter(|_| may_be_stubbed);
        let Some(text) = text else { return Ok(None) };
        let whole = ToolResult::whole(result["details"]["fullOutputPath"].as_str(), &text)?;
        // Without its details, the log does not pass the stub off as a result that pi cut.
        let stubbed = |stub| json!({"content": [{"type": "text", "text": stub}], "details": {}});
        Ok(Some(ToolResult::new(whole, stubbed)))
    }

    /// pi has no plan mode.
    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = ["pi", "--name", spec.title];
        Ok(spec.started_by(&command, &[&command[..], &["-p"]].concat()))
    }
}
