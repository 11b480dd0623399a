//! A log file as a stream of JSON records, however it was compressed, encoded or laid out.

mod frames;
mod lines;
mod opening;
mod surrogates;
#[cfg(test)]
mod tests;
mod torn;

use std::borrow::Cow;
use std::path::Path;

use encoding_rs::UTF_8;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use self::lines::{ByteOffset, Lines};
pub use self::opening::{first, first_from, header, opening};
pub use self::surrogates::mend as mend_surrogates;
use crate::conversation::Event;
use crate::error::{Error, Result};

const RECORD_BYTES: usize = 256 << 20;

/// A point just after a record's last byte, so it holds whether or not a newline has followed yet.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    byte: ByteOffset,
    newlines: u64,
    in_array: bool,
}

pub struct Record<'a> {
    pub text: Cow<'a, str>,
    pub line: u64,
    /// It shares its line with a torn record before it.
    pub is_recovered: bool,
}

pub struct Records {
    lines: Lines,
    /// Whole lines, used up to `at`.
    text: Vec<u8>,
    at: usize,
    /// A broken record was parsed this far, so no other that starts before may run past its line.
    broken_until: usize,
    newlines: u64,
    in_array: bool,
    /// The last record's first line, and the position after it.
    line: u64,
    position: Position,
    /// The length of the last record, if it was taken for one without being parsed.
    unchecked: Option<usize>,
    warned: Vec<&'static str>,
    /// The last piece was a torn record, and a whole one follows on its line.
    was_torn: bool,
    ended: bool,
}

impl Records {
    pub fn open(path: &Path, from: Position) -> Result<Self> {
        Ok(Self {
            lines: Lines::open(path, from.byte)?,
            text: Vec::new(),
            at: 0,
            broken_until: 0,
            newlines: from.newlines,
            in_array: from.in_array,
            line: from.newlines + 1,
            position: from,
            unchecked: None,
            warned: Vec::new(),
            was_torn: false,
            ended: false,
        })
    }

