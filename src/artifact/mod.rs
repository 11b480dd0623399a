//! Works inside one big text, a page at a time: its outline, the lines that match, or a stretch
//! of it. All pure functions.

mod cost;
mod find;
mod json;
mod lines;
mod outline;
mod page;
#[cfg(test)]
mod tests;

use serde::Serialize;

pub use self::find::pattern;
pub use self::lines::{Cursor, excerpt};
use self::page::{Row, Sheet};
use crate::error::{Error, Result};

/// The size of a page, in tokens, unless another is asked for.
pub const PAGE_TOKENS: usize = 2000;

#[derive(Debug, Clone)]
pub enum Action {
    Toc,
    /// The lines that match, each with `context` lines on either side.
    Search {
        query: String,
        regex: bool,
        context: usize,
    },
    Read,
}

/// Which part of the text to work in, and how much to answer with.
#[derive(Debug, Clone, Copy)]
pub struct Paging {
    pub from: Cursor,
    /// The last line to look at.
    pub to: Option<usize>,
    pub tokens: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Page {
    /// When reading, the very bytes of the text: pages joined together give the whole.
    pub text: String,
    /// What this page holds, and what remains.
    pub status: String,
    /// Where the next page starts, if there is one.
    pub next: Option<Cursor>,
}

impl Page {
    /// The text, then a line on what remains. `go_on` words the way to ask for the next page.
    pub fn render(&self, go_on: impl Fn(Cursor) -> String) -> String {
        let line_end = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        let next = self.next.map(|next| format!("; continue with {}", go_on(next)));
        format!("{}{line_end}[{}{}]\n", self.text, self.status, next.unwrap_or_default())
    }
}

/// The last line of a range in a text of `total` lines. It is an error if the range holds none.
pub fn last_line(first: usize, last: Option<usize>, total: usize) -> Result<usize> {
    let last = last.unwrap_or(usize::MAX);
    if first > total.max(1) {
        return Err(Error::usage(format!("there is no line {first}: the text has {total}"))
            .with_hint("start from an earlier line"));
    }
    if last < first {
        return Err(Error::usage(format!("the range from line {first} to line {last} is empty"))
            .with_hint("end the range at or after its start"));
    }
    Ok(last.min(total))
}

pub fn answer(text: &str, action: &Action, paging: Paging) -> Result<Page> {
    let sheet = Sheet::new(paging.tokens)?;
    let total = text.lines().count();
    let last = last_line(paging.from.line, paging.to, total)?;
    let wanted = |row: &Row| row.at >= paging.from && row.at.line <= last;
    Ok(match action {
        Action::Read => sheet.read(text, paging.from, last, total),
        Action::Toc => {
            let rows = outline::rows(text).into_iter().filter(wanted);
            let about = format!("in {total} lines, ~{} tokens", crate::tokens::estimate(text));
            sheet.list(rows, "sections", &about)
        }
        Action::Search { query, regex, context } => {
            let (patterns, about) = find::patterns(text, query, *regex)?;
            let rows = find::rows(text, &patterns, *context, paging.from, last);
            sheet.list(rows, "matches", &format!("in {total} lines{about}"))
        }
    })
}
