//! One message as entries.

use std::path::Path;

use serde::de::Error as _;
use serde_json::Value;

use super::record::{Block, Message, Origin};
use super::side_files;
use crate::conversation::{Entry, Event, Kind, Part};
use crate::hosts::blocks::{self, Blocks};

pub struct Content<'a> {
    log: &'a Path,
    events: &'a mut Vec<Event>,
    /// The type of a block that was not understood.
    surprise: Option<String>,
}

impl<'a> Content<'a> {
    pub fn new(log: &'a Path, events: &'a mut Vec<Event>) -> Self {
        Self { log, events, surprise: None }
    }

    pub fn user(mut self, message: Message, replaces: bool) -> serde_json::Result<()> {
        let (kind, label) = speaker(message.source, replaces);
        let blocks = required(message.content)?;
        let attaches = blocks.iter().any(|block| block.attachment.is_some());
        let entry = Entry { label, ..Entry::new(kind, self.parts(blocks)) };
        if attaches || !blocks::is_blank(&entry) {
            self.events.push(entry.into());
        }
        self.finish()
    }

    pub fn assistant(mut self, message: Message) -> serde_json::Result<()> {
        for block in required(message.content)? {
            let attaches = block.attachment.is_some();
            let entry = match (block.r#type.as_str(), block.name.is_some()) {
                ("tool-call", true) => {
                    blocks::call(block.id, block.name.unwrap_or_default(), block.arguments)
                }
                ("reasoning", _) => Entry::of_text(Kind::Reasoning, block.text.unwrap_or_default()),
                _ => Entry::new(Kind::Assistant, self.parts(vec![block])),
            };
            if attaches || entry.kind == Kind::Call || !blocks::is_blank(&entry) {
                self.events.push(entry.into());
            }
        }
        self.finish()
    }

    pub fn result(mut self, message: Message) -> serde_json::Result<()> {
        let blocks = required(message.content)?;
        let wrapper = blocks.iter().find(|block| block.r#type == "tool-result");
        let call = message.tool_call_id.or_else(|| wrapper?.tool_call_id.clone());
        let error = message.is_error || wrapper.is_some_and(|block| block.is_error);
        let mut result = Entry::tool_result(call, self.parts(blocks), error);
        side_files::restore_spills(&mut result, self.events);
        self.events.push(result.into());
        self.finish()
    }

    fn parts(&mut self, blocks: Vec<Block>) -> Vec<Part> {
        let mut parts = Vec::new();
        for block in blocks {
            match (block.text, block.attachment) {
                (Some(text), _) if text.is_empty() => {}
                (Some(text), _) => parts.push(Part::text(text)),
                (_, Some(file)) => {
                    parts.extend(side_files::attachment(self.log, file, self.events))
                }
                _ if block.r#type == "tool-result" => parts.extend(self.parts(block.content.0)),
                _ => self.surprise = Some(block.r#type),
            }
        }
        parts
    }

    fn finish(self) -> serde_json::Result<()> {
        self.surprise.map_or(Ok(()), |sort| Err(serde_json::Error::custom(sort)))
    }
}

fn required(content: Option<Blocks<Block>>) -> serde_json::Result<Vec<Block>> {
    content.map(|blocks| blocks.0).ok_or_else(|| serde_json::Error::missing_field("content"))
}

/// Who is behind a message in the user's role. The set of sources is open.
fn speaker(source: Origin, replaces: bool) -> (Kind, Option<String>) {
    let kind = match (source.kind, source.plugin.as_deref()) {
        (None, _) if replaces => "compact-checkpoint".to_owned(),
        (None, _) => "user".to_owned(),
        (Some(kind), _) if kind != "plugin" => kind,
        // Before v4 these two are plugins like any other.
        (_, Some("compact")) => "compact-checkpoint".to_owned(),
        (_, Some("@deepseek-ai/dsh-system-prompt")) => "runtime-context".to_owned(),
        (_, plugin) => format!("plugin:{}", plugin.unwrap_or_default()),
    };
    match kind.as_str() {
        "user" | "user-question-reply" => (Kind::Human, None),
        "subagent-settled" | "subagent-report" | "agent-message" | "coordinator"
        | "team-message" => (Kind::Report, source.sender_session_id.or(Some(kind))),
        _ => (Kind::Injected, Some(kind)),
    }
}

/// A slash command whose words the log holds nowhere else, such as the objective of `/goal`.
pub fn typed_command(data: &Value) -> Option<Entry> {
    let (name, words) = (data["name"].as_str()?, data["args"].as_str()?);
    // The host repeats the words of `/plan` as a prompt, and `/permission` only changes a setting.
    if words.trim().is_empty() || matches!(name, "plan" | "permission") {
        return None;
    }
    let gap = if words.starts_with(char::is_whitespace) { "" } else { " " };
    Some(Entry::of_text(Kind::Human, format!("/{name}{gap}{words}")))
}
