//! One chat message as entries, in either API's words.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::MARKED;
use crate::conversation::{Content, Entry, Event, Kind, Part, Slot};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::sink::Sink;
use crate::hosts::time;

pub fn written_time(message: &Value) -> Option<&Value> {
    let mut times = ["timestamp", "created_at", "create_time"].iter().map(|key| &message[key]);
    times.find(|time| !time.is_null() && *time != "")
}

pub fn time_of(message: &Value) -> Option<Timestamp> {
    time::parse(written_time(message)?)
}

/// OpenAI's Responses API lists calls, results and reasoning beside the messages, with no role.
pub fn bare_item(mut item: Value) -> Option<Value> {
    let id = take(&mut item, "call_id");
    let mut message = match take_text(&mut item, "type")?.as_str() {
        "function_call" | "custom_tool_call" => {
            json!({"role": "assistant", "tool_calls": [{"id": id, "function": item}]})
        }
        "function_call_output" | "custom_tool_call_output" => {
            json!({"role": "tool", "tool_call_id": id, "content": item["output"]})
        }
        "reasoning" => {
            json!({"role": "assistant", "reasoning": [item["summary"], item["content"]]})
        }
        _ => return None,
    };
    message["timestamp"] = written_time(&item).cloned().unwrap_or_default();
    Some(message)
}

/// A reply that was spoken: its transcript and its sound.
pub fn audio(message: &mut Value) -> Option<Entry> {
    let time = time_of(message);
    let audio = message.get_mut("audio")?;
    let sound = take_text(audio, "data").map(|data| blocks::base64_media(None, &data));
    let parts = take_text(audio, "transcript").map(Part::text).into_iter().chain(sound);
    Some(Entry::new(Kind::Assistant, parts.collect()).at(time))
        .filter(|reply| !blocks::is_blank(reply))
}

/// Keeps the fields that still hold text once the known ones have been taken.
fn keep_rest(rest: &Value, sink: &mut Sink) {
    const KNOWN: [&str; 26] = [
        "audio",
        "cache_control",
        "call_id",
        "caller",
        "channel",
        "create_time",
        "created_at",
        "detail",
        "encrypted_content",
        "file",
        "file_data",
        "filename",
        "finish_reason",
        "id",
        "image_url",
        "input_audio",
        "kind",
        "object",
        "phase",
        "signature",
        "source",
        "status",
        "stop_reason",
        "timestamp",
        "type",
        "usage",
    ];
    let fields = rest.as_object().into_iter().flatten();
    for (name, value) in fields.filter(|(name, _)| !KNOWN.contains(&name.as_str())) {
        if blocks::holds(value, |text| !text.is_empty()) {
            sink.keep_raw(&format!("field {name}"), &blocks::as_words(value.clone()));
        }
    }
}

pub fn entries(mut message: Value, sink: &mut Sink) -> Vec<Entry> {
    let mut speaker = speaker(&mut message, sink);
    let mut entries = Vec::new();
    let thoughts =
        ["reasoning_content", "reasoning", "thinking"].map(|key| take(&mut message, key));
    if let Some(thought) = thoughts.into_iter().find(|thought| !thought.is_null() && *thought != "")
    {
        let blocks = items(thought).into_iter().flat_map(items);
        entries.push(beside(&speaker, Entry::new(Kind::Reasoning, parts(blocks))));
    }
    let mut blocks = items(take(&mut message, "content"));
    blocks.extend(take_text(&mut message, "refusal").map(Value::from));
    if speaker.kind == Kind::Result {
        speaker.parts = parts(blocks);
        keep_rest(&message, sink);
        return vec![speaker];
    }
    for block in blocks {
        add_block(block, &speaker, &mut entries, sink);
    }
    if let Some(said) =
        entries.iter_mut().rfind(|entry| entry.kind == speaker.kind && !blocks::is_blank(entry))
    {
        said.parts.extend(sources(&mut message));
    }
    let calls = ["tool_calls", "function_call"].map(|key| items(take(&mut message, key)));
    entries.extend(calls.into_iter().flatten().map(|call| beside(&speaker, function_call(call))));
    keep_rest(&message, sink);
    if message["blank"] != true {
        entries.retain(|entry| {
            matches!(entry.kind, Kind::Call | Kind::Result) || !blocks::is_blank(entry)
        });
    } else if entries.is_empty() {
        entries.push(speaker);
    }
    entries
}

/// An entry with no parts yet, that holds what the message says about itself.
fn speaker(message: &mut Value, sink: &mut Sink) -> Entry {
    let role = take_text(message, "role").unwrap_or_default();
    let marked = MARKED.iter().find(|(_, own, kind)| role == *own && message["kind"] == *kind);
    let (kind, label) = match (marked, role.trim().to_lowercase().as_str()) {
        (Some((kind, ..)), _) => (*kind, None),
        (_, "user" | "human") => (Kind::Human, None),
        (_, "assistant" | "ai" | "model" | "bot") => (Kind::Assistant, None),
        (_, role @ ("system" | "developer")) => (Kind::Injected, Some(role.to_owned())),
        (_, "tool" | "function") => (Kind::Result, None),
        _ => {
            sink.events
                .push(Event::Warning(format!("the role {role:?} is taken as a speaker's name")));
            (Kind::Human, Some(role))
        }
    };
    let entry = Entry { label, time: time_of(message), ..Entry::new(kind, Vec::new()) };
    described(Entry { rewound: message["rewound"] == true, ..entry }, message)
}

