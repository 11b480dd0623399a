//! Living inside Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{ClaudeCode, find, usage};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, HookCall, InstallTarget, Integration, LogTail, ToolResult,
    hooks_switched_off, no_home,
};

const HOOKS: &str = include_str!("../../../hooks/claude-code/hooks.json");
/// A mod, which versions from 2.1.287 load from among the project's skills. Older ones pass it over.
const MOD: [(&str, &str); 3] = [
    (
        ".claude-plugin/plugin.json",
        include_str!("../../../hooks/claude-code/mod/.claude-plugin/plugin.json"),
    ),
    ("hooks/hooks.json", include_str!("../../../hooks/claude-code/mod/hooks/hooks.json")),
    ("hooks/register.js", include_str!("../../../hooks/claude-code/mod/hooks/register.js")),
];
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";

impl Integration for ClaudeCode {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".claude/commands/{}.md"),
            command_text: |command| command.markdown("disable-model-invocation: true\n"),
            asks: "Claude Code asks once whether you trust this folder, and before it first uses each chapters tool.",
            ..Conventions::usual("claude", find::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        // `.mcp.json` is for committing. A project's private servers are kept in the user's state.
        let state = target.environment.folder("CLAUDE_CONFIG_DIR", "").ok_or_else(no_home)?;
        // Its keys have forward slashes on Windows too.
        let project = target.root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let server = target.json_server(&["projects", &project, "mcpServers"]);
        let mut edits = vec![
            target.edit(LOCAL_SETTINGS, [target.hooks(HOOKS)]),
            Edit::new(state.join(".claude.json"), [server]),
        ];
        edits.extend(self.subfolder_edits(target)?);
        Ok(edits)
    }

    fn subfolder_edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let file = |(name, text)| target.file(&format!(".claude/skills/chapters/{name}"), text);
        Ok(MOD.map(file).into())
    }

    fn diagnose(&self, target: &InstallTarget) -> Vec<Error> {
        let files = [LOCAL_SETTINGS, ".claude/settings.json"];
        hooks_switched_off(self, target, &files, ("disableAllHooks", true))
    }

    fn is_flushed(&self, call: &HookCall, log: &Path) -> bool {
        let Some(id) = call.payload["last_uuid"].as_str() else { return true };
        // A record may be followed by its result's images, and by a copy of the request.
        let tail = LogTail::read(log, 32 << 20);
        tail.is_ok_and(|tail| {
            tail.bytes.ends_with(b"\n") && tail.rfind(&format!(r#""uuid":"{id}""#)).is_some()
        })
    }

    fn counted_texts(&self, log: &Path, model: &str) -> Vec<(String, usize)> {
        usage::counted_texts(log, model)
    }

    fn context_cap(&self, _installed: bool) -> Option<usize> {
        Some(10_000)
    }

    fn project_directory(&self, environment: &Environment) -> Option<PathBuf> {
        environment.path("CLAUDE_PROJECT_DIR")
    }

    /// `Read` is left alone, because an edit must quote what was read.
    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        let mut response = payload["tool_response"].clone();
        let field = match tool {
            "Bash" if response["isImage"] != true => return shell_output(&response).map(Some),
            "Grep" => "content",
            "WebFetch" => "result",
            tool if tool.starts_with("mcp__") => {
                let text = ToolResult::text_of(&response);
                return Ok(text.map(|text| ToolResult::new(text, Value::from)));
            }
            _ => return Ok(None),
        };
        let Some(text) = response[field].as_str().map(str::to_owned) else { return Ok(None) };
        Ok(Some(ToolResult::new(text, move |stub| {
            response[field] = stub.into();
            response
        })))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let mode = spec.if_planning(&["--permission-mode", "plan"]);
        let command = [&["claude", "-n", spec.title], mode].concat();
        Ok(spec.started_by(&command, &[&command[..], &["-p"]].concat()))
    }
}

fn shell_output(response: &Value) -> Result<ToolResult> {
    let stream = |name: &str| response[name].as_str().unwrap_or_default();
    let mut whole = ToolResult::whole(response["persistedOutputPath"].as_str(), stream("stdout"))?;
    if !stream("stderr").is_empty() {
        whole.extend(format!("\n{}", stream("stderr")).bytes());
    }
    let interrupted = response["interrupted"] == true;
    let stubbed = move |stub: String| json!({"stdout": stub, "stderr": "", "interrupted": interrupted, "isImage": false});
    Ok(ToolResult::new(whole, stubbed))
}
