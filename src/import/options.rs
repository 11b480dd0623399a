//! How much of a log to take, and where to cut it.

use serde::Deserialize;

use crate::error::{Error, Result};

/// How much of a log to take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// Only chapters that are full. The rest waits for more.
    FullChapters,
    /// Up to the last turn that finished, failed or was interrupted. In a log that has been still
    /// for an hour, every turn has.
    #[default]
    FinishedTurns,
    /// Also the open turn, up to its last complete result.
    OpenTurn,
    /// All that the log holds.
    Everything,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub reach: Reach,
    /// Trusts that a log has only grown since it was last read, and looks only at new subagents.
    pub quick: bool,
    /// The chapters to make of the first log, in place of our own cuts.
    pub ranges: Option<Vec<Range>>,
}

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
