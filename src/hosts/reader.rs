//! The contract between a host's reader and the rest of the program.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::records::Position;
use crate::conversation::Event;
use crate::error::{IoContext, Result};

/// Where one session's conversation is kept.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Source {
    pub path: PathBuf,
    /// Which session, where one file holds several.
    pub part: Option<String>,
}

impl From<PathBuf> for Source {
    fn from(path: PathBuf) -> Self {
        Self { path, part: None }
    }
}

/// What a session's log is like now. Two are equal only if it seems not to have changed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub bytes: u64,
    pub written: Option<Timestamp>,
    /// Set where the bytes of the file say nothing of one session, as in a database.
    pub digest: Option<u64>,
}

impl Revision {
    pub fn of_file(path: &Path) -> Result<Self> {
        let file = path.metadata().or_cannot("read", path)?;
        let written = file.modified().ok().and_then(|time| time.try_into().ok());
        Ok(Self { bytes: file.len(), written, digest: None })
    }
}

/// Streams a log as events, in bounded memory.
///
/// Logs grow, so a reader keeps two promises. The entries of a prefix of a log are a prefix of the
/// entries of the whole. And a reader opened at a mark gives exactly what the reader that made the
/// mark would have given next.
pub trait Reader {
    /// Appends the events of the next record, which may have none. False at the end of the log.
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool>;

    /// Where the last record was.
    fn place(&self) -> Place;

    /// A way back to this point, or `None` if the log can only be read from its start.
    fn mark(&self) -> Option<Mark>;
}

/// A record's position, in the terms that a person would use to find it in the log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    /// `line`, `seq` or `message`.
    pub unit: &'static str,
    pub number: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub position: Position,
    /// The reader's own state, as JSON. Small, however long the log.
    pub state: String,
}
