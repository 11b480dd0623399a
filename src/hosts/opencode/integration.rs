//! Living inside opencode or Kilo, where one plugin is both the hooks and the MCP server's settings.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Flavour, Kilo, Opencode};
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, InstallTarget, Integration, ToolResult, read_json,
};
use crate::hosts::{Host, files};

const PLUGIN: &str = include_str!("../../../hooks/opencode/chapters.js");

/// What opencode puts beside any plugin, to fetch its own package.
const FETCHED: [&str; 5] =
    [".gitignore", "bun.lock", "node_modules", "package-lock.json", "package.json"];

/// opencode's own tools whose results may be stubbed. The others give files to edit, instructions,
/// and what was said.
const STUBBED: [&str; 5] = ["bash", "glob", "grep", "webfetch", "websearch"];

impl Integration for Flavour {
    fn conventions(&self) -> Conventions {
        match self {
            Opencode => Conventions {
                command_path: Some(".opencode/commands/{}.md"),
                asks: "opencode asks nothing. As for any plugin, it fetches its own plugin package into .opencode/ when it next starts.",
                clears: false,
                ..Conventions::usual("opencode", |environment| home(Opencode, environment))
            },
            Kilo => Conventions {
                command_path: Some(".kilo/commands/{}.md"),
                asks: "Kilo asks nothing.",
                clears: false,
                ..Conventions::usual("kilo", |environment| home(Kilo, environment))
            },
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let name = self.name();
        let plugin = PLUGIN.replace("opencode", name).replace("OPENCODE", &name.to_uppercase());
        Ok(vec![target.file(&format!(".{name}/plugins/chapters.js"), &plugin)])
    }

    fn leftovers(&self, worktree: &Path) -> Vec<PathBuf> {
        let folder = worktree.join(".opencode");
        let (left, package) = (files::children(&folder), read_json(&folder.join("package.json")));
        let mut packages = package["dependencies"].as_object().into_iter().flatten();
        let is_unused = packages.all(|(name, _)| name == "@opencode-ai/plugin")
            && left.iter().all(|path| FETCHED.iter().any(|name| path.ends_with(name)));
        if is_unused && *self == Opencode { left } else { Vec::new() }
    }

    /// An MCP tool's result has `content`, and has not been cut yet.
    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        let result = &payload["tool_response"];
        if let Some(text) = ToolResult::text_of(&result["content"]) {
            let stubbed = |stub: String| json!({"content": [{"type": "text", "text": stub}]});
            return Ok(Some(ToolResult::new(text, stubbed)));
        }
        let output = result["output"].as_str().filter(|_| STUBBED.contains(&tool));
        let Some(output) = output else { return Ok(None) };
        let mut metadata = result["metadata"].as_object().cloned().unwrap_or_default();
        // Without its path, the log does not pass the stub off as a result that opencode cut.
        let spill = metadata.remove("outputPath").unwrap_or_default();
        let stubbed = move |stub: String| json!({"output": stub, "metadata": metadata});
        Ok(Some(ToolResult::new(ToolResult::whole(spill.as_str(), output)?, stubbed)))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let agent = spec.if_planning(&["--agent", "plan"]);
        Ok(spec.started_by(
            &[&[self.name()], agent, &["--prompt"]].concat(),
            &[&[self.name(), "run", &format!("--title={}", spec.title)], agent].concat(),
        ))
    }
}

fn home(host: Flavour, environment: &Environment) -> Option<PathBuf> {
    Some(environment.folder("XDG_CONFIG_HOME", ".config")?.join(host.name()))
}
