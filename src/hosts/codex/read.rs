//! Reads the files of a thread as one stream of records.

use std::collections::VecDeque;
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::find::Home;
use super::history::{self, File};
use super::interpret::{Interpreter, Memory};
use super::item::WELCOME;
use super::record::Record;
use crate::conversation::{Event, Fact};
use crate::error::Result;
use crate::hosts::records::{self, Position, Records};
use crate::hosts::tracker::Tracker;
use crate::hosts::{Mark, Place, Reader, files};

pub struct Thread {
    home: Home,
    title: Option<String>,
    /// The file that is being read, and those after it.
    files: VecDeque<File>,
    records: Records,
    /// Records that were looked at ahead of their turn, with their lines.
    ahead: VecDeque<(u64, String)>,
    line: u64,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    /// The file whose first record has been read.
    file: String,
    /// How to tell where the copy of the parent's history ends, until it has.
    copy: Option<CopyEnd>,
    tracker: Tracker,
    memory: Memory,
}

#[derive(Serialize, Deserialize)]
enum CopyEnd {
    /// With the files that the fork points at.
    WithBase,
    At(u64),
    /// Older versions do not say. They write the copy in one burst, of which this is the latest.
    Unmarked(Option<Timestamp>),
}

impl Thread {
    pub fn open(log: &Path, from: Option<&Mark>) -> Result<Self> {
        let home = Home::of_log(log);
        let mut files = VecDeque::from(history::files(log, &home)?);
        let title = files.back().and_then(|file| home.title(&file.meta.id));
        let state: State = from.map(Mark::state).transpose()?.unwrap_or_default();
        if !state.file.is_empty() {
            let current = files.iter().position(|file| files::stem(&file.path) == state.file);
            files.drain(..current.unwrap_or(files.len() - 1));
        }
        let position = from.map_or_else(Position::default, |mark| mark.position);
        let records = Records::open(&files[0].path, position)?;
        let line = records.line();
        Ok(Self { home, title, files, records, ahead: VecDeque::new(), line, state })
    }

    fn next_in_file(&mut self, events: &mut Vec<Event>) -> Result<Option<(u64, String)>> {
        let text = self.records.next(events)?.map(str::to_owned);
        Ok(text.map(|text| (self.records.line(), text)))
    }

    /// Moves on to the next file, if there is one.
    fn next_file(&mut self) -> Result<bool> {
        let Some(next) = self.files.get(1) else { return Ok(false) };
        self.records = Records::open(&next.path, Position::default())?;
        self.files.pop_front();
        self.ahead.clear();
        Ok(true)
    }

    /// A compaction's summary is first logged as an ordinary reply, shortly before its own record.
    fn is_summary(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        const FARTHEST: usize = 6;
        for index in 0..FARTHEST {
            if index == self.ahead.len() {
                let Some(next) = self.next_in_file(events)? else { break };
                self.ahead.push_back(next);
            }
            let Some(record) = Record::parse(&self.ahead[index].1) else { break };
            match (record.sort.as_str(), record.payload_sort()) {
                ("compacted", _) => return Ok(!Interpreter::summary_in(&record).is_empty()),
                ("token_usage_record", _)
                | ("event_msg", "token_count" | "agent_message" | "item_completed") => {}
                _ => break,
            }
        }
        Ok(false)
    }

    fn take(&mut self, text: &str, record: &Record, events: &mut Vec<Event>) -> Result<()> {
        let is_summary = Interpreter::is_reply(record) && self.is_summary(events)?;
        let first_event = events.len();
        let opens_file = self.state.enter(&self.files[0], events);
        self.state.end_copy(&self.files[0], record, events);
        let State { tracker, memory, copy, .. } = &mut self.state;
        let sink = tracker.sink(events, record.time, record.ordinal);
        let in_copy = copy.is_some();
        if (Interpreter { home: &self.home, memory, sink, in_copy, is_summary })
            .take(record)
            .is_none()
        {
            let sort = Some(record.payload_sort()).filter(|sort| !sort.is_empty());
            records::keep_raw(sort.unwrap_or(&record.sort), text, events);
        }
        // The title is kept outside the log and may change, so it is repeated for each turn.
        let ends_turn =
            events[first_event..].iter().any(|event| matches!(event, Event::TurnEnd(_)));
        if let Some(title) = self.title.as_ref().filter(|_| opens_file || ends_turn) {
            events.insert(first_event, Event::Fact(Fact::Title(title.clone())));
        }
        Ok(())
    }
}

