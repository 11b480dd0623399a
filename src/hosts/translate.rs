//! A reader for any log that can be understood one record at a time.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::records::{self, Position, Records};
use super::{Mark, Place, Reader};
use crate::conversation::Event;
use crate::error::Result;

/// The records inside a record that is a whole document. Most records have none.
pub type Inner = Vec<Box<RawValue>>;

/// All that a format remembers from one record to the next.
pub trait Translator: 'static {
    /// Appends a record's events. On an error the record is kept raw.
    fn translate(
        &mut self,
        record: &str,
        log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<Inner>;

    /// Where the last record was, if the format has a better name for it than its line.
    fn place(&self) -> Option<Place>;

    /// Itself as JSON, for a [`Mark`], unless it grows with the log.
    fn state(&self) -> Option<String> {
        None
    }

    /// What only the end of the log can tell. Given once.
    fn finish(&mut self) -> Option<Event> {
        None
    }
}

pub fn open(log: &Path, translator: impl Translator) -> Result<Box<dyn Reader>> {
    open_at(log, Position::default(), translator)
}

pub fn resume<T: Translator + DeserializeOwned>(
    log: &Path,
    mark: &Mark,
) -> Result<Box<dyn Reader>> {
    open_at(log, mark.position, mark.state::<T>()?)
}

fn open_at(log: &Path, from: Position, translator: impl Translator) -> Result<Box<dyn Reader>> {
    let records = Records::open(log, from)?;
    Ok(Box::new(Translation { log: log.to_owned(), records, inner: None, translator }))
}

/// Translates one record, keeping it raw if that fails.
pub fn translate_or_keep(
    translator: &mut impl Translator,
    record: &str,
    log: &Path,
    events: &mut Vec<Event>,
) -> Inner {
    translator.translate(record, log, events).unwrap_or_else(|fault| {
        let sort = if fault.is_data() { "unexpected record" } else { "unreadable line" };
        records::keep_raw(sort, record, events);
        Inner::new()
    })
}

struct Translation<T> {
    log: PathBuf,
    records: Records,
    /// Set once a whole document has been met. Those are rewritten as they grow, so have no marks.
    inner: Option<VecDeque<Box<RawValue>>>,
    translator: T,
}

impl<T: Translator> Reader for Translation<T> {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        let queued = self.inner.as_mut().and_then(VecDeque::pop_front);
        let record = match &queued {
            Some(record) => Some(record.get()),
            None => self.records.next(events)?,
        };
        let Some(record) = record else {
            return Ok(self.translator.finish().map(|last| events.push(last)).is_some());
        };
        let inner = translate_or_keep(&mut self.translator, record, &self.log, events);
        match queued {
            // Documents within documents would cost time by the square of their depth.
            Some(_) if !inner.is_empty() => records::keep_raw("nested document", record, events),
            None if !inner.is_empty() => self.inner = Some(inner.into()),
            _ => {}
        }
        Ok(true)
    }

    fn place(&self) -> Place {
        self.translator.place().unwrap_or(Place { unit: "line", number: self.records.line() })
    }

    fn mark(&self) -> Option<Mark> {
        if self.inner.is_some() {
            return None;
        }
        let state = self.translator.state()?;
        Some(Mark { position: self.records.position(), state })
    }
}
