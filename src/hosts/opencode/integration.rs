//! Living inside opencode, where one plugin is both the hooks and the MCP server's settings.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Opencode;
use crate::Environment;
use crate::error::Result;
use crate::hosts::files;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Edit, HANDOFF_COMMANDS, HookCall, InstallTarget, Integration,
    ToolResult, read_json,
};

const PLUGIN: &str = include_str!("../../../hooks/opencode/chapters.js");

/// What opencode puts beside any plugin, to fetch its own package.
const FETCHED: [&str; 5] =
    [".gitignore", "bun.lock", "node_modules", "package-lock.json", "package.json"];

/// opencode's own tools whose results may be stubbed. The others give files to edit, instructions,
/// and what was said.
const STUBBED: [&str; 5] = ["bash", "glob", "grep", "webfetch", "websearch"];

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

    fn leftovers(&self, worktree: &Path) -> Vec<PathBuf> {
        let folder = worktree.join(".opencode");
        let (left, package) = (files::children(&folder), read_json(&folder.join("package.json")));
        let mut packages = package["dependencies"].as_object().into_iter().flatten();
        let is_unused = packages.all(|(name, _)| name == "@opencode-ai/plugin")
            && left.iter().all(|path| FETCHED.iter().any(|name| path.ends_with(name)));
        if is_unused { left } else { Vec::new() }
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

    /// An MCP tool's result has `content`, and has not been cut yet.
    fn tool_result(&self, HookCall { payload, .. }: &HookCall) -> Result<Option<ToolResult>> {
        let (tool, result) =
            (payload["tool_name"].as_str().unwrap_or_default(), &payload["tool_response"]);
        if ToolResult::is_from_archive(tool, payload["tool_input"]["command"].as_str()) {
            return Ok(None);
        }
        if let Some(text) = ToolResult::text_of(&result["content"]) {
            let stubbed = |stub: String| json!({"content": [{"type": "text", "text": stub}]});
            return Ok(Some(ToolResult { whole: text.into(), stubbed: Box::new(stubbed) }));
        }
        let output = result["output"].as_str().filter(|_| STUBBED.contains(&tool));
        let Some(output) = output else { return Ok(None) };
        let mut metadata = result["metadata"].as_object().cloned().unwrap_or_default();
        // Without its path, the log does not pass the stub off as a result that opencode cut.
        let whole = match metadata.remove("outputPath").as_ref().and_then(Value::as_str) {
            Some(path) => ToolResult::spilled(path)?,
            None => output.into(),
        };
        let stubbed = move |stub: String| json!({"output": stub, "metadata": metadata});
        Ok(Some(ToolResult { whole, stubbed: Box::new(stubbed) }))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let agent = spec.if_planning(&["--agent", "plan"]);
        Ok(spec.started_by(
            &[&["opencode"], agent, &["--prompt"]].concat(),
            &[&["opencode", "run", &format!("--title={}", spec.title)], agent].concat(),
        ))
    }
}
