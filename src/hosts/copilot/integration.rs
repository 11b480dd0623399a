//! Living inside Copilot CLI, whose hooks speak as Claude Code's do if their names are capitalised.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{Copilot, SESSIONS};
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::{
    Change, Child, ChildSpec, Compaction, Edit, HANDOFF_COMMANDS, HookCall, HookReply,
    InstallTarget, Integration, LogTail, ToolResult, common_hooks,
};
use crate::hosts::{Revision, files, time};

const HOOKS: &str = include_str!("../../../hooks/copilot/hooks.json");

/// Its own tools whose results may be stubbed, by the names that hooks are told.
const STUBBED: [&str; 4] = ["Bash", "Glob", "Grep", "WebFetch"];

impl Integration for Copilot {
    fn program(&self) -> &'static str {
        "copilot"
    }

    fn home(&self, environment: &Environment) -> Option<PathBuf> {
        super::home(environment)
    }

    fn edits(&self, target: &InstallTarget) -> Result<Vec<Edit>> {
        let server = Change::JsonServer(vec!["mcpServers".into()], target.mcp_server());
        let mut edits = vec![
            target.edit(".github/hooks/chapters.json", [target.hooks(HOOKS)]),
            target.edit(".github/mcp.json", [server]),
        ];
        edits.extend(HANDOFF_COMMANDS.iter().map(|command| {
            let fields = format!("name: {}\ndisable-model-invocation: true\n", command.name);
            target.edit(
                &format!(".github/skills/{}/SKILL.md", command.name),
                [command.markdown(&fields)],
            )
        }));
        Ok(edits)
    }

    fn advice(&self) -> &'static [&'static str] {
        &[
            "Copilot CLI asks once whether you trust this folder. Until you do, it skips the hooks.",
            "Restart it, then hand over with /chapters-continue or /chapters-fork.",
        ]
    }

    fn hook_reply(&self, _call: Option<&HookCall>, reply: &HookReply) -> Map<String, Value> {
        let mut fields = common_hooks::reply(None, reply);
        fields.extend(reply.context.clone().map(|text| ("additionalContext".into(), text.into())));
        fields.extend(reply.result.clone().map(|result| ("modifiedResult".into(), result)));
        fields
    }

    /// No hook can keep it from writing its summary.
    fn compaction(&self, _asked: Option<Compaction>) -> Compaction {
        Compaction::Follow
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

    /// Its hooks cannot tell a cleared session from any other new one.
    fn clears(&self) -> bool {
        false
    }

    fn tool_result(&self, HookCall { payload, .. }: &HookCall) -> Result<Option<ToolResult>> {
        let tool = payload["tool_name"].as_str().unwrap_or_default();
        let may_be_stubbed = STUBBED.contains(&tool)
            && !ToolResult::is_from_archive(tool, payload["tool_input"]["command"].as_str());
        let text =
            payload["tool_result"]["text_result_for_llm"].as_str().filter(|_| may_be_stubbed);
        let Some(text) = text else { return Ok(None) };
        let whole = super::spill(text).map_or_else(|| Ok(text.into()), ToolResult::spilled)?;
        // A command's last line has its exit code, and the host's file lacks it.
        let status = text.lines().next_back().filter(|line| line.starts_with("<shellId: "));
        let status = status.map(|line| format!("\n{line}")).unwrap_or_default();
        let stubbed = move |stub: String| json!({"resultType": "success", "textResultForLlm": stub + &status});
        Ok(Some(ToolResult { whole, stubbed: Box::new(stubbed) }))
    }

    fn child(&self, _environment: &Environment, spec: &ChildSpec) -> Result<Child> {
        let name = format!("--name={}", spec.title);
        let command = [&["copilot", &name], spec.if_planning(&["--plan"])].concat();
        Ok(spec.started_by(&[&command[..], &["-i"]].concat(), &command))
    }
}
