//! Where one record ends and the next begins.
//!
//! The functions that return an `Option` give `None` when they need more of the text.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use memchr::{memchr, memchr2};
use serde::de::IgnoredAny;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
static JOINED: LazyLock<Finder> = LazyLock::new(|| Finder::new("}{"));

/// What stands at the start of the window.
pub enum Piece {
    /// This many bytes that hold nothing.
    Gap(usize),
    /// This many NUL bytes, as a crash leaves them.
    Hole(usize),
    ArrayStart,
    ArrayEnd,
    /// This many bytes of a record, or of damage that should be kept in one piece.
    Record(usize),
}

#[derive(Default)]
pub struct Layout {
    pub in_array: bool,
    /// How far the piece stands from the start of its line.
    pub indent: usize,
    /// Whether a record came before it on that line, which may then be very long.
    pub shares_line: bool,
    /// Bytes that were parsed in vain, in search of a broken record's end.
    pub wasted: u64,
    /// Whether the window holds all that is left.
    pub last: bool,
}

impl Layout {
    pub fn piece(&mut self, window: &[u8]) -> Option<Piece> {
        let run = |of: fn(&u8) -> bool| window.iter().take_while(|byte| of(byte)).count();
        match *window.first()? {
            b'{' if !self.in_array && !self.shares_line => {
                whole_line(window).or_else(|| self.value(window)).map(Piece::Record)
            }
            b'{' => self.value(window).map(Piece::Record),
            b'[' => match window[1..].trim_ascii_start().first()? {
                b'{' => Some(Piece::ArrayStart),
                _ => self.value(window).map(Piece::Record),
            },
            b']' if self.in_array => Some(Piece::ArrayEnd),
            0 => Some(Piece::Hole(run(|byte| *byte == 0))),
            byte if is_gap(&byte) => Some(Piece::Gap(run(is_gap))),
            _ if window.starts_with(BYTE_ORDER_MARK) => Some(Piece::Gap(BYTE_ORDER_MARK.len())),
            _ => line_end(window).map(Piece::Record),
        }
    }

    pub fn pass_gap(&mut self, gap: &[u8]) {
        match memchr::memrchr2(b'\n', b'\r', gap) {
            Some(line_end) => (self.indent, self.shares_line) = (gap.len() - line_end - 1, false),
            None => self.indent += gap.len(),
        }
    }

    /// The slow way: parse to find the end.
    fn value(&mut self, window: &[u8]) -> Option<usize> {
        let mut values = serde_json::Deserializer::from_slice(window).into_iter::<IgnoredAny>();
        let Err(fault) = values.next()? else { return Some(values.byte_offset()) };
        let reached = offset_of(&fault, window);
        // Not `is_eof`: a number that the window cuts short is called invalid.
        let unfinished = reached >= window.len();
        if unfinished && !self.last {
            return None;
        }
        self.wasted += reached as u64;
        let first = line_end(window)?;
        if window[..first].trim_ascii().len() > 1 {
            return Some(first);
        }
        let last = (self.last && !unfinished).then_some(window.len());
        self.end_of_broken_block(window, first).or(last)
    }

    /// A pretty-printed record that does not parse ends where the indentation comes back.
    fn end_of_broken_block(&self, window: &[u8], mut end: usize) -> Option<usize> {
        loop {
            let start = end + memchr(b'\n', &window[end..])? + 1;
            let indent = window[start..].iter().take_while(|byte| b" \t".contains(byte)).count();
            match window.get(start + indent)? {
                b'{' if indent <= self.indent => return Some(start - 1),
                b'}' if indent <= self.indent => return Some(start + indent + 1),
                _ => end = start,
            }
        }
    }
}

/// The common case, with no parsing: one object on a line of its own.
fn whole_line(window: &[u8]) -> Option<usize> {
    let line = window[..line_end(window)?].trim_ascii_end();
    (line.ends_with(b"}") && JOINED.find(line).is_none()).then_some(line.len())
}

fn line_end(window: &[u8]) -> Option<usize> {
    memchr2(b'\n', b'\r', window)
}

fn is_gap(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b','
}

fn offset_of(fault: &serde_json::Error, window: &[u8]) -> usize {
    let earlier_lines = memchr::memchr_iter(b'\n', window).take(fault.line().saturating_sub(1));
    earlier_lines.last().map_or(0, |newline| newline + 1) + fault.column()
}
