//! The reader that every host shares. A host gives only a [`Format`], which reads one record.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::records::{Position, Records};
use super::sink::{Nested, Sink, Tracker};
use super::tools::Tools;
use super::{Mark, Place, Reader};
use crate::conversation::Event;
use crate::error::{Error, Result};

/// All that a host remembers from one record to the next.
pub trait Format: 'static {
    const TOOLS: &'static dyn Tools;
    /// Whether the log tells the size of requests, from which that of their fixed header follows.
    const MEASURES_REQUESTS: bool = false;

    /// On an error the record is kept raw. It must be parsed before anything else is done.
    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()>;

    /// What only the end of the log can tell.
    fn finish(&mut self, _sink: &mut Sink) {}

    /// Where the last record was, if the format has a better name for it than its line.
    fn place(&self) -> Option<Place> {
        None
    }

    /// Itself, for a [`Mark`], unless that would not be small.
    fn state(&self) -> Option<impl Serialize> {
        None::<()>
    }
}

/// A format at work on the records of one log, wherever they come from.
pub struct Session<F> {
    pub format: F,
    tracker: Tracker,
    log: PathBuf,
    /// Of the record in hand.
    line: u64,
    is_recovered: bool,
    was_understood: bool,
}

impl<F: Format> Session<F> {
    pub fn new(log: &Path, format: F) -> Self {
        let (tracker, log) = (Tracker::new(F::MEASURES_REQUESTS), log.to_owned());
        Self { format, tracker, log, line: 0, is_recovered: false, was_understood: true }
    }

    /// As it was at a mark, or `fresh` if there is none.
    pub fn at(log: &Path, mark: Option<&Mark>, fresh: impl FnOnce() -> Result<F>) -> Result<Self>
    where
        F: DeserializeOwned,
    {
        let Some(mark) = mark else { return Ok(Self::new(log, fresh()?)) };
        let (format, tracker) = serde_json::from_str(&mark.state).map_err(|cause| {
            Error::input(format!("a saved place in a log is unusable: {cause}"))
        })?;
        Ok(Self { tracker, ..Self::new(log, format) })
    }

    /// Gives the records that are nested in this one.
    pub fn read(&mut self, record: &str, events: &mut Vec<Event>) -> Nested {
        let mut sink = Sink::new(&mut self.tracker, F::TOOLS, &self.log, events);
        (sink.record, sink.line, sink.is_newly_read) = (record, self.line, self.is_recovered);
        let fault = self.format.read(record, &mut sink).err();
        self.was_understood = fault.is_none() && sink.is_understood;
        if !self.was_understood && !sink.is_kept_elsewhere {
            let record_type = std::mem::take(&mut sink.record_type);
            let kind = match (record_type.as_str(), fault) {
                ("", Some(fault)) if !fault.is_data() => "unreadable line",
                ("", _) => "unexpected record",
                (kind, _) => kind,
            };
            sink.keep_raw(kind, record);
        }
        sink.nested
    }

    /// Whether the end of the log had anything to tell.
    pub fn finish(&mut self, events: &mut Vec<Event>) -> bool {
        let before = events.len();
        self.format.finish(&mut Sink::new(&mut self.tracker, F::TOOLS, &self.log, events));
        events.len() > before
    }
}

pub struct FileReader<F> {
    pub session: Session<F>,
    pub records: Records,
    nested: VecDeque<Box<RawValue>>,
    /// Set where the session is only some of the file.
    records_left: Option<usize>,
    /// False once a whole document was met, which is rewritten as it grows, or the end was acted on.
    can_resume: bool,
}

impl<F: Format> FileReader<F> {
    pub fn new(session: Session<F>, file: &Path, from: Position) -> Result<Self> {
        let records = Records::open(file, from)?;
        Ok(Self { session, records, nested: VecDeque::new(), records_left: None, can_resume: true })
    }

    /// As [`Reader::read`], without acting on the end of the file.
    pub fn read_record(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        if let Some(record) = self.nested.pop_front() {
            // Documents within documents would cost time by the square of their depth.
            if !self.session.read(record.get(), events).is_empty() {
                Sink::new(&mut self.session.tracker, F::TOOLS, &self.session.log, events)
                    .keep_raw("nested document", record.get());
            }
            return Ok(true);
        }
        if self.records_left == Some(0) {
            return Ok(false);
        }
        self.records_left = self.records_left.map(|left| left - 1);
        for trust in [self.records_left.is_none(), false] {
            let Some(record) = self.records.next_record(trust, events)? else { return Ok(false) };
            let before = events.len();
            (self.session.line, self.session.is_recovered) = (record.line, record.is_recovered);
            self.nested = self.session.read(&record.text, events).into();
            let is_whole = self.session.was_understood
                || serde_json::from_str::<IgnoredAny>(&record.text).is_ok();
            if is_whole || !self.records.put_back() {
                break;
            }
            events.truncate(before);
        }
        self.can_resume &= self.nested.is_empty();
        Ok(true)
    }
}

impl<F: Format> Reader for FileReader<F> {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        if self.read_record(events)? {
            return Ok(true);
        }
        let has_more = self.session.finish(events);
        self.can_resume &= !has_more;
        Ok(has_more)
    }

    fn place(&self) -> Place {
        self.session.format.place().unwrap_or(Place { unit: "line", number: self.records.line() })
    }

    fn mark(&self) -> Option<Mark> {
        let format = self
            .session
            .format
            .state()
            .filter(|_| self.can_resume && !self.records.is_within_damage())?;
        let state = serde_json::to_string(&(format, &self.session.tracker)).ok()?;
        Some(Mark { position: self.records.position(), state })
    }
}

/// Reads a log from its start.
pub fn open(log: &Path, format: impl Format) -> Result<Box<dyn Reader>> {
    Ok(Box::new(FileReader::new(Session::new(log, format), log, Position::default())?))
}

/// Reads only the record after `position`, which is a whole conversation.
pub fn open_one(log: &Path, position: Position, format: impl Format) -> Result<Box<dyn Reader>> {
    let reader = FileReader::new(Session::new(log, format), log, position)?;
    Ok(Box::new(FileReader { records_left: Some(1), can_resume: false, ..reader }))
}

/// Reads a log from a mark, or with a `fresh` format from its start.
pub fn open_at<F: Format + DeserializeOwned>(
    log: &Path,
    mark: Option<&Mark>,
    fresh: impl FnOnce() -> Result<F>,
) -> Result<Box<dyn Reader>> {
    let position = mark.map(|mark| mark.position).unwrap_or_default();
    Ok(Box::new(FileReader::new(Session::at(log, mark, fresh)?, log, position)?))
}