    /// The next JSON value, or the next piece of text that is none. Damage is told in `events`.
    pub fn next(&mut self, events: &mut Vec<Event>) -> Result<Option<Cow<'_, str>>> {
        Ok(self.next_record(false, events)?.map(|record| record.text))
    }

    /// False if the last record was checked, and so would only be given again.
    pub fn put_back(&mut self) -> bool {
        self.unchecked.take().inspect(|length| self.at -= length).is_some()
    }

    pub fn position(&self) -> Position {
        self.position
    }

    /// Within damage, what comes next depends on more than the position.
    pub fn is_within_damage(&self) -> bool {
        self.was_torn || self.at < self.broken_until
    }

    /// The line on which the last record began.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// With `trust`, a line in braces is taken for one record, which saves parsing it twice. If it
    /// turns out not to be, [`put_back`](Self::put_back) undoes this.
    pub fn next_record(
        &mut self,
        trust: bool,
        events: &mut Vec<Event>,
    ) -> Result<Option<Record<'_>>> {
        if self.ended || !self.pass_gaps(events)? {
            let cut = if self.lines.is_torn { "compressed data" } else { "array" };
            let is_cut = self.lines.is_torn || self.in_array;
            return Ok(self.end(is_cut.then(|| format!("the log's {cut} is cut off")), events));
        }
        let is_recovered = std::mem::take(&mut self.was_torn);
        let line = self.text.trim_ascii_end();
        let is_whole = trust && self.at == 0 && line.starts_with(b"{") && line.ends_with(b"}");
        self.unchecked = is_whole.then_some(line.len());
        let Some(length) =
            self.unchecked.map_or_else(|| self.measure(), |length| Ok(Some(length)))?
        else {
            let (line, bytes) = (self.newlines + 1, self.text.len() - self.at);
            let warning = format!(
                "the last record, on line {line}, is cut off; its {bytes} bytes are left unread"
            );
            return Ok(self.end(Some(warning), events));
        };
        let record = self.at..self.at + length;
        (self.line, self.at) = (self.newlines + 1, record.end);
        if !is_whole {
            self.newlines += memchr::memchr_iter(b'\n', &self.text[record.clone()]).count() as u64;
        }
        let byte = self.lines.offset(self.text.len() - self.at);
        self.position = Position { byte, newlines: self.newlines, in_array: self.in_array };
        mend_surrogates(&mut self.text[record.clone()]);
        let (text, is_mangled) = UTF_8.decode_without_bom_handling(&self.text[record]);
        if is_mangled {
            let warning = "is not valid UTF-8; bad bytes from there on are read as U+FFFD";
            warn_once(&mut self.warned, warning, self.line, events);
        }
        Ok(Some(Record { text, line: self.line, is_recovered }))
    }

    fn end<T>(&mut self, warning: Option<String>, events: &mut Vec<Event>) -> Option<T> {
        events.extend(warning.filter(|_| !self.ended).map(Event::Warning));
        self.ended = true;
        None
    }

    /// Moves to the start of the next record. False at the end of the log.
    fn pass_gaps(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        loop {
            match &self.text[self.at..] {
                [] => {
                    self.lines.offset(0);
                    (self.at, self.broken_until) = (0, 0);
                    self.text.clear();
                    if !self.read_line()? {
                        return Ok(false);
                    }
                    continue;
                }
                [b'\n', ..] => self.newlines += 1,
                [byte, ..] if byte.is_ascii_whitespace() || *byte == b',' => {}
                // Files that were joined each bring their byte-order mark.
                [0xef, 0xbb, 0xbf, ..] => self.at += 2,
                [0, ..] => warn_once(&mut self.warned, HOLE, self.newlines + 1, events),
                [b'[', rest @ ..]
                    if matches!(first_line(rest).trim_ascii_start(), [] | [b'{', ..]) =>
                {
                    self.in_array = true
                }
                [b']', ..] if self.in_array => self.in_array = false,
                _ => return Ok(true),
            }
            self.at += 1;
        }
    }

    fn read_line(&mut self) -> Result<bool> {
        let room = RECORD_BYTES + 1 - (self.text.len() - self.at);
        let more = self.lines.read(&mut self.text, room)?;
        if self.text.len() - self.at <= RECORD_BYTES {
            return Ok(more);
        }
        let (path, line) = (self.lines.path.display(), self.newlines + 1);
        Err(Error::input(format!(
            "{path}: the record on line {line} is longer than the limit of {} MiB",
            RECORD_BYTES >> 20
        ))
        .with_hint("archive a copy without that record, or with one message to a line"))
    }

    /// The length of the value or the damage at `at`. `None` if the log ends within it.
    fn measure(&mut self) -> Result<Option<usize>> {
        let mut more = true;
        while self.text[self.at] == b'{' {
            let rest = &self.text[self.at..];
            let rest = if self.at < self.broken_until { first_line(rest) } else { rest };
            let mut values = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
            let Some(Err(fault)) = values.next() else { return Ok(Some(values.byte_offset())) };
            if self.at < self.broken_until {
                break;
            }
            if !fault.is_eof() || !more {
                let parsed = rest.split_inclusive(|byte| *byte == b'\n').take(fault.line() - 1);
                self.broken_until = self.at + parsed.map(<[u8]>::len).sum::<usize>();
                break;
            }
            // Doubling what is held keeps the parsing of a long document linear.
            let wanted = self.text.len() + rest.len();
            while more && self.text.len() < wanted.min(self.at + RECORD_BYTES + 1) {
                more = self.read_line()?;
            }
        }
        let rest = &self.text[self.at..];
        let line = first_line(rest);
        if let Some(torn) = torn::length(line.trim_ascii_end(), line.len() < rest.len()) {
            self.was_torn = true;
            return Ok(Some(torn));
        }
        match line {
            line if line.len() == rest.len() => Ok(None),
            line if line.trim_ascii() == b"{" => self.measure_broken_block(),
            line => Ok(Some(line.trim_ascii_end().len())),
        }
    }

    /// A pretty-printed record that does not parse ends where the indentation comes back.
    fn measure_broken_block(&mut self) -> Result<Option<usize>> {
        let indent = |text: &[u8]| text.iter().take_while(|byte| b" \t".contains(byte)).count();
        let own =
            self.text[..self.at].iter().rev().take_while(|byte| b" \t".contains(byte)).count();
        let mut start = self.at;
        loop {
            start += first_line(&self.text[start..]).len() + 1;
            if start >= self.text.len() && !self.read_line()? {
                return Ok(None);
            }
            let indent = indent(&self.text[start..]);
            match self.text.get(start + indent) {
                Some(b'{') if indent <= own => return Ok(Some(start - 1 - self.at)),
                Some(b'}') if indent <= own => return Ok(Some(start + indent + 1 - self.at)),
                _ => {}
            }
        }
    }
}

/// What `parse` makes of each record and its line, up to any damage. That is for the log's own
/// reader to report.
pub fn scan<T>(log: &Path, parse: impl Fn(&str, u64) -> T) -> impl Iterator<Item = T> {
    let mut records = Records::open(log, Position::default()).ok();
    std::iter::from_fn(move || {
        let record = records.as_mut()?.next_record(false, &mut Vec::new()).ok()??;
        Some(parse(&record.text, record.line))
    })
}

const HOLE: &str = "has NUL bytes where records may have been";

fn warn_once(warned: &mut Vec<&str>, fault: &'static str, line: u64, events: &mut Vec<Event>) {
    if !warned.contains(&fault) {
        warned.push(fault);
        events.push(Event::Warning(format!("line {line} {fault}")));
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(b'\n', text).unwrap_or(text.len())]
}
