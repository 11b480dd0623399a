//! Remembers how far each log is archived, so that a growing log is not read again from its start.
//!
//! This is only a cache. Without it, the log is compared with the chapters themselves.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Log;
use super::feed::Snapshot;
use super::frontier::Frontier;
use super::session::Done;
use crate::archive::Archive;
use crate::conversation::SessionKey;
use crate::error::{IoContext, Result};
use crate::hosts::{self, Source};
use crate::store::Id;

/// A reader's state means something only to the version that wrote it.
const WRITER: &str = env!("CARGO_PKG_VERSION");

/// How much of the end of what was read a quick check looks at.
const TAIL_BYTES: u64 = 4096;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bookmark {
    pub writer: String,
    pub key: SessionKey,
    pub source: Source,
    /// Where the session ran, or else where it was archived. `None` for a subagent.
    pub directory: Option<PathBuf>,
    pub active: Option<Timestamp>,
    pub seen: Seen,
    /// The line that the log matched, and its tip then.
    pub line: Option<(String, Id)>,
    /// How many of the log's steps that line holds.
    pub position: usize,
    pub snapshot: Option<Snapshot>,
    /// Nothing that was seen is left to archive.
    pub is_complete: bool,
    pub frontier: Frontier,
}

/// Checksums of the bytes that a log held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    bytes: u64,
    whole: u32,
    tail: u32,
}

impl Seen {
    /// Extends these checksums to all that the file holds now.
    pub fn extended(self, path: &Path) -> Result<Self> {
        let extend = || {
            let mut file = File::open(path)?;
            let bytes = file.metadata()?.len();
            let whole = checksum(&mut file, self.whole, self.bytes..bytes)?;
            Ok(Self {
                bytes,
                whole,
                tail: checksum(&mut file, 0, bytes.saturating_sub(TAIL_BYTES)..bytes)?,
            })
        };
        extend().or_cannot("read", path)
    }

    fn still_holds(self, path: &Path, quick: bool) -> bool {
        let (start, expected) = if quick {
            (self.bytes.saturating_sub(TAIL_BYTES), self.tail)
        } else {
            (0, self.whole)
        };
        File::open(path)
            .and_then(|mut file| checksum(&mut file, 0, start..self.bytes))
            .is_ok_and(|found| found == expected)
    }
}

fn checksum(file: &mut File, so_far: u32, range: std::ops::Range<u64>) -> io::Result<u32> {
    file.seek(SeekFrom::Start(range.start))?;
    let length = range.end.saturating_sub(range.start);
    let (mut rest, mut hasher) = (file.take(length), crc32fast::Hasher::new_with_initial(so_far));
    let mut buffer = vec![0; length.min(128 << 10) as usize];
    while let read @ 1.. = rest.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize())
}

impl Bookmark {
    pub fn is_valid_for(&self, log: &Log, quick: bool) -> bool {
        self.source == log.source
            && self.writer == WRITER
            && self.seen.still_holds(&log.source.path, quick)
    }

    /// A database may keep its newest rows in another file, so its size and time tell nothing.
    fn is_settled(&self) -> bool {
        let Ok(file) = fs::metadata(&self.source.path) else { return true };
        self.is_complete
            && self.source.part.is_none()
            && file.len() == self.seen.bytes
            && file.modified().ok().and_then(|time| time.try_into().ok()) == self.active
    }

    pub fn writer() -> String {
        WRITER.to_owned()
    }
}

impl Archive {
    pub(super) fn bookmark(&self, key: &SessionKey) -> Option<Bookmark> {
        self.store.read_cache(&cache_name(key))
    }

    pub(super) fn write_bookmark(&self, bookmark: &Bookmark) {
        self.store.write_cache(&cache_name(&bookmark.key), bookmark);
    }

    pub(super) fn keep_bookmark(&self, done: &Done) {
        if let Some(bookmark) = &done.bookmark {
            self.write_bookmark(bookmark);
            self.remember_window(&done.report.key.host, &done.report.facts, bookmark.active);
        }
    }

    /// A session's log, if it is on this machine: where its host keeps it, else where it was last read.
    pub(crate) fn log_of(&self, key: &SessionKey) -> Option<Log> {
        let host = hosts::named(&key.host).ok()?;
        let with_host =
            host.find_session(&self.environment, &key.id).filter(|_| key.agent.is_none());
        let sources =
            with_host.into_iter().chain(self.bookmark(key).map(|bookmark| bookmark.source));
        sources.filter_map(|source| Log::of(host, source).ok()).find(|log| log.header.key == *key)
    }

    /// Each session that was archived from a log on this machine, where it ran, and when it last did.
    pub(in crate::archive) fn sessions_read_here(
        &self,
    ) -> Vec<(SessionKey, Option<PathBuf>, Option<Timestamp>)> {
        self.bookmarks()
            .map(|bookmark| (bookmark.key, bookmark.directory, bookmark.active))
            .collect()
    }

    /// The project's logs and those that were archived by hand, less any that is known to be
    /// archived whole and has not been written to since.
    pub(in crate::archive) fn logs_with_news(&self) -> Vec<Log> {
        let (settled, unsettled): (Vec<_>, Vec<_>) =
            self.bookmarks().partition(Bookmark::is_settled);
        let settled: HashSet<_> = settled.into_iter().map(|bookmark| bookmark.source).collect();
        let (mut logs, failures) = self.project_logs();
        failures.iter().for_each(|failure| self.observer.warn(&failure.to_string()));
        logs.extend(unsettled.iter().filter_map(|bookmark| self.log_of(&bookmark.key)));
        logs.retain(|log| !settled.contains(&log.source));
        logs
    }

    fn bookmarks(&self) -> impl Iterator<Item = Bookmark> {
        let files = fs::read_dir(self.store.cache_path("logs")).into_iter().flatten().flatten();
        files.filter_map(|file| {
            self.store.read_cache(&format!("logs/{}", file.file_name().to_str()?))
        })
    }
}

fn cache_name(key: &SessionKey) -> String {
    format!("logs/{}.json", key.digest())
}