impl Reader for Thread {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        loop {
            let next = match self.ahead.pop_front() {
                Some(next) => Some(next),
                None => self.next_in_file(events)?,
            };
            if let Some((line, text)) = next {
                let record = Record::parse(&text);
                let ordinal = record.as_ref().and_then(|record| record.ordinal);
                if ordinal.zip(self.files[0].end).is_none_or(|(ordinal, end)| ordinal < end) {
                    self.line = line;
                    match record {
                        Some(record) => self.take(&text, &record, events)?,
                        None => records::keep_raw("unreadable line", &text, events),
                    }
                    return Ok(true);
                }
            }
            if !self.next_file()? {
                return Ok(false);
            }
        }
    }

    fn place(&self) -> Place {
        Place { unit: "line", number: self.line }
    }

    /// Only in the newest file, since a mark's position is taken to be in the log that was named.
    fn mark(&self) -> Option<Mark> {
        let settled = self.ahead.is_empty() && self.files.len() == 1;
        settled.then(|| Mark::new(self.records.position(), &self.state))?
    }
}

impl State {
    /// Acts on a file's header, and says so, if this is the file's first record.
    fn enter(&mut self, file: &File, events: &mut Vec<Event>) -> bool {
        let name = files::stem(&file.path);
        if self.file == name {
            return false;
        }
        name.clone_into(&mut self.file);
        let meta = &file.meta;
        if file.own && !file.follows_rewind {
            self.memory.folder.clone_from(&meta.cwd);
        }
        let mut sink = self.tracker.sink(events, None, None);
        sink.branch(meta.git["branch"].as_str().unwrap_or_default());
        if let Some(pointer) = &meta.history_base {
            if file.follows_rewind {
                sink.rewind_to(|ordinal| ordinal >= pointer.end_ordinal_exclusive);
            } else if file.lacks_base {
                sink.events.push(Event::Warning(format!(
                    "{} continues the log of {}, which is not beside it; its history is not included",
                    file.path.display(),
                    pointer.thread_id
                )));
            }
        }
        if !file.own || (meta.has_copy() && !file.follows_rewind) {
            self.copy = Some(match meta.subagent_history_start_ordinal {
                Some(ordinal) if file.own => CopyEnd::At(ordinal),
                _ if !file.own || meta.history_base.is_some() => CopyEnd::WithBase,
                _ => CopyEnd::Unmarked(None),
            });
        }
        true
    }

    fn end_copy(&mut self, file: &File, record: &Record, events: &mut Vec<Event>) {
        const PAUSE: SignedDuration = SignedDuration::from_millis(500);
        let ends = match &mut self.copy {
            None => false,
            Some(CopyEnd::WithBase) => file.own,
            Some(CopyEnd::At(first)) => record.ordinal.is_none_or(|ordinal| ordinal >= *first),
            Some(CopyEnd::Unmarked(latest)) => {
                let before = std::mem::replace(latest, record.time);
                before.zip(record.time).is_some_and(|(a, b)| b.duration_since(a) > PAUSE)
                    || is_own(record, &file.meta.id)
            }
        };
        if ends {
            self.copy = None;
            self.tracker.sink(events, None, None).end_unclosed_turn();
            events.push(Event::CopyEnds);
        }
    }
}

/// Whether a record cannot have come from the parent of `thread`.
fn is_own(record: &Record, thread: &str) -> bool {
    /// Ids begin with the time, to the millisecond, and then their version.
    const TIME: usize = 13;
    match record.payload_sort() {
        "function_call_output" => record.payload.contains(&format!(":\"{WELCOME}")),
        "task_started" => record.payload::<Value>().is_some_and(|event| {
            let turn = event["turn_id"].as_str().unwrap_or_default();
            turn.get(TIME..TIME + 2) == Some("-7") && turn.get(..TIME) >= thread.get(..TIME)
        }),
        _ => false,
    }
}
