//! Lists the turns that are not archived yet, numbered as `--chapters` wants them.

use std::fmt;

use serde::Serialize;

use crate::context::Context;
use crate::conversation::Kind;
use crate::error::Result;
use crate::import::relatives::Relatives;
use crate::import::{attach, writer};
use crate::logs::Log;
use crate::text::{grouped, one_line, shorten};

/// A turn that is not archived yet, numbered as ranges are.
#[derive(Debug, Clone, Serialize)]
pub struct Turn {
    pub from: usize,
    pub to: usize,
    /// About how much of a chapter it would take.
    pub tokens: usize,
    pub finished: bool,
    /// How its prompt begins.
    pub request: String,
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (span, open) =
            (format!("{}–{}", self.from, self.to), if self.finished { "" } else { " (open)" });
        write!(f, "{span:>11}  {:>7} tokens  {}{open}", grouped(self.tokens), self.request)
    }
}

/// The turns of a log that are not archived yet, from which ranges can be chosen.
pub fn segment(cx: &Context, log: &Log) -> Result<Vec<Turn>> {
    let mut start = attach::start(cx, log, false, &Relatives::default())?;
    let (mut turns, mut next) =
        (Vec::<Turn>::new(), writer::next_entry_number(&cx.store, &log.header.key, &start.point)?);
    while let Some(step) = start.reader.next()? {
        if step.entry.kind.is_spoken() {
            if turns.last().is_none_or(|turn| turn.finished) {
                let prompt = step.entry.texts().next().filter(|_| step.entry.kind == Kind::Human);
                let request = shorten(&one_line(&cx.redacted(prompt.unwrap_or("(no prompt)"))), 80);
                turns.push(Turn { from: next, to: next, tokens: 0, finished: false, request });
            }
            next += 1;
        }
        if let Some(turn) = turns.last_mut() {
            (turn.to, turn.tokens, turn.finished) =
                (next - 1, turn.tokens + step.tokens, turn.finished || step.ends_turn.is_some());
        }
    }
    Ok(turns)
}
