//! The messages of opencode 2, each of which has a type and holds its own content.

use jiff::Timestamp;
use serde_json::Value;

use super::{parts, spills};
use crate::conversation::{Entry, Event, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::sink::Sink;
use crate::hosts::time;

pub fn read(mut message: Value, sink: &mut Sink) {
    sink.record_type = take_text(&mut message, "type").unwrap_or_default();
    sink.time = time::parse(&message["time"]["created"]);
    let text = take_text(&mut message, "text").unwrap_or_default();
    let about = take(&mut message, "metadata");
    match (sink.record_type.clone().as_str(), about["source"].as_str()) {
        ("user", _) => prompt(text, &mut message, sink),
        ("assistant", _) => reply(&mut message, sink),
        ("synthetic", Some("subagent")) => {
            let label = about["childID"].as_str().map(str::to_owned);
            sink.entry(Entry { label, ..Entry::of_text(Kind::Report, text) });
        }
        // A job in the background has ended.
        ("synthetic", Some("shell")) if text.starts_with("<shell ") => {
            sink.entry(Entry::tool_result(None, vec![Part::text(text)], false));
        }
        (kind @ ("synthetic" | "system" | "skill"), _) => sink.inject(kind, text),
        ("shell", _) if about["background"] == true => return,
        ("shell", _) => return command(message, sink),
        ("compaction", _) if message["status"] == "running" => return,
        ("compaction", _) => {
            sink.say(Kind::Summary, blocks::parts(take(&mut message, "summary")));
            return sink.inject("compaction", message["error"]["message"].as_str().unwrap_or(""));
        }
        ("idle", _) => {
            return sink.end_turn(match message["outcome"].as_str() {
                Some("succeeded") => Outcome::Completed,
                _ => parts::outcome(&message, false).unwrap_or(Outcome::Interrupted),
            });
        }
        ("location-switched", _) => {
            let folder = message["location"]["directory"].as_str();
            return sink.events.extend(folder.map(|folder| Event::Moved(folder.into())));
        }
        ("agent-switched", _) => return sink.planning(message["agent"] == "plan"),
        ("model-switched", _) => return,
        _ => return sink.is_understood = false,
    }
    if let Value::Object(mut rest) = message {
        let known = ["description", "error", "name", "retry", "snapshot"];
        rest.retain(|name, _| !known.contains(&name.as_str()));
        let flags = ["agent", "finish", "model", "providerState", "rawFinish", "skill"];
        sink.fields_beyond(&flags, &rest);
    }
}

fn prompt(mut text: String, message: &mut Value, sink: &mut Sink) {
    const PREAMBLE: &str = "You are a subagent spawned by another session.\n";
    if sink.is_from_parent && text.starts_with(PREAMBLE) {
        sink.inject("subagent", String::from_iter(text.drain(..PREAMBLE.len())));
    }
    let files = sink.parts(items(take(message, "files")), part);
    sink.say(Kind::Human, [Part::text(text)].into_iter().chain(files).collect());
    for mut skill in items(take(message, "skills")) {
        sink.inject("skill", take_text(&mut skill, "text").unwrap_or_default());
    }
}

/// One that the user ran.
fn command(mut message: Value, sink: &mut Sink) {
    let command = message["command"].as_str().unwrap_or_default();
    sink.entry(Entry::of_text(Kind::Human, format!("!{command}")));
    if message["status"] != "running" {
        let output = take_text(&mut take(&mut message, "output"), "output").map(Part::text);
        sink.entry(Entry::tool_result(None, output.into_iter().collect(), has_failed(&message)));
        sink.end_turn(Outcome::Completed);
    }
}

/// In the order in which things happened, as in [`parts::entries`].
fn reply(message: &mut Value, sink: &mut Sink) {
    let (mut entries, mut now) = (Vec::new(), sink.time);
    for mut block in items(take(message, "content")) {
        now = now.max(time::parse(&block["time"]["created"]));
        let kind = match block["type"].as_str() {
            Some("text") => Kind::Assistant,
            Some("reasoning") => Kind::Reasoning,
            Some("tool") => {
                entries.extend(tool(block, now, sink));
                continue;
            }
            _ => {
                sink.is_understood = false;
                continue;
            }
        };
        let text = take_text(&mut block, "text").filter(|text| !text.trim().is_empty());
        entries.extend(text.map(|text| Entry::of_text(kind, text).at(now)));
    }
    entries.sort_by_key(|entry| entry.time);
    let calls = entries.iter().any(|entry| entry.kind == Kind::Call);
    entries.into_iter().for_each(|entry| sink.entry(entry));
    sink.planning(message["agent"] == "plan");
    sink.model(message["model"]["id"].as_str().unwrap_or_default());
    if let Some(outcome) = parts::outcome(message, calls).filter(|_| message["retry"].is_null()) {
        sink.end_turn(outcome);
    }
}

fn tool(mut block: Value, start: Option<Timestamp>, sink: &mut Sink) -> Vec<Entry> {
    let mut state = take(&mut block, "state");
    if state["status"] == "streaming" {
        return Vec::new();
    }
    let (id, name) = (take_text(&mut block, "id"), take_text(&mut block, "name"));
    let (name, about) = (name.unwrap_or_default(), take(&mut state, "metadata"));
    // A session that was migrated keeps the old names.
    let child = match name.as_str() {
        "subagent" => about["sessionID"].as_str(),
        "task" => about["sessionId"].as_str(),
        _ => None,
    };
    let mut entries = vec![blocks::call(id.clone(), name, take(&mut state, "input")).at(start)];
    entries.extend(child.map(|id| Entry::subagent(id).at(start)));
    if state["status"] == "running" {
        return entries;
    }
    let error = state["error"]["message"].as_str().map(Part::text);
    let content = sink.parts(items(take(&mut state, "content")), part);
    let failed = state["status"] == "error" || has_failed(&about);
    let mut result = Entry::tool_result(id, error.into_iter().chain(content).collect(), failed);
    result.cut_by_host = about["truncated"] == true;
    let named = || result.texts().find_map(spills::named_in).filter(|_| result.cut_by_host);
    if let Some(logged) = about["outputPath"].as_str().or_else(named) {
        let whole = spills::find(sink.log, logged.as_ref());
        sink.add_original(&mut result, whole);
    }
    entries.push(result.at(start.max(time::parse(&block["time"]["completed"]))));
    entries
}

fn has_failed(command: &Value) -> bool {
    command["exit"].as_i64().is_some_and(|code| code != 0)
}

fn part(mut block: Value) -> Option<Part> {
    match block["data"].as_str() {
        Some(data) => Some(blocks::base64_media(block["mime"].as_str(), data)),
        None if block["type"] == "text" => take_text(&mut block, "text").map(Part::text),
        None => block["uri"].as_str().map(blocks::url_media),
    }
}
