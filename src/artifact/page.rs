//! Fills a page up to its limit, and says what is left.

use super::cost::{cost, head};
use super::{Cursor, Page};
use crate::error::{Error, Result};
use crate::tokens;

/// Tokens kept for the closing line.
const CLOSING: usize = 60;
const SMALLEST: usize = 100;

/// One item of a list.
pub struct Row {
    pub at: Cursor,
    /// Whole lines.
    pub text: String,
    /// Lines of context, which are given up if no page has room for them.
    pub before: String,
    pub after: String,
}

impl Row {
    pub fn new(at: Cursor, text: String) -> Self {
        Self { at, text, before: String::new(), after: String::new() }
    }

    fn cost(&self) -> usize {
        cost(&self.before) + cost(&self.text) + cost(&self.after)
    }
}

pub struct Sheet {
    room: usize,
}

impl Sheet {
    pub fn new(tokens: usize) -> Result<Self> {
        if tokens < SMALLEST {
            return Err(Error::usage(format!("a page of {tokens} tokens is too small"))
                .with_hint(format!("ask for at least {SMALLEST}")));
        }
        Ok(Self { room: tokens - CLOSING })
    }

    /// The text from `from` to the end of line `last`, or as much of it as fits.
    pub fn read(self, text: &str, from: Cursor, last: usize, total: usize) -> Page {
        let start = from.offset(text);
        let wanted = &text[start..Cursor::line(last + 1).offset(text)];
        let mut shown = head(wanted, self.room);
        // A line is split only when a page that stopped before it would be mostly empty.
        if let Some(end) = shown.rfind('\n')
            && shown.len() < wanted.len()
            && end >= shown.len() / 2
        {
            shown = &shown[..=end];
        }
        let (first, rest) = (Cursor::START.after(&text[..start]), &wanted[shown.len()..]);
        let end = first.after(shown);
        let last_shown = first.after(shown.strip_suffix('\n').unwrap_or(shown)).line;
        let mut status = format!("lines {}-{last_shown} of {total}", first.line.min(total));
        if text.is_empty() {
            status = "the text is empty".to_owned();
        } else if !rest.is_empty() {
            let cut = if end.column > 1 { ", cut inside the last" } else { "" };
            status += &format!("{cut}; ~{} tokens remain", tokens::estimate(rest));
        }
        Page { text: shown.to_owned(), status, next: (!rest.is_empty()).then_some(end) }
    }

    /// As many of the rows as fit, and always one, so that paging gets on.
    pub fn list(mut self, rows: impl Iterator<Item = Row>, noun: &str, about: &str) -> Page {
        let (mut text, mut shown, mut rows) = (String::new(), 0, rows.peekable());
        let mut remark = "";
        while let Some(row) = rows.next_if(|row| shown == 0 || row.cost() <= self.room) {
            if row.cost() <= self.room {
                text.extend([&*row.before, &row.text, &row.after]);
            } else {
                let fitting = head(&row.text, self.room);
                text.extend([fitting, if fitting.len() < row.text.len() { "…\n" } else { "" }]);
                if row.cost() > cost(&row.text) {
                    remark = "; no room for the context";
                }
            }
            self.room = self.room.saturating_sub(row.cost());
            shown += 1;
        }
        let next = rows.peek().map(|row| row.at);
        let status = match rows.count() {
            0 => format!("{noun}: {shown} {about}{remark}"),
            left => format!("{noun}: {shown} shown and {left} more {about}{remark}"),
        };
        Page { text, status, next }
    }
}
