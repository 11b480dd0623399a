//! A log file as a stream of JSON records, however it was compressed, encoded or laid out.

mod frames;
mod layout;
mod limits;
mod opening;
mod surrogates;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

use serde::{Deserialize, Serialize};

use self::layout::{Layout, Piece};
pub use self::opening::{first, opening};
pub use self::surrogates::mend as mend_surrogates;
use self::text::{Point, Text};
use crate::conversation::{Entry, Event, Kind};
use crate::error::Result;

/// A point between two records.
///
/// It lies just after a record's last byte, so it holds whether or not a newline has followed yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    point: Point,
    newlines: u64,
    in_array: bool,
}

pub struct Records {
    text: Text,
    layout: Layout,
    newlines: u64,
    /// The last record's first line, and the position after it.
    line: u64,
    position: Position,
    /// The last record, if it was not valid UTF-8.
    mended: String,
    holed: bool,
    bad_frames: usize,
    ended: bool,
}

impl Records {
    pub fn open(path: &Path, from: Position) -> Result<Self> {
        Ok(Self {
            text: Text::open(path, from.point)?,
            layout: Layout {
                in_array: from.in_array,
                shares_line: from != Position::default(),
                ..Layout::default()
            },
            newlines: from.newlines,
            line: from.newlines + 1,
            position: from,
            mended: String::new(),
            holed: false,
            bad_frames: 0,
            ended: false,
        })
    }

    /// The next record's text, which may not be JSON. Damage on the way is told in `events`.
    pub fn next(&mut self, events: &mut Vec<Event>) -> Result<Option<&str>> {
        let Some(length) = self.find_record(events)? else { return Ok(None) };
        self.line = self.newlines + 1;
        self.pass(length);
        (self.layout.indent, self.layout.shares_line) = (0, true);
        self.position = Position {
            point: self.text.point(),
            newlines: self.newlines,
            in_array: self.layout.in_array,
        };
        let record = self.text.behind(length);
        mend_surrogates(record);
        if let Ok(text) = str::from_utf8(record) {
            return Ok(Some(text.trim_ascii_end()));
        }
        if self.mended.is_empty() {
            events.push(Event::Warning(format!(
                "line {} is not valid UTF-8; bad bytes from there on are read as U+FFFD",
                self.line
            )));
        }
        self.mended = String::from_utf8_lossy(record).into_owned();
        Ok(Some(self.mended.trim_ascii_end()))
    }

    /// The point after the last record.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The line on which the last record began.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Moves to the start of the next record, and gives its length.
    fn find_record(&mut self, events: &mut Vec<Event>) -> Result<Option<usize>> {
        while !self.ended {
            let line = self.newlines + 1;
            limits::check_waste(self.text.path(), line, self.layout.wasted, self.text.decoded())?;
            match self.layout.piece(self.text.window()) {
                Some(Piece::Record(length)) => return Ok(Some(length)),
                Some(Piece::Gap(length)) => {
                    self.layout.pass_gap(&self.text.window()[..length]);
                    self.pass(length);
                }
                Some(Piece::Hole(length)) => {
                    if !std::mem::replace(&mut self.holed, true) {
                        let warning =
                            format!("line {line} has NUL bytes where records may have been");
                        events.push(Event::Warning(warning));
                    }
                    self.pass(length);
                }
                Some(bracket @ (Piece::ArrayStart | Piece::ArrayEnd)) => {
                    self.layout.in_array = matches!(bracket, Piece::ArrayStart);
                    self.pass(1);
                }
                None if self.layout.last && self.text.is_at_damage() => {
                    match self.text.window().len() {
                        0 => self.pass_damage(line, events)?,
                        severed => return Ok(Some(severed)),
                    }
                }
                None if self.layout.last => {
                    self.ended = true;
                    events.extend(self.loose_end(line).map(Event::Warning));
                }
                None => {
                    limits::check_record(self.text.path(), line, self.text.window().len())?;
                    self.layout.last = !self.text.extend()?;
                }
            }
        }
        Ok(None)
    }

    fn pass(&mut self, length: usize) {
        self.newlines += memchr::memchr_iter(b'\n', &self.text.window()[..length]).count() as u64;
        self.text.consume(length);
    }

    /// The user is warned, and the chapter says where something is missing.
    fn pass_damage(&mut self, line: u64, events: &mut Vec<Event>) -> Result<()> {
        self.bad_frames += 1;
        limits::check_bad_frames(self.text.path(), self.bad_frames)?;
        let loss = self.text.skip_damage()?;
        let path = self.text.path().display();
        events.push(Event::Warning(format!(
            "{path} is damaged at line {line}: {loss}. The rest is read; if you have a good copy, archive that too"
        )));
        let remark = "The log is damaged here. Whatever it held at this point is missing.";
        events.push(Entry::remark("damage", remark).into());
        (self.layout.last, self.layout.shares_line) = (false, false);
        Ok(())
    }

    fn loose_end(&self, line: u64) -> Option<String> {
        match self.text.window().len() {
            0 if self.text.is_torn() => Some("the log's compressed data is cut off".into()),
            0 if self.layout.in_array => Some("the log's array is cut off before its `]`".into()),
            0 => None,
            bytes => Some(format!(
                "the last record, on line {line}, is cut off; its {bytes} bytes are left unread"
            )),
        }
    }
}

/// Counts a record that was not understood, and keeps it because it may hold conversation.
pub fn keep_raw(sort: &str, record: &str, events: &mut Vec<Event>) {
    events.push(Event::Unknown(sort.to_owned()));
    events.push(Entry::of_text(Kind::Raw, record).labelled(sort).into());
}
