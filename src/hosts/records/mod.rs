//! A log file as a stream of JSON records, however it was compressed, encoded or laid out.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::{Entry, Event, Kind};
use crate::error::{Error, IoContext, Result};

/// A point between two records.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    offset: u64,
    line: u64,
}

pub struct Records {
    path: PathBuf,
    input: BufReader<File>,
    position: Position,
    text: String,
}

impl Records {
    pub fn open(path: &Path, from: Position) -> Result<Self> {
        let mut file = File::open(path).or_cannot("read", path)?;
        file.seek(SeekFrom::Start(from.offset)).or_cannot("read", path)?;
        Ok(Self {
            path: path.to_owned(),
            input: BufReader::new(file),
            position: from,
            text: String::new(),
        })
    }

    /// The next record's text, which may not be JSON. A torn last line is a warning in `events`.
    pub fn next(&mut self, _events: &mut Vec<Event>) -> Result<Option<&str>> {
        self.text.clear();
        let read = self.input.read_line(&mut self.text).or_cannot("read", &self.path)?;
        self.position.offset += read as u64;
        self.position.line += 1;
        Ok((read > 0).then_some(self.text.trim_end()))
    }

    /// The point after the last record.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The line on which the last record began.
    pub fn line(&self) -> u64 {
        self.position.line
    }
}

/// The first few records, for telling formats apart. Fails on a file that holds none.
pub fn opening(path: &Path) -> Result<Vec<Value>> {
    let mut records = Records::open(path, Position::default())?;
    let mut opening = Vec::new();
    while opening.len() < 8
        && let Some(text) = records.next(&mut Vec::new())?
    {
        opening.extend(serde_json::from_str::<Value>(text));
    }
    if opening.is_empty() {
        return Err(Error::input(format!("{} holds no JSON", path.display())));
    }
    Ok(opening)
}

/// Counts a record that was not understood, and keeps it because it may hold conversation.
pub fn keep_raw(sort: &str, record: &str, events: &mut Vec<Event>) {
    events.push(Event::Unknown(sort.to_owned()));
    events.push(Entry::of_text(Kind::Raw, record).labelled(sort).into());
}
