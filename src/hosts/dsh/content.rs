//! One message as entries.

use serde_json::Value;

use super::record::{Block, Message, Origin};
use super::side_files;
use crate::conversation::{Entry, Kind, Part};
use crate::hosts::blocks::{self, required};
use crate::hosts::sink::Sink;

pub fn user(message: Message, replaces: bool, sink: &mut Sink) -> serde_json::Result<()> {
    let (kind, label) = speaker(message.source, replaces);
    if let Some(entry) = entry(kind, required(message.content)?.0, sink) {
        sink.entry(Entry { label, ..entry });
    }
    Ok(())
}

pub fn reply(message: Message, sink: &mut Sink) -> serde_json::Result<Vec<Entry>> {
    let entry = |block: Block| match (block.r#type.as_str(), &block.name) {
        ("tool-call", Some(name)) => Some(blocks::call(block.id, name.clone(), block.arguments)),
        ("reasoning", _) => {
            entry(Kind::Reasoning, vec![block.text.unwrap_or_default().into()], sink)
        }
        _ => entry(Kind::Assistant, vec![block], sink),
    };
    Ok(required(message.content)?.0.into_iter().filter_map(entry).collect())
}

pub fn result(message: Message, sink: &mut Sink) -> serde_json::Result<Entry> {
    let blocks = required(message.content)?.0;
    let wrapper = blocks.iter().find(|block| block.r#type == "tool-result");
    let call = message.tool_call_id.or_else(|| wrapper?.tool_call_id.clone());
    let error = message.is_error || wrapper.is_some_and(|block| block.is_error);
    let mut result = Entry::tool_result(call, parts(blocks, sink), error);
    side_files::restore_spills(&mut result, sink.events);
    Ok(result)
}

/// An entry whose attached file is missing still counts, since the file may come back.
fn entry(kind: Kind, blocks: Vec<Block>, sink: &mut Sink) -> Option<Entry> {
    let attaches = blocks.iter().any(|block| block.attachment.is_some());
    Some(Entry::new(kind, parts(blocks, sink))).filter(|entry| attaches || !blocks::is_blank(entry))
}

fn parts(blocks: Vec<Block>, sink: &mut Sink) -> Vec<Part> {
    let mut found = Vec::new();
    for block in blocks {
        sink.fields_beyond(&[], &block.unknown);
        match (block.text, block.attachment) {
            (Some(text), _) if text.is_empty() => {}
            (Some(text), _) => found.push(Part::text(text)),
            (_, Some(file)) => found.extend(side_files::attachment(sink.log, file, sink.events)),
            _ if block.r#type == "tool-result" => found.extend(parts(block.content.0, sink)),
            _ => sink.is_understood = false,
        }
    }
    found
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
        "compact-checkpoint" => (Kind::Summary, None),
        _ => (Kind::Injected, Some(kind)),
    }
}

/// A slash command whose words the log holds nowhere else, such as the objective of `/goal`.
pub fn typed_command(data: &Value) -> Option<Part> {
    let (name, words) = (data["name"].as_str()?, data["args"].as_str()?);
    // The host repeats the words of `/plan` as a prompt, and `/permission` only changes a setting.
    if words.trim().is_empty() || matches!(name, "plan" | "permission") {
        return None;
    }
    let gap = if words.starts_with(char::is_whitespace) { "" } else { " " };
    Some(Part::text(format!("/{name}{gap}{words}")))
}
