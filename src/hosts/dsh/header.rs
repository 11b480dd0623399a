//! A log's first line, and how much of what follows was copied from a parent.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::NAME;
use super::record::{Record, number};
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::Result;
use crate::hosts::records::{self, Position, Records};
use crate::hosts::time;

const END_SEED: &str = "session/end-seed";

pub fn is_header(record: &Value) -> bool {
    record["type"] == "session" && record["id"].is_string()
}

pub fn first_line(log: &Path) -> Result<Value> {
    records::header(log, NAME, is_header)
}

pub fn read(first_line: &Value) -> Header {
    let text = |key: &str| first_line[key].as_str();
    let is_seeded = first_line["isSeeded"] == true || seed_length(first_line).is_some();
    Header {
        subagent: text("origin") == Some("subagent"),
        started: time::parse(&first_line["createdAt"]),
        directory: text("cwd").map(PathBuf::from),
        format: Some(format!("v{}", number(&first_line["version"]).unwrap_or(0))),
        parent: text("parentSession").map(|id| SessionKey::new(NAME, id)),
        copied: if is_seeded { Copied::Marked } else { Copied::No },
        ..Header::new(SessionKey::new(NAME, text("id").unwrap_or_default()))
    }
}

/// Before v2: how many events were copied.
fn seed_length(first_line: &Value) -> Option<u64> {
    number(&first_line["seedLength"]).filter(|length| *length > 0)
}

/// Where a fork's copy of its parent ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum CopyEnd {
    /// After this many events.
    Events(u64),
    /// At the last of this many markers. A fork of a fork has copied its parent's too.
    Markers(u64),
}

impl CopyEnd {
    pub fn of(log: &Path, first_line: &Value) -> Result<Option<Self>> {
        if first_line["isSeeded"] != true {
            return Ok(seed_length(first_line).map(Self::Events));
        }
        let mut records = Records::open(log, Position::default())?;
        let mut markers = 0;
        while let Some(text) = records.next(&mut Vec::new())? {
            let marks = text.contains("end-seed")
                && serde_json::from_str(&text).is_ok_and(|record| ends_inherited(&record));
            markers += u64::from(marks);
        }
        Ok(Some(Self::Markers(markers.max(1))))
    }

    /// What is left of the copy after `record`.
    pub fn after(self, record: &Record) -> Option<Self> {
        match self {
            Self::Events(length) => {
                let seq = number(&record.seq);
                let ends = seq.map_or(record.r#type == END_SEED, |seq| seq >= length - 1);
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
    record.r#type == END_SEED && record.data().is_ok_and(|end: Value| end["inherited"] == true)
}
