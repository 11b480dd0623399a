//! A message's parts as entries.

use jiff::Timestamp;
use serde_json::Value;

use super::spills;
use crate::conversation::{Entry, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::sink::Sink;
use crate::hosts::time;

const BOOKKEEPING: &[&str] =
    &["agent", "compaction", "patch", "retry", "snapshot", "step-finish", "step-start"];

/// A call and its result share one part, which the host fills in later. Entries are given in the
/// order in which they happened, so that a message read while its tools run stays a prefix.
pub fn entries(speaker: Kind, info: &Value, parts: Vec<Value>, sink: &mut Sink) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    let mut now = time::parse(&info["time"]["created"]);
    for mut part in parts {
        let times = if part["type"] == "tool" { &part["state"]["time"] } else { &part["time"] };
        now = now.max(time::parse(&times["start"]));
        let kind = part["type"].as_str().unwrap_or("damaged").to_owned();
        let is_synthetic = part["synthetic"] == true;
        let mut text = |key| take_text(&mut part, key);
        let entry = match (kind.as_str(), speaker) {
            ("tool", _) => {
                entries.extend(tool(part, now, sink));
                continue;
            }
            (kind, _) if BOOKKEEPING.contains(&kind) => continue,
            ("reasoning", Kind::Summary) => {
                text("text").map(|it| Entry::injected("summary reasoning", it))
            }
            ("reasoning", _) => text("text").map(|it| Entry::of_text(Kind::Reasoning, it)),
            ("text", _) if is_synthetic => text("text").map(|it| Entry::injected("synthetic", it)),
            ("text", _) => text("text").map(|it| Entry::of_text(speaker, it)),
            ("subtask", _) => text("prompt").map(|it| Entry::of_text(speaker, it)),
            ("file", _) => file(&part).map(|file| Entry::new(speaker, vec![file])),
            _ => None,
        };
        let Some(entry) = entry else {
            sink.keep_raw(&format!("{kind} part"), &blocks::as_words(part));
            continue;
        };
        if let Some(fields) = part.as_object_mut() {
            let known = ["url", "filename", "source", "metadata", "description", "command"];
            fields.retain(|name, _| !known.contains(&name.as_str()));
            sink.fields_beyond(&["mime", "type", "agent", "model"], fields);
        }
        let prompt = entries.iter_mut().find(|earlier| earlier.kind == Kind::Human);
        match prompt.filter(|_| entry.kind == Kind::Human) {
            _ if blocks::is_blank(&entry) => {}
            Some(prompt) => prompt.parts.extend(entry.parts),
            None => entries.push(entry.at(now)),
        }
    }
    entries.sort_by_key(|entry| entry.time);
    entries
}

fn file(part: &Value) -> Option<Part> {
    part["url"].as_str().map(blocks::url_media)
}

fn tool(mut part: Value, start: Option<Timestamp>, sink: &mut Sink) -> Vec<Entry> {
    let mut state = take(&mut part, "state");
    let (id, name) =
        (take_text(&mut part, "callID"), take_text(&mut part, "tool").unwrap_or_default());
    // The model is still writing the arguments.
    if state["status"] == "pending" {
        return Vec::new();
    }
    let child = state["metadata"]["sessionId"].as_str().filter(|_| name == "task");
    let child = child.map(|id| Entry::subagent(id).at(start));
    let mut entries = vec![blocks::call(id.clone(), name, take(&mut state, "input")).at(start)];
    entries.extend(child);
    if state["status"] == "running" {
        return entries;
    }
    let error = state["status"] == "error";
    let mut texts = vec![take(&mut state, "output"), take(&mut state, "error")];
    let metadata = &mut take(&mut state, "metadata");
    // What an interrupted command had printed is kept only here.
    texts.extend(error.then(|| take(metadata, "output")));
    let texts = texts.into_iter().filter(|text| !text.is_null() && *text != "");
    let mut result =
        Entry::tool_result(id, texts.map(blocks::as_words).map(Part::text).collect(), error);
    result.parts.extend(items(take(&mut state, "attachments")).iter().filter_map(file));
    if let Some(logged) = metadata["outputPath"].as_str() {
        sink.add_original(&mut result, spills::find(sink.log, logged.as_ref()));
    }
    entries.push(result.at(start.max(time::parse(&state["time"]["end"]))));
    entries
}

/// How a reply ends its turn, if it does.
pub fn outcome(info: &Value, calls: bool) -> Option<Outcome> {
    let error = &info["error"];
    match (error["name"].as_str().or(error["type"].as_str()), info["finish"].as_str()) {
        (Some("MessageAbortedError" | "aborted"), _) => Some(Outcome::Interrupted),
        (Some(name), _) => {
            let why = error["data"]["message"].as_str().or(error["message"].as_str());
            Some(Outcome::Failed(why.unwrap_or(name).to_owned()))
        }
        (_, Some("tool-calls" | "unknown")) => None,
        (_, Some("stop")) => (!calls).then_some(Outcome::Completed),
        (_, Some(reason)) => Some(Outcome::Failed(format!("the reply was ended early ({reason})"))),
        // Older versions log no reason.
        (_, None) => (!calls && !info["time"]["completed"].is_null()).then_some(Outcome::Completed),
    }
}
