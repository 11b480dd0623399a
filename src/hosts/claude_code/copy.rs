//! A subagent's log may open with a copy of the conversation that started it, and marks no end to it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::find;
use super::record::{Message, Record, usable};
use crate::hosts::integration::read_json;
use crate::hosts::{files, markup, records};

/// The conversation that was copied.
pub struct Original {
    /// `None` for the main one.
    pub agent: Option<String>,
    log: PathBuf,
}

impl Original {
    /// For the subagent whose `log` opens with the message `opening`.
    pub fn of(log: &Path, opening: Option<&str>) -> Option<Self> {
        let name = files::stem(log);
        let about = read_json(&log.with_file_name(format!("{name}.meta.json")));
        let agent = about["parentAgentId"].as_str().map(str::to_owned);
        let original = match &agent {
            Some(agent) => log.with_file_name(format!("agent-{agent}.jsonl")),
            None => find::session_folder(log).with_added_extension("jsonl"),
        };
        let opens_original = |id| {
            records::first(&original, message_id).is_ok_and(|first| first.as_deref() == Some(id))
        };
        let is_fork = about["isFork"] == true
            || ["agent-aside_question", "agent-acompact"].iter().any(|kind| name.starts_with(kind))
            || original != log && opening.is_some_and(opens_original);
        is_fork.then_some(Self { agent, log: original })
    }

    /// The ids of its messages, if its log is still there.
    pub fn messages(&self) -> HashSet<String> {
        records::scan(&self.log, |record, _| message_id(record)).flatten().collect()
    }
}

/// Whether this is the first prompt after a copy of the messages `copied`.
pub fn ends_at(record: &Record, copied: &HashSet<String>) -> bool {
    let mut texts = record.message.iter().flat_map(Message::texts);
    match usable(&record.uuid).filter(|_| !copied.is_empty()) {
        Some(id) => record.kind == "user" && !copied.contains(id) && texts.next().is_some(),
        None => texts.any(|text| markup::opening(text) == Some("fork-boilerplate")),
    }
}

fn message_id(record: &str) -> Option<String> {
    Record::parse(record).ok().filter(Record::is_message)?.uuid
}
