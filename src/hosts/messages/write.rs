//! Entries as chat messages, in Anthropic's blocks. Reading them back gives the same entries.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::MARKED;
use crate::conversation::{Content, Entry, Kind, Part, Slot};
use crate::hosts::blocks;

pub fn messages(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Value> {
    let mut entries = entries.peekable();
    std::iter::from_fn(move || {
        let mut group = vec![entries.next()?];
        while let Some(next) = entries.next_if(|next| joins(&group[group.len() - 1], next)) {
            group.push(next);
        }
        Some(message(&group))
    })
}

/// A reply is its thoughts, then its words, then its calls. Any other entry is a message alone.
fn joins(last: &Entry, next: &Entry) -> bool {
    let in_order = matches!(
        (last.kind, next.kind),
        (Kind::Reasoning, Kind::Reasoning | Kind::Assistant)
            | (Kind::Reasoning | Kind::Assistant | Kind::Call, Kind::Call)
    );
    in_order && last.rewound == next.rewound
}

fn is_block(entry: &Entry) -> bool {
    matches!(entry.kind, Kind::Reasoning | Kind::Call | Kind::Result)
}

fn message(group: &[Entry]) -> Value {
    let speaker = group.iter().find(|entry| !is_block(entry));
    let lead = speaker.unwrap_or(&group[0]);
    let mut message = match (MARKED.iter().find(|(kind, ..)| *kind == lead.kind), lead.kind) {
        (Some((_, role, kind)), _) => json!({"role": role, "kind": kind}),
        (_, Kind::Human | Kind::Result) => json!({"role": "user"}),
        _ => json!({"role": "assistant"}),
    };
    if let Some(speaker) = speaker {
        describe(speaker, &mut message);
    }
    if let Some(time) = lead.time {
        message["timestamp"] = json!(time);
    }
    let blank =
        |entry: &Entry| !matches!(entry.kind, Kind::Call | Kind::Result) && blocks::is_blank(entry);
    flag(&mut message, "blank", group.iter().any(blank));
    flag(&mut message, "rewound", lead.rewound);
    message["content"] = match group {
        [only] if !is_block(only) => content(&only.parts),
        _ => group.iter().flat_map(|entry| entry_blocks(entry, lead)).collect(),
    };
    message
}

fn describe(entry: &Entry, object: &mut Value) {
    if let Some(label) = &entry.label {
        object["name"] = json!(label);
    }
    if let Some(call) = &entry.call {
        object[if entry.kind == Kind::Call { "id" } else { "tool_use_id" }] = json!(call);
    }
    flag(object, "is_error", entry.error);
    flag(object, "cut_by_host", entry.cut_by_host);
}

fn flag(object: &mut Value, name: &str, set: bool) {
    if set {
        object[name] = true.into();
    }
}

fn entry_blocks(entry: &Entry, lead: &Entry) -> Vec<Value> {
    let mut blocks = match entry.kind {
        Kind::Call => vec![json!({"type": "tool_use", "input": entry.input()})],
        Kind::Result => {
            let content = if entry.parts.is_empty() { json!("") } else { content(&entry.parts) };
            vec![json!({"type": "tool_result", "content": content, "is_error": false})]
        }
        Kind::Reasoning => entry.parts.iter().enumerate().map(thinking).collect(),
        _ => return blocks_of(&entry.parts),
    };
    if let Some(first) = blocks.first_mut() {
        describe(entry, first);
        if entry.time.is_some() && entry.time != lead.time {
            first["timestamp"] = json!(entry.time);
        }
    }
    blocks
}

fn thinking((index, part): (usize, &Part)) -> Value {
    let Some(text) = part.as_text() else { return block(part) };
    let mut block = json!({"type": "thinking", "thinking": text});
    flag(&mut block, "continues", index > 0);
    block
}

fn content(parts: &[Part]) -> Value {
    match parts {
        [Part { slot: Slot::Text, content: Content::Text(text) }] if !text.is_empty() => {
            json!(text)
        }
        [Part { content: Content::LeftOut(bytes), .. }] => json!(left_out(*bytes)),
        _ => blocks_of(parts).into(),
    }
}

/// Sources belong to the block before them.
fn blocks_of(parts: &[Part]) -> Vec<Value> {
    let mut blocks: Vec<Value> = Vec::new();
    for part in parts {
        let sources = part.as_text().filter(|_| part.slot == Slot::Citations);
        let cited = blocks.last_mut().filter(|last| last.get("citations").is_none());
        match (sources.and_then(|sources| serde_json::from_str(sources).ok()), cited) {
            (Some(sources), Some(cited)) => cited["citations"] = sources,
            _ => blocks.push(block(part)),
        }
    }
    blocks
}

fn block(part: &Part) -> Value {
    let text = |text: &str| json!({"type": "text", "text": text});
    let mut block = match (&part.slot, &part.content) {
        (Slot::Media(media_type), Content::Text(text)) => file(media_type, text.as_bytes()),
        (Slot::Media(media_type), Content::Bytes(bytes)) => file(media_type, bytes),
        (_, Content::Bytes(bytes)) => file(blocks::UNKNOWN_MEDIA, bytes),
        (_, Content::Text(words)) => text(words),
        (_, Content::LeftOut(bytes)) => text(&left_out(*bytes)),
        (_, Content::Cited(cited)) => {
            json!({"type": "text", "text": cited.head, "whole_text_in": cited.paths})
        }
    };
    flag(&mut block, "original", part.slot == Slot::Original);
    block
}

fn file(media_type: &str, bytes: &[u8]) -> Value {
    json!({
        "type": if media_type.starts_with("image/") { "image" } else { "document" },
        "source": {"type": "base64", "media_type": media_type, "data": STANDARD.encode(bytes)},
    })
}

fn left_out(bytes: usize) -> String {
    format!("[{bytes} bytes from the host, not archived]")
}
