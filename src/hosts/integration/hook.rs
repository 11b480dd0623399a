//! What a host tells a hook, and what the hook answers. All hosts use one layout for both.

use std::path::PathBuf;

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::hosts::records::mend_surrogates;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookEvent {
    Started,
    /// A new session took the place of one that the user cleared.
    Cleared,
    Prompted,
    ToolAnswered,
    TurnEnded,
    Compacting,
    Compacted,
    /// The user is clearing this session.
    Clearing,
    Ended,
    Other,
}

#[derive(Debug)]
pub struct HookCall {
    /// The host's name for the event.
    pub name: String,
    pub event: HookEvent,
    pub session: String,
    pub log: Option<PathBuf>,
    pub directory: Option<PathBuf>,
    pub window: Option<usize>,
    pub payload: Value,
}

impl HookCall {
    pub fn parse(mut input: Vec<u8>) -> Result<Self> {
        let refusal = |cause: String| {
            Error::input(format!("the hook's input {cause}"))
                .with_hint("`hook` is for agents to run; see `git chapters install`")
        };
        mend_surrogates(&mut input);
        let payload: Value = serde_json::from_str(&String::from_utf8_lossy(&input))
            .map_err(|cause| refusal(format!("is not JSON: {cause}")))?;
        let text = |key: &str| payload[key].as_str().filter(|text| !text.is_empty());
        let name = text("hook_event_name").ok_or_else(|| refusal("names no event".into()))?;
        let event = match (name, text("source").or(text("reason"))) {
            // These come with the parent's id, whose checkpoint is not the subagent's.
            ("SessionStart" | "PreCompact", _) if text("agent_id").is_some() => HookEvent::Other,
            ("SessionStart", Some("clear")) => HookEvent::Cleared,
            ("SessionStart", Some("compact")) => HookEvent::Compacted,
            ("SessionStart", _) => HookEvent::Started,
            ("UserPromptSubmit" | "BeforeAgent", _) => HookEvent::Prompted,
            ("PostToolUse", _) => HookEvent::ToolAnswered,
            ("Stop" | "StopFailure" | "Interrupt" | "AfterAgent", _) => HookEvent::TurnEnded,
            ("PreCompact", _) => HookEvent::Compacting,
            ("SessionEnd", Some("clear")) => HookEvent::Clearing,
            ("SessionEnd", _) => HookEvent::Ended,
            _ => HookEvent::Other,
        };
        let window = payload["context_window"]["context_window_size"].as_u64();
        Ok(Self {
            name: name.to_owned(),
            event,
            session: text("session_id").unwrap_or_default().to_owned(),
            log: text("transcript_path").map(PathBuf::from),
            directory: text("cwd").map(PathBuf::from),
            window: window.and_then(|size| size.try_into().ok()).filter(|&size| size > 0),
            payload,
        })
    }
}

#[derive(Debug, Default)]
pub struct HookReply {
    /// For the model.
    pub context: Option<String>,
    /// What takes the place of a tool result.
    pub result: Option<Value>,
    /// For the person.
    pub warnings: Vec<String>,
}

impl HookReply {
    pub fn to_json(&self, event: &str) -> Value {
        let mut reply = Map::new();
        if !self.warnings.is_empty() {
            let lines: Vec<_> =
                self.warnings.iter().map(|w| format!("git-chapters: {w}")).collect();
            reply.insert("systemMessage".into(), lines.join("\n").into());
        }
        let context = self.context.as_ref().map(|text| ("additionalContext", json!(text)));
        let result = self.result.clone().map(|result| ("updatedToolOutput", result));
        if let Some((key, value)) = context.or(result) {
            reply.insert("hookSpecificOutput".into(), json!({"hookEventName": event, key: value}));
        }
        reply.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_cut_inside_an_emoji_is_still_read() {
        let input = br#"{"hook_event_name":"PostToolUse","transcript_path":"","x":"\ud83d"}"#;
        let call = HookCall::parse(input.to_vec()).unwrap();
        assert_eq!((call.event, call.log), (HookEvent::ToolAnswered, None));
        assert_eq!(call.payload["x"], "\u{fffd}");
    }
}
