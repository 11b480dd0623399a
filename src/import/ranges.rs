//! Chapters whose bounds and labels were chosen by the user or a model.

use serde::Deserialize;

use super::Reach;
use super::session::{read_all, within_reach};
use super::steps::StepReader;
use super::writer::ChapterWriter;
use crate::conversation::Step;
use crate::error::{Error, Result};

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

impl Range {
    /// Reads `[{"from", "to", "title", "summary"}]`. `name` is where the text came from.
    pub fn parse_list(json: &str, name: &str) -> Result<Vec<Self>> {
        serde_json::from_str(json).map_err(|cause| {
            Error::usage(format!("{name} is not a list of ranges: {cause}"))
                .with_hint(r#"write it as [{"from": 1, "to": 8, "title": "…", "summary": "…"}]"#)
        })
    }
}

/// Commits exactly the chapters that `ranges` describe, and returns the rest of the log.
pub fn write(
    ranges: &[Range],
    reach: Reach,
    reader: &mut StepReader<'_>,
    writer: &mut ChapterWriter<'_>,
) -> Result<Vec<Step>> {
    let mut steps = read_all(reader)?;
    let reachable = steps[..within_reach(&steps, reach)]
        .iter()
        .filter(|step| step.entry.kind.is_spoken())
        .count();
    check(ranges, writer.next_entry, writer.next_entry + reachable - 1).map_err(|fault| {
        Error::usage(format!("refused the ranges: {fault}"))
            .with_hint("`git chapters segment` lists the turns that are left, with their numbers")
    })?;
    for range in ranges {
        let mut spoken = steps.iter().enumerate().filter(|(_, step)| step.entry.kind.is_spoken());
        let end = spoken.nth(range.to - range.from + 1).map_or(steps.len(), |(at, _)| at);
        writer.write(steps.drain(..end).collect(), reader.unit(), Some(range))?;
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
