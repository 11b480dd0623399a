//! A log's first line, and how much of what follows was copied from a parent.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::NAME;
use super::record::{EndSeed, Record, count};
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::{Error, Result};
use crate::hosts::records::{self, Position, Records};
use crate::hosts::time;

const END_SEED: &str = "session/end-seed";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opening {
    r#type: String,
    pub id: String,
    #[serde(default, deserialize_with = "count")]
    version: Option<u64>,
    #[serde(default)]
    created_at: Value,
    cwd: Option<PathBuf>,
    parent_session: Option<String>,
    origin: Option<String>,
    is_seeded: Option<bool>,
    /// Before v2: how many events were copied.
    seed_length: Option<u64>,
}

/// Where a fork's copy of its parent ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum CopyEnd {
    /// After this many events.
    Events(u64),
    /// At the last of this many markers. A fork of a fork has copied its parent's too.
    Markers(u64),
}

impl Opening {
    pub fn of(log: &Path) -> Result<Self> {
        let parse = |record: &str| {
            serde_json::from_str::<Self>(record).ok().filter(|first| first.r#type == "session")
        };
        records::first(log, parse)?.ok_or_else(|| {
            Error::input(format!("{} does not open with a dsh session header", log.display()))
                .with_hint("archive a whole copy of the log")
        })
    }

    pub fn is_subagent(&self) -> bool {
        self.origin.as_deref() == Some("subagent")
    }

    pub fn seed(&self, log: &Path) -> Result<Option<CopyEnd>> {
        if self.is_seeded != Some(true) {
            return Ok(self.seed_length.filter(|length| *length > 0).map(CopyEnd::Events));
        }
        let mut records = Records::open(log, Position::default())?;
        let mut markers = 0;
        while let Some(text) = records.next(&mut Vec::new())? {
            let marks = text.contains("end-seed")
                && serde_json::from_str(&text).is_ok_and(|record| ends_inherited(&record));
            markers += u64::from(marks);
        }
        Ok(Some(CopyEnd::Markers(markers.max(1))))
    }
}

impl CopyEnd {
    /// What is left of the copy after `record`.
    pub fn after(self, record: &Record) -> Option<Self> {
        match self {
            Self::Events(length) => {
                let ends = record.seq.map_or(record.r#type == END_SEED, |seq| seq >= length - 1);
                (!ends).then_some(self)
            }
            Self::Markers(left) if ends_inherited(record) => {
                (left > 1).then(|| Self::Markers(left - 1))
            }
            Self::Markers(_) => Some(self),
        }
    }
}

/// Without the flag, the same event only marks a resume.
fn ends_inherited(record: &Record) -> bool {
    record.r#type == END_SEED && record.data().is_ok_and(|end: EndSeed| end.inherited)
}

impl From<Opening> for Header {
    fn from(opening: Opening) -> Self {
        let seeded = opening.is_seeded == Some(true) || opening.seed_length > Some(0);
        Self {
            subagent: opening.is_subagent(),
            started: time::parse(&opening.created_at),
            directory: opening.cwd,
            format: Some(format!("v{}", opening.version.unwrap_or(0))),
            parent: opening.parent_session.map(|id| SessionKey::new(NAME, id)),
            copied: if seeded { Copied::Marked } else { Copied::No },
            ..Self::new(SessionKey::new(NAME, opening.id))
        }
    }
}
