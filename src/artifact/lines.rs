//! Places in a text, and short views of long lines.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

/// `LINE` or `LINE:COLUMN`, both from 1. Columns count bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cursor {
    pub line: usize,
    pub column: usize,
}

impl Cursor {
    pub const START: Self = Self::line(1);

    pub const fn line(line: usize) -> Self {
        Self { line, column: 1 }
    }

    /// Where one stands after passing over `text`.
    pub fn after(self, text: &str) -> Self {
        match text.rfind('\n') {
            None => Self { column: self.column + text.len(), ..self },
            Some(last) => Self {
                line: self.line + memchr::memchr_iter(b'\n', text.as_bytes()).count(),
                column: text.len() - last,
            },
        }
    }

    /// The byte offset in `text`. A column past its line's end stands for that end.
    pub fn offset(self, text: &str) -> usize {
        let start: usize = text.split_inclusive('\n').take(self.line - 1).map(str::len).sum();
        let line = text[start..].split('\n').next().unwrap_or_default();
        start + line.floor_char_boundary(self.column - 1)
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            1 => write!(f, "{}", self.line),
            column => write!(f, "{}:{column}", self.line),
        }
    }
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (line, column) = text.trim().split_once(':').unwrap_or((text.trim(), "1"));
        match (line.parse::<usize>(), column.parse::<usize>()) {
            (Ok(line), Ok(column)) => Ok(Self { line: line.max(1), column: column.max(1) }),
            _ => Err(format!("{text:?} is neither LINE nor LINE:COLUMN")),
        }
    }
}

impl Serialize for Cursor {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A part of a text, by the byte at which it starts.
pub struct Section {
    pub offset: usize,
    pub label: String,
}

/// About `width` bytes of `line` from shortly before `focus`, with `…` where it was cut.
pub fn excerpt(line: &str, focus: usize, width: usize) -> String {
    let start = focus.saturating_sub(width / 4).min(line.len().saturating_sub(width));
    let start = line.floor_char_boundary(start);
    let end = line.floor_char_boundary(start + width);
    let mark = |cut| if cut { "…" } else { "" };
    format!("{}{}{}", mark(start > 0), &line[start..end], mark(end < line.len()))
}
