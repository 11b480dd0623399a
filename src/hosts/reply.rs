//! A model's reply, in the spellings of Anthropic's API and of the libraries built on it.

use serde_json::Value;

use super::blocks::{call, items, part, parts, take, take_text};
use super::sink::Sink;
use crate::conversation::Kind;

/// Gives a model's thoughts, words and calls, and says whether there was a call.
pub fn read(content: Value, sink: &mut Sink) -> bool {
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
