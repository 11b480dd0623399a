//! Living inside Copilot CLI, whose hooks speak as Claude Code's do if their names are capitalised.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{Copilot, SESSIONS};
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Child, ChildSpec, Conventions, Edit, HookCall, HookReply, InstallTarget, Integration, LogTail,
    ToolResult, common_hooks,
};
use crate::hosts::{Revision, files, time};

const HOOKS: &str = include_str!("../../../hooks/copilot/hooks.json");

/// Its own tools whose results may be stubbed, by the names that hooks are told.
const STUBBED: [&str; 4] = ["Bash", "Glob", "Grep", "WebFetch"];

impl Integration for Copilot {
    fn conventions(&self) -> Conventions {
        Conventions {
            command_path: Some(".github/skills/{}/SKILL.md"),
            command_text: |command| {
                command
                    .markdown(&format!("name: {}\ndisable-model-invocation: true\n", command.name))
            },
            asks: "Copilot CLI asks once whether you trust this folder. Until you do, it skips the hooks.",
            can_replace_summary: false,
            // Its hooks cannot tell a cleared session from any other new one.
            clears: false,
            ..Conventions::usual("copilot", super::home)
        }
    }

    fn settings(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        Ok(vec![
            target.edit(".github/hooks/chapters.json", [target.hooks(HOOKS)]),
            target.edit(".github/mcp.json", [target.json_server(&["mcpServers"])]),
        ])
    }

    fn hook_reply(&self, _call: Option<&HookCall>, reply: &HookReply) -> Map<String, Value> {
        let mut fields = common_hooks::reply(None, reply);
        fields.extend(reply.context.clone().map(|text| ("additionalContext".into(), text.into())));
        fields.extend(reply.result.clone().map(|result| ("modifiedResult".into(), result)));
        fields
    }

    /// It logs the start of each hook, a moment late.
    fn is_flushed(&self, call: &HookCall, log: &Path) -> bool {
        let last_time = || {
            let tail = LogTail::read(log, 1 << 10).ok()?.bytes;
            let tail = String::from_utf8_lossy(&tail);
            time::parse(&tail.rsplit_once(r#""timestamp":""#)?.1.split_once('"')?.0.into())
        };
        last_time() >= time::parse(&call.payload["timestamp"])
    }

    /// The log is written late, but each summary is at once saved in a file of its own.
    fn last_compaction(&self, environment: &Environment, call: &HookCall) -> Option<u64> {
        let session = super::home(environment)?.join(SESSIONS).join(&call.session);
        let saved = files::children(&session.join("checkpoints")).into_iter();
        let summary = files::newest(saved.filter(|file| !file.ends_with("index.md")))?;
        Revision::of_file(&summary).ok()?.written?.as_millisecond().try_into().ok()
    }

    fn tool_result(&self, tool: &str, payload: &Value) -> Result<Option<ToolResult>> {
        let text = payload["tool_result"]["text_result_for_llm"].as_str();
        let Some(text) = text.filter(|_| STUBBED.contains(&tool)) else { return Ok(None) };
        // A command's last line has its exit code, and the host's file lacks it.
        let status = ToolResult::status_line(text, "<shellId: ");
        let stubbed = move |stub: String| json!({"resultType": "success", "textResultForLlm": stub + &status});
        Ok(Some(ToolResult::new(ToolResult::whole(super::spill(text), text)?, stubbed)))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let name = format!("--name={}", spec.title);
        let command = [&["copilot", &name], spec.if_planning(&["--plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
