//! The host sometimes appends messages again, as when it resumes or compacts a session.

use std::collections::{HashSet, VecDeque};
use std::hash::{Hash, Hasher};
use std::path::Path;

use jiff::Timestamp;
use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use super::record::{Record, usable};
use crate::hosts::records;

const RECENT: usize = 48;

/// A mark has room only for the latest records. One that is no newer than those left out makes a
/// resumed reader look through the log again.
#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    recent: VecDeque<(u64, Option<Timestamp>)>,
    left_out_until: Option<Timestamp>,
    /// Every record so far, unless reading was resumed.
    #[serde(skip)]
    all: Option<HashSet<u64>>,
}

impl Seen {
    pub fn from_start() -> Self {
        Self { all: Some(HashSet::new()), ..Self::default() }
    }

    /// Notes the record on `line` of `log`, and says whether it came before.
    pub fn is_repeat(&mut self, id: u64, time: Option<Timestamp>, log: &Path, line: u64) -> bool {
        if self.all.is_none() && self.left_out_until.is_some() && time <= self.left_out_until {
            self.all = Some(before(log, line));
        }
        let is_known = self.all.as_mut().is_some_and(|all| !all.insert(id));
        if is_known || self.recent.iter().any(|(recent, _)| *recent == id) {
            return true;
        }
        self.recent.push_back((id, time));
        if self.recent.len() > RECENT {
            let time = self.recent.pop_front().and_then(|(_, time)| time);
            self.left_out_until = self.left_out_until.max(time.or(Some(Timestamp::UNIX_EPOCH)));
        }
        false
    }
}

/// The uuid together with what was said, so that a uuid which is used again costs no words.
pub fn identity(record: &Record) -> Option<u64> {
    let mut hasher = FxHasher::default();
    (usable(&record.uuid)?, &record.kind, &record.subtype).hash(&mut hasher);
    [record.attachment, record.content].map(|raw| raw.map(|raw| raw.get())).hash(&mut hasher);
    for block in record.message.iter().flat_map(|message| &message.content.0) {
        (&block.text, &block.thinking, &block.id, &block.tool_use_id).hash(&mut hasher);
    }
    // A progress report is no part of the conversation, and would crowd out what is.
    (record.kind != "progress").then(|| hasher.finish())
}

/// The log was just read this far. If it now cannot be, a repeat is kept rather than a message lost.
fn before(log: &Path, line: u64) -> HashSet<u64> {
    let ids =
        records::scan(log, |text, at| (at < line).then(|| identity(&Record::parse(text).ok()?)));
    ids.map_while(|id| id).flatten().collect()
}
