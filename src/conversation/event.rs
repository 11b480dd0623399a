//! What a reader reports as it goes through a log.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Entry;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Entry(Entry),
    /// Chapters of format 1 lack the entry just before.
    NewlyRead,
    /// An entry that the log holds twice, or that is another session's. It is not archived, but
    /// chapters of format 1 hold it.
    Repeat(Entry),
    /// The turn is over. Repeating this with no entry between is harmless.
    TurnEnd(Outcome),
    /// The entry just before proposed this plan. Both come from one record.
    Plan(String),
    /// A verdict on the session's newest plan, given by the entry just before. The last one wins.
    Verdict(Verdict),
    /// The user abandoned this many of the latest turns. They stay in the archive.
    Rewind {
        turns: usize,
    },
    /// Everything so far was a copy of the parent's history; see [`Copied::Marked`](super::Copied).
    CopyEnds,
    /// The session goes on in this folder.
    Moved(PathBuf),
    Fact(Fact),
    /// A record that was not understood, by a short name for its kind: counted and reported.
    /// One that may hold conversation also gives a [`Kind::Raw`](super::Kind) entry.
    Unknown(String),
    /// Something that the user should hear, such as a side file that could not be read.
    Warning(String),
}

impl From<Entry> for Event {
    fn from(entry: Entry) -> Self {
        Self::Entry(entry)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Completed,
    Interrupted,
    /// With the host's words for why.
    Failed(String),
}

impl Outcome {
    /// Words to follow "The turn", unless it was completed.
    pub fn why_it_stopped(&self) -> Option<String> {
        match self {
            Self::Completed => None,
            Self::Interrupted => Some("was interrupted".to_owned()),
            Self::Failed(why) => Some(format!("failed: {}", why.trim().trim_end_matches('.'))),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Verdict {
    Approved,
    Rejected,
    Dismissed,
    Pending,
    Unknown,
}

/// Something about the session as a whole. The last of each kind wins.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fact {
    Title(String),
    Model(String),
    Branch(String),
    /// Whether the session is in plan mode.
    Planning(bool),
    /// The model's context window, in tokens.
    Window(usize),
    /// The fixed header of each request: system prompt and tool schemas, in tokens.
    SystemTokens(usize),
}
