//! Living inside pi, where one extension is both the hooks and the MCP server's settings.

use std::path::PathBuf;

use serde_json::json;

use super::Pi;
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Edit, HANDOFF_COMMANDS, HookCall, InstallTarget, Integration,
    ToolResult,
};

const EXTENSION: &str = include_str!("../../../hooks/pi/chapters.js");

/// pi's own tools whose results may be stubbed. An edit must quote what `read` gave.
const STUBBED: [&str; 4] = ["bash", "find", "grep", "ls"];

impl Integration for Pi {
    fn program(&self) -> &'static str {
        "pi"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        super::home(environment)
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let extension = Change::File(target.with_program(EXTENSION));
        let mut edits = vec![target.edit(".pi/extensions/chapters.js", [extension])];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            target.edit(
                &format!(".pi/prompts/{}.md", command.name),
                [command.markdown_ending("$ARGUMENTS")],
            )
        }));
        Ok(edits)
    }

    fn subfolder_edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        self.edits(target)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "pi asks once whether you trust this folder. Until you do, it skips the extension.",
            "It reads settings only in the folder where it starts. Before you start it in another, run `git chapters install pi` there.",
            "Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn tool_result(&self, HookCall { payload, .. }: &HookCall) -> Result<Option<ToolResult>> {
        let (tool, result) =
            (payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_response"]);
        let may_be_stubbed = (STUBBED.contains(&tool) || tool.starts_with("mcp__"))
            && !ToolResult::is_from_archive(tool, payload["tool_input"]["command"].as_str());
        let text = ToolResult::text_of(&result["content"]).filter(|_| may_be_stubbed);
        let Some(text) = text else { return Ok(None) };
        let whole = match result["details"]["fullOutputPath"].as_str() {
            Some(path) => ToolResult::spilled(path)?,
            None => text.into(),
        };
        // Without its details, the log does not pass the stub off as a result that pi cut.
        let stubbed = |stub| json!({"content": [{"type": "text", "text": stub}], "details": {}});
        Ok(Some(ToolResult { whole, stubbed: Box::new(move |stub: String| stubbed(stub)) }))
    }

    /// pi has no plan mode.
    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let command = ["pi", "--name", spec.title];
        Ok(spec.started_by(&command, &[&command[..], &["-p"]].concat()))
    }
}
