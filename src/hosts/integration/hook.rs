//! What a hook is told and what it answers, whichever host runs it.

use std::path::PathBuf;

use serde_json::Value;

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
    /// The host asks for a summary, and writes its own if the reply has no context.
    SummaryWanted,
    /// The host is about to drop the conversation with no summary. A reply with context proves
    /// that there will be a checkpoint.
    Discarding,
    Compacted,
    /// The user is clearing this session.
    Clearing,
    Ended,
    /// An event that the host is known to have, and that calls for nothing.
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
    pub model: Option<String>,
    pub window: Option<usize>,
    /// What the person typed, at [`HookEvent::Prompted`].
    pub prompt: Option<String>,
    /// What they typed after `/compact`.
    pub instructions: Option<String>,
    /// For the host's own use.
    pub(in crate::hosts) payload: Value,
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

/// A JavaScript host may cut a tool's result inside an emoji, which leaves half a surrogate pair.
pub fn parse_payload(mut input: Vec<u8>) -> Result<Value> {
    mend_surrogates(&mut input);
    serde_json::from_str(&String::from_utf8_lossy(&input))
        .map_err(|cause| bad_payload(&format!("is not JSON: {cause}")))
}

pub fn bad_payload(cause: &str) -> Error {
    Error::input(format!("the hook's input {cause}"))
        .with_hint("`hook` is for the agents that `git chapters install` sets up")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_cut_inside_an_emoji_is_still_read() {
        assert_eq!(parse_payload(br#"{"x":"\ud83d"}"#.to_vec()).unwrap()["x"], "\u{fffd}");
    }
}
