//! A tool's result, with the side file that the host spilled it to.

use super::find;
use super::record::{Block, Record};
use crate::conversation::{Content, Entry, Event, Kind, Part};
use crate::hosts::sink::Sink;
use crate::hosts::{blocks, files};

/// The result, and what the host appended to the tool's own words.
pub fn read(block: Block, record: &Record, sink: &mut Sink) -> (Entry, String) {
    let mut parts = sink.parts(block.content.0, Block::into_part);
    let reminder = match parts.last_mut() {
        Some(Part { content: Content::Text(text), .. }) => split_off_reminder(text, record),
        _ => String::new(),
    };
    parts.pop_if(|last| last.as_text() == Some(""));
    let mut entry = Entry::tool_result(block.tool_use_id, parts, block.is_error == Some(true));
    let side_file = |name| find::session_folder(sink.log).join(find::TOOL_RESULTS).join(name);
    let spilled = entry.texts().find_map(spill_name).map(side_file);
    entry.cut_by_host = spilled.is_some() || entry.texts().any(was_truncated);
    if let Some(path) = spilled {
        let bytes = files::side_file(&path, sink.events).filter(|bytes| !bytes.is_empty());
        entry.parts.extend(bytes.or_else(|| logged_output(record, sink)).map(Part::original));
    }
    (entry, reminder)
}

/// Emits a result, and then what the user typed in answer to its call.
pub fn emit(result: Entry, record: &Record, sink: &mut Sink) {
    let (call, before) = (result.call.clone(), sink.events.len());
    sink.entry(result);
    // Newer versions set the user's words apart, so that no tool can forge them.
    let is_answered = sink.events[before + 1..].iter().any(|it| matches!(it, Event::Entry(_)));
    if let Some(words) = record.user_feedback.as_ref().filter(|_| !is_answered) {
        sink.newly_read(Entry { call, ..Entry::of_text(Kind::Human, words) });
    }
}

/// Where the side file is gone, the structured copy may hold the whole output, or more than the result.
fn logged_output(record: &Record, sink: &mut Sink) -> Option<Vec<u8>> {
    let details = record.details();
    let output = details["stdout"].as_str().or(details["content"].as_str())?;
    if details["persistedOutputSize"].as_u64().is_some_and(|size| size > output.len() as u64) {
        sink.inject("command-output", output);
        return None;
    }
    (!output.is_empty()).then(|| output.into())
}

/// A tool may print a reminder of its own, from a file or a log. Then the structured copy has it too.
fn split_off_reminder(text: &mut String, record: &Record) -> String {
    const OPENING: &str = "<system-reminder>";
    if !text.trim_end().ends_with("</system-reminder>") {
        return String::new();
    }
    let Some(start) = text.rfind(&format!("\n{OPENING}")) else { return String::new() };
    let from_host = match record.tool_use_result {
        Some(_) if !record.repeats(OPENING, 1) => true,
        Some(_) => !blocks::holds(record.details(), |text| text.contains(OPENING)),
        None => text[start..].contains("Whenever you read a file"),
    };
    if from_host { text.split_off(start) } else { String::new() }
}

/// Only the base name is taken: the path may be another machine's, or made up.
fn spill_name(text: &str) -> Option<&str> {
    if !text.starts_with("<persisted-output>") && !text.starts_with("Error: result (") {
        return None;
    }
    let line = text.lines().take(3).find_map(|line| line.split_once("saved to"))?.1;
    let name = line.rsplit(['/', '\\', ':']).next()?.split_whitespace().next()?;
    Some(name.trim_end_matches('.')).filter(|name| !name.is_empty())
}

/// Looks for a line such as `... [560 lines truncated] ...`.
fn was_truncated(text: &str) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), " truncated] ...").any(|end| {
        let line = text[..end].rsplit('\n').next().unwrap_or_default();
        line.strip_prefix("... [")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    })
}