/// Adds what a message or a block may say about the entry that it gives.
fn described(entry: Entry, about: &mut Value) -> Entry {
    let call = ["tool_use_id", "tool_call_id"].iter().find_map(|key| take_text(about, key));
    Entry {
        label: take_text(about, "name").filter(|name| !name.is_empty()).or(entry.label),
        call: call.or(entry.call),
        time: time_of(about).or(entry.time),
        error: about["is_error"] == true,
        cut_by_host: about["cut_by_host"] == true,
        ..entry
    }
}

fn beside(speaker: &Entry, entry: Entry) -> Entry {
    Entry { time: speaker.time, rewound: speaker.rewound, ..entry }
}

fn add_block(mut block: Value, speaker: &Entry, entries: &mut Vec<Entry>, sink: &mut Sink) {
    let kind = block["type"].as_str().unwrap_or_default().to_owned();
    let entry = match kind.as_str() {
        "redacted_thinking" => return,
        "thinking" | "reasoning" => {
            let text = ["thinking", "text"].iter().find_map(|key| take_text(&mut block, key));
            let Some(text) = text else { return keep(&block, sink) };
            match entries.last_mut().filter(|_| block["continues"] == true) {
                Some(thought) => return thought.parts.push(Part::text(text)),
                None => Entry::of_text(Kind::Reasoning, text),
            }
        }
        _ if kind.ends_with("tool_use") => {
            let input = block.get_mut("input").map_or(json!({}), Value::take);
            Entry::tool_call(take_text(&mut block, "id"), "", input)
        }
        _ if kind.ends_with("tool_result") => {
            Entry::tool_result(None, parts(items(take(&mut block, "content"))), false)
        }
        _ => {
            let Some(part) = part(&mut block) else { return keep(&block, sink) };
            let parts = [part].into_iter().chain(sources(&mut block));
            match entries.last_mut().filter(|last| last.kind == speaker.kind) {
                Some(last) => last.parts.extend(parts),
                None => entries.push(Entry { parts: parts.collect(), ..speaker.clone() }),
            }
            return keep_rest(&block, sink);
        }
    };
    entries.push(described(beside(speaker, entry), &mut block));
    keep_rest(&block, sink);
}

fn sources(cited: &mut Value) -> Vec<Part> {
    ["citations", "annotations"]
        .iter()
        .filter_map(|key| Part::citations(take(cited, key)))
        .collect()
}

fn keep(block: &Value, sink: &mut Sink) {
    let kind = format!("{} block", block["type"].as_str().unwrap_or("untyped"));
    sink.keep_raw(&kind, &block.to_string());
}

fn function_call(mut call: Value) -> Entry {
    let id = take_text(&mut call, "id");
    let inner = ["function", "custom"].iter().find_map(|key| call.get_mut(key).map(Value::take));
    let mut function = inner.unwrap_or(call);
    let name = take_text(&mut function, "name").unwrap_or_default();
    let keys = ["arguments", "input", "args"];
    let arguments = keys.iter().find_map(|key| function.get_mut(key).map(Value::take));
    // With none of the usual keys, whatever else the call says stands for its arguments.
    if let Some(fields) = function.as_object_mut() {
        fields.retain(|_, value| *value != "");
    }
    blocks::call(id, name, arguments.unwrap_or(function))
}

/// The parts of a result or a thought, where a block that is not understood is kept as JSON.
fn parts(blocks: impl IntoIterator<Item = Value>) -> Vec<Part> {
    let blocks = blocks.into_iter().filter(|block| *block != "");
    blocks
        .map(|mut block| part(&mut block).unwrap_or_else(|| Part::text(block.to_string())))
        .collect()
}

fn part(block: &mut Value) -> Option<Part> {
    if !block.is_object() {
        return Some(Part::text(blocks::as_words(block.take())));
    }
    let kind = block["type"].as_str().unwrap_or_default();
    let part = match kind {
        "refusal" => Part::text(take_text(block, "refusal")?),
        "image" | "document" => blocks::source(&block["source"])?,
        "image_url" | "input_image" => {
            let image = &block["image_url"];
            blocks::url_media(image.as_str().or(image["url"].as_str())?)
        }
        "file" | "input_file" => {
            blocks::url_media(block["file_data"].as_str().or(block["file"]["file_data"].as_str())?)
        }
        "input_audio" => {
            let media_type = format!("audio/{}", block[kind]["format"].as_str()?);
            blocks::base64_media(Some(&media_type), block[kind]["data"].as_str()?)
        }
        _ if kind.ends_with("text") => Part::text(take_text(block, "text")?),
        _ if block.as_object()?.len() == 1 => Part::text(take_text(block, "text")?),
        _ => return None,
    };
    Some(match (block["original"] == true, part.content) {
        (true, Content::Bytes(bytes)) => Part::original(bytes),
        (true, content) => Part { slot: Slot::Original, content },
        (false, content) => Part { content, ..part },
    })
}
