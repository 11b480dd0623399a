//! Chapters whose bounds and labels were chosen by the user or a model.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::feed::Feed;
use super::kin::Openings;
use super::scribe::Scribe;
use super::session::{read_all, within_reach};
use super::{Log, Reach};
use crate::archive::Archive;
use crate::conversation::{Kind, Step};
use crate::error::{Error, Result};
use crate::text::{grouped, one_line, shorten};

/// Spoken entries `from` to `to`, both included, counted from 1 through the session.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Range {
    pub from: usize,
    pub to: usize,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub summary: String,
}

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

impl Range {
    /// Reads `[{"from", "to", "title", "summary"}]`. `name` is where the text came from.
    pub fn parse_list(json: &str, name: &str) -> Result<Vec<Self>> {
        serde_json::from_str(json).map_err(|cause| {
            Error::usage(format!("{name} is not a list of ranges: {cause}"))
                .with_hint(r#"write it as [{"from": 1, "to": 8, "title": "…", "summary": "…"}]"#)
        })
    }
}

impl Archive {
    /// The turns of a log that are not archived yet, from which ranges can be chosen.
    pub(crate) fn segment(&self, log: &Log) -> Result<Vec<Turn>> {
        let mut start = self.start(log, false, &Openings::default())?;
        let (mut turns, mut next) =
            (Vec::<Turn>::new(), self.next_entry_number(&log.header.key, &start.place)?);
        while let Some(step) = start.feed.next()? {
            if step.entry.kind.is_spoken() {
                if turns.last().is_none_or(|turn| turn.finished) {
                    let prompt = step
                        .entry
                        .texts()
                        .next()
                        .filter(|_| step.entry.kind == Kind::Human)
                        .unwrap_or("(no prompt)");
                    let request = shorten(&one_line(&self.redacted(prompt)), 80);
                    turns.push(Turn { from: next, to: next, tokens: 0, finished: false, request });
                }
                next += 1;
            }
            if let Some(turn) = turns.last_mut() {
                (turn.to, turn.tokens, turn.finished) = (
                    next - 1,
                    turn.tokens + step.tokens,
                    turn.finished || step.ends_turn.is_some(),
                );
            }
        }
        Ok(turns)
    }
}

/// Commits exactly the chapters that `ranges` describe, and returns the rest of the log.
pub fn write(
    ranges: &[Range],
    reach: Reach,
    feed: &mut Feed<'_>,
    scribe: &mut Scribe<'_>,
) -> Result<Vec<Step>> {
    let mut steps = read_all(feed)?;
    let reachable = steps[..within_reach(&steps, reach)]
        .iter()
        .filter(|step| step.entry.kind.is_spoken())
        .count();
    check(ranges, scribe.next_entry, scribe.next_entry + reachable - 1).map_err(|fault| {
        Error::usage(format!("refused the ranges: {fault}"))
            .with_hint("`git chapters segment` lists the turns that are left, with their numbers")
    })?;
    for range in ranges {
        let mut spoken = steps.iter().enumerate().filter(|(_, step)| step.entry.kind.is_spoken());
        let end = spoken.nth(range.to - range.from + 1).map_or(steps.len(), |(at, _)| at);
        scribe.write(steps.drain(..end).collect(), feed.unit(), Some(range))?;
    }
    Ok(steps)
}

fn check(ranges: &[Range], first: usize, last: usize) -> Result<(), String> {
    let mut expected = first;
    for (Range { from, to, .. }, number) in ranges.iter().zip(1..) {
        let fault = match () {
            () if to < from => "is inverted, and so empty".to_owned(),
            () if *from == 0 => "starts at 0, but entries are counted from 1".to_owned(),
            () if *from < expected && number == 1 => {
                format!("overlaps what is archived already, which ends at {}", expected - 1)
            }
            () if *from < expected => {
                format!("overlaps the one before, which ends at {}", expected - 1)
            }
            () if *from > expected => format!("leaves a gap: it must start at {expected}"),
            () if *to > last => format!("goes past the last finished turn, which ends at {last}"),
            () => {
                expected = to + 1;
                continue;
            }
        };
        return Err(format!("range {number} ({from}–{to}) {fault}"));
    }
    if ranges.is_empty() { Err("the list is empty".to_owned()) } else { Ok(()) }
}
