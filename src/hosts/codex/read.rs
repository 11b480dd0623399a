//! Reads the files of a thread as one stream of records.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::find::Home;
use super::history::{self, File};
use super::item::WELCOME;
use super::record::Record;
use super::state::{Interpreter, Memory};
use crate::conversation::{Event, Fact};
use crate::error::Result;
use crate::hosts::format::{FileReader, Format, Session};
use crate::hosts::records::{Position, Records};
use crate::hosts::sink::Sink;
use crate::hosts::tools::Tools;
use crate::hosts::{Mark, Place, Reader, files};

pub struct Thread {
    reader: FileReader<Log>,
    /// The files after the one that is being read.
    later: std::vec::IntoIter<File>,
}

#[derive(Default, Serialize, Deserialize)]
struct Log {
    #[serde(skip)]
    file: File,
    #[serde(skip)]
    title: Option<String>,
    /// The name of the file whose first record has been read.
    entered: String,
    /// The rest of the file is no part of this history.
    is_past_end: bool,
    /// How to tell where the copy of the parent's history ends, until it has.
    copy: Option<CopyEnd>,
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
        let mut files = history::files(log, &home)?;
        let mut session = Session::at(log, from, || Ok(Log::default()))?;
        session.format.title = files.last().and_then(|file| home.title(&file.meta.id));
        if from.is_some() {
            let current =
                files.iter().position(|file| files::stem(&file.path) == session.format.entered);
            files.drain(..current.unwrap_or(files.len() - 1));
        }
        let mut later = files.into_iter();
        session.format.file = later.next().expect("a thread has a file");
        let position = from.map_or_else(Position::default, |mark| mark.position);
        let path = session.format.file.path.clone();
        Ok(Self { reader: FileReader::new(session, &path, position)?, later })
    }
}

impl Reader for Thread {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        if !self.reader.session.format.is_past_end && self.reader.read_record(events)? {
            return Ok(true);
        }
        let Some(next) = self.later.next() else { return self.reader.read(events) };
        self.reader.records = Records::open(&next.path, Position::default())?;
        let log = &mut self.reader.session.format;
        (log.file, log.is_past_end) = (next, false);
        self.read(events)
    }

    fn place(&self) -> Place {
        self.reader.place()
    }

    /// Only in the newest file, since a mark's position is taken to be in the log that was named.
    fn mark(&self) -> Option<Mark> {
        (self.later.len() == 0).then(|| self.reader.mark())?
    }
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::Codex;
    const MEASURES_REQUESTS: bool = true;

    fn read(&mut self, text: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let record = Record::parse(text)?;
        self.is_past_end =
            record.ordinal.zip(self.file.end).is_some_and(|(ordinal, end)| ordinal >= end);
        if self.is_past_end {
            return Ok(());
        }
        let first_event = sink.events.len();
        let opens_file = self.enter(sink);
        self.end_copy(&record, sink);
        (sink.time, sink.anchor) = (record.time, record.ordinal);
        sink.is_from_parent =
            self.file.meta.is_subagent() && self.copy.is_none() && !self.memory.has_tasks_apart;
        let kind = if record.payload_kind.is_empty() { &record.kind } else { &record.payload_kind };
        sink.record_type.clone_from(kind);
        let read = self.interpreter(sink).read(record);
        // The title is kept outside the log and may change, so it is repeated for each turn.
        let ends_turn =
            sink.events[first_event..].iter().any(|event| matches!(event, Event::TurnEnd(_)));
        if let Some(title) = self.title.as_ref().filter(|_| opens_file || ends_turn) {
            sink.events.insert(first_event, Event::Fact(Fact::Title(title.clone())));
        }
        read
    }

    fn finish(&mut self, sink: &mut Sink) {
        // A log that is read or copied at a turn's end does not record that end yet.
        let is_answered = self.memory.is_final && self.memory.reply.is_some();
        self.interpreter(sink).release_reply();
        self.memory.calls.release_scripts(sink);
        if is_answered {
            sink.end_unclosed_turn();
        }
    }

    fn state(&self) -> Option<impl Serialize> {
        (!self.memory.is_holding()).then_some(self)
    }
}

impl Log {
    fn interpreter<'a, 'b>(&'a mut self, sink: &'a mut Sink<'b>) -> Interpreter<'a, 'b> {
        Interpreter { memory: &mut self.memory, sink, in_copy: self.copy.is_some() }
    }

    /// Acts on a file's header, and says so, if this is the file's first record.
    fn enter(&mut self, sink: &mut Sink) -> bool {
        if self.entered == files::stem(&self.file.path) {
            return false;
        }
        self.interpreter(sink).release();
        let (file, meta) = (&self.file, &self.file.meta);
        files::stem(&file.path).clone_into(&mut self.entered);
        if file.own && !file.follows_rewind {
            self.memory.folder.clone_from(&meta.cwd);
        }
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

    fn end_copy(&mut self, record: &Record, sink: &mut Sink) {
        const PAUSE: SignedDuration = SignedDuration::from_millis(500);
        let ends = match &mut self.copy {
            None => false,
            Some(CopyEnd::WithBase) => self.file.own,
            Some(CopyEnd::At(first)) => record.ordinal.is_none_or(|ordinal| ordinal >= *first),
            Some(CopyEnd::Unmarked(latest)) => {
                let before = std::mem::replace(latest, record.time);
                before.zip(record.time).is_some_and(|(a, b)| b.duration_since(a) > PAUSE)
                    || is_own(record, &self.file.meta.id)
            }
        };
        if ends {
            self.interpreter(sink).release();
            self.copy = None;
            sink.end_unclosed_turn();
            sink.events.push(Event::CopyEnds);
        }
    }
}

/// Whether a record cannot have come from the parent of `thread`.
fn is_own(record: &Record, thread: &str) -> bool {
    /// Ids begin with the time, to the millisecond, and then their version.
    const TIME: usize = 13;
    match record.payload_kind.as_str() {
        "function_call_output" => record.payload.contains(&format!(":\"{WELCOME}")),
        "task_started" => record.payload::<Value>().is_ok_and(|event| {
            let turn = event["turn_id"].as_str().unwrap_or_default();
            turn.get(TIME..TIME + 2) == Some("-7") && turn.get(..TIME) >= thread.get(..TIME)
        }),
        _ => false,
    }
}
