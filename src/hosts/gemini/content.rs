//! The parts of Gemini's API, as entries.

use serde_json::{Value, json};

use super::find;
use crate::conversation::{Entry, Kind, Part};
use crate::hosts::blocks::{self, items, part, take, take_text};
use crate::hosts::sink::Sink;

/// From this part on, a prompt holds the files that the user named with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

pub fn thought(thought: &Value) -> Entry {
    let texts =
        [&thought["subject"], &thought["description"]].into_iter().filter_map(Value::as_str);
    Entry::new(Kind::Reasoning, texts.filter(|text| !text.is_empty()).map(Part::text).collect())
}

/// Gives what the user typed, and adds to `entries` what the host wrapped around it.
pub fn prompt(mut parts: Vec<Part>, displayed: Value, entries: &mut Vec<Entry>) -> Entry {
    let is_start = |part: &Part| part.as_text().is_some_and(|text| text.trim() == REFERENCED_FILES);
    let referenced = parts.split_off(parts.iter().position(is_start).unwrap_or(parts.len()));
    let (files, images): (Vec<_>, Vec<_>) =
        referenced.into_iter().partition(|part| part.as_text().is_some());
    let mut prompt = Entry::new(Kind::Human, Vec::new());
    for part in parts.into_iter().chain(images) {
        match part.as_text().map(|text| without_context(text, entries)) {
            Some("") => {}
            Some(typed) => prompt.parts.push(Part::text(typed)),
            None => prompt.parts.push(part),
        }
    }
    entries.push(Entry::new(Kind::Injected, files).labelled("referenced files"));
    // A custom command is logged as the prompt it stands for, and displayed as it was typed.
    let typed = items(displayed).into_iter().map(part).filter(|part| {
        part.as_text().is_some_and(|typed| !prompt.texts().any(|text| text.contains(typed)))
    });
    prompt.parts.splice(..0, typed.collect::<Vec<_>>());
    prompt
}

/// Takes the host's context off the front of a prompt's text, and gives what was typed.
fn without_context<'a>(mut text: &'a str, injected: &mut Vec<Entry>) -> &'a str {
    let summarises = ["<state_snapshot>", "<scratchpad>"].iter().any(|tag| text.starts_with(tag));
    if summarises && text.trim_end().ends_with("</state_snapshot>") {
        injected.push(Entry::of_text(Kind::Summary, text));
        return "";
    }
    for tag in ["session_context", "hook_context"] {
        let Some(inner) = text.strip_prefix(&format!("<{tag}>")) else { continue };
        let Some((context, rest)) = inner.split_once(&format!("</{tag}>")) else { continue };
        let gapless = if rest.is_empty() { Some(rest) } else { rest.strip_prefix("\n\n") };
        if let Some(rest) = gapless {
            injected.push(Entry::injected(tag, context));
            text = rest;
        }
    }
    text
}

/// `parts` hold a `functionResponse`, and any files that came with it.
pub fn result(id: Option<String>, parts: Vec<Value>, sink: &mut Sink) -> Entry {
    let mut result = Entry::tool_result(id, Vec::new(), false);
    for mut item in parts {
        let Some(answer) = item.get_mut("functionResponse") else {
            result.parts.push(part(item));
            continue;
        };
        result.error |= !answer["response"]["error"].is_null();
        let mut response = take(answer, "response");
        let texts = ["output", "error"].into_iter().filter_map(|key| take_text(&mut response, key));
        result.parts.extend(texts.map(Part::text));
        if let Some(fields) = response.as_object_mut() {
            fields.retain(|_, value| *value != "");
        }
        let rest = items(response).into_iter().filter(|rest| *rest != json!({}));
        result.parts.extend(rest.map(|rest| Part::text(blocks::as_words(rest))));
        result.parts.extend(items(take(answer, "parts")).into_iter().map(part));
    }
    result.parts.retain(|part| part.as_text() != Some(""));
    let spill = result.texts().find_map(spill_named).map(|logged| find::spill(sink.log, logged));
    if let Some(spill) = spill {
        sink.add_original(&mut result, spill);
    }
    result
}

/// The host's remark on a cut result opens or closes it, depending on what cut it.
fn spill_named(text: &str) -> Option<&str> {
    let opening = text.strip_prefix("Output too large. ").and_then(|rest| rest.lines().next());
    let last = text.trim_end().lines().next_back()?;
    let closing =
        last.strip_prefix("... [Tool output truncated").and_then(|rest| rest.strip_suffix(']'));
    let named = opening.or(closing).and_then(|remark| remark.split_once("For full output see: "));
    let saved = || text.lines().rev().find_map(|line| line.strip_prefix("Full output saved to: "));
    named.map(|(_, path)| path).or_else(saved)
}
