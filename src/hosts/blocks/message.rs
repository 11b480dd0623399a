//! The blocks of a message, in the spellings of Anthropic's API and of the libraries built on it.

use serde_json::Value;

use super::{as_words, base64_media, call, items, take, take_text};
use crate::conversation::{Kind, Part};
use crate::hosts::sink::Sink;

/// Texts and images. Anything else is kept as JSON.
pub fn parts(content: Value) -> Vec<Part> {
    items(content).into_iter().map(part).filter(|part| part.as_text() != Some("")).collect()
}

fn part(mut block: Value) -> Part {
    let file = block.get("source").unwrap_or(&block);
    let media_type = ["mimeType", "mediaType", "media_type"].iter().find_map(|k| file[k].as_str());
    if let Some(data) = file["data"].as_str().filter(|_| media_type.is_some()) {
        return base64_media(media_type, data);
    }
    Part::text(take_text(&mut block, "text").unwrap_or_else(|| as_words(block)))
}

/// Gives a model's thoughts, words and calls, and says whether there was a call.
pub fn reply(content: Value, sink: &mut Sink) -> bool {
    let mut has_call = false;
    for mut block in items(content) {
        match block["type"].as_str().unwrap_or("text") {
            "text" | "image" => sink.say(Kind::Assistant, vec![part(block)]),
            "thinking" => sink.say(Kind::Reasoning, parts(take(&mut block, "thinking"))),
            "reasoning" => sink.say(Kind::Reasoning, vec![part(block)]),
            "redacted_thinking" | "redacted-reasoning" => {}
            "tool_use" | "toolCall" | "tool-call" => {
                let mut text = |keys: [&str; 2]| keys.iter().find_map(|k| take_text(&mut block, k));
                let (id, tool) = (text(["id", "toolCallId"]), text(["name", "toolName"]));
                let keys = ["input", "arguments", "args"];
                let input = keys.iter().find_map(|key| block.get_mut(key).map(Value::take));
                sink.entry(call(id, tool.unwrap_or_default(), input.unwrap_or_default()));
                has_call = true;
            }
            kind => sink.keep_raw(&format!("{kind} block"), &block.to_string()),
        }
    }
    has_call
}
