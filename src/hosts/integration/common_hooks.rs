//! The keys and event names of Claude Code's hooks, which several hosts and our plugins took over.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::hook::{HookCall, HookEvent, HookReply, bad_payload};
use crate::error::Result;
use crate::hosts::blocks::count;

/// Events that someone may have pointed at `hook` along with the rest.
const IGNORED: [&str; 8] = [
    "Notification",
    "PermissionRequest",
    "PostCompact",
    "PostToolBatch",
    "PostToolUseFailure",
    "PreToolUse",
    "SubagentStart",
    "SubagentStop",
];

/// `event` says what a name means in this payload, and gives nothing for a name that it lacks.
pub fn parse(
    payload: Value,
    event: impl Fn(&str, &Value) -> Option<HookEvent>,
) -> Result<HookCall> {
    let text = |key: &str| payload[key].as_str().filter(|text| !text.is_empty());
    let name = text("hook_event_name").ok_or_else(|| bad_payload("names no event"))?;
    let unknown = || bad_payload(&format!("names an unknown event, {name:?}"));
    let window = count(&payload["context_window"]["context_window_size"]);
    let log = text("transcript_path").map(PathBuf::from);
    let session = text("session_id").or(log.as_ref().map(|_| ""));
    Ok(HookCall {
        name: name.to_owned(),
        event: event(name, &payload).ok_or_else(unknown)?,
        session: session.ok_or_else(|| bad_payload("names no session"))?.to_owned(),
        log,
        directory: text("cwd").map(PathBuf::from),
        model: text("model").map(str::to_owned),
        window: window.filter(|&size| size > 0),
        prompt: text("prompt").map(str::to_owned),
        instructions: text("custom_instructions").map(str::to_owned),
        payload,
    })
}

pub fn event(name: &str, payload: &Value) -> Option<HookEvent> {
    Some(match (name, payload["source"].as_str().or(payload["reason"].as_str())) {
        // These come with the parent's id, whose checkpoint is not the subagent's.
        ("SessionStart" | "PreCompact", _) if is_from_subagent(payload) => HookEvent::Other,
        ("SessionStart", Some("clear")) => HookEvent::Cleared,
        // Our plugins add the key, and send the event, with which they replace a summary.
        ("SessionStart", _) if payload["checkpoint_given"] == true => HookEvent::Other,
        ("SummaryRequest", _) => HookEvent::SummaryWanted,
        ("SessionStart", Some("compact")) => HookEvent::Compacted,
        ("SessionStart", _) => HookEvent::Started,
        ("UserPromptSubmit", _) => HookEvent::Prompted,
        ("PostToolUse", _) => HookEvent::ToolAnswered,
        ("Stop" | "StopFailure" | "Interrupt", _) => HookEvent::TurnEnded,
        ("PreCompact", _) => HookEvent::Compacting,
        ("SessionEnd", Some("clear")) => HookEvent::Clearing,
        ("SessionEnd", _) => HookEvent::Ended,
        _ => return IGNORED.contains(&name).then_some(HookEvent::Other),
    })
}

pub fn is_from_subagent(payload: &Value) -> bool {
    payload["agent_id"].as_str().is_some_and(|id| !id.is_empty())
}

pub fn reply(call: Option<&HookCall>, reply: &HookReply) -> Map<String, Value> {
    let mut fields = Map::new();
    if !reply.warnings.is_empty() {
        let lines: Vec<_> = reply.warnings.iter().map(|w| format!("git-chapters: {w}")).collect();
        fields.insert("systemMessage".into(), lines.join("\n").into());
    }
    let context = reply.context.as_ref().map(|text| ("additionalContext", json!(text)));
    let result = reply.result.clone().map(|result| ("updatedToolOutput", result));
    if let Some((call, (key, value))) = call.zip(context.or(result)) {
        fields.insert("hookSpecificOutput".into(), json!({"hookEventName": call.name, key: value}));
    }
    fields
}
