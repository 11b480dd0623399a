//! Remembers how far each log is archived, so that a growing log is not read again from its start.
//!
//! This is only a cache. Without it, the log is compared with the chapters themselves.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Log;
use super::feed::Snapshot;
use super::frontier::Frontier;
use super::seen::Seen;
use super::session::Done;
use super::titles::Recent;
use crate::archive::Archive;
use crate::conversation::SessionKey;
use crate::hosts::{self, Source};
use crate::store::Id;

/// A reader's state means something only to the version that wrote it.
const WRITER: &str = env!("CARGO_PKG_VERSION");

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
    pub recent_titles: Option<Recent>,
    pub snapshot: Option<Snapshot>,
    /// Nothing that was seen is left to archive.
    pub is_complete: bool,
    pub frontier: Frontier,
}

impl Bookmark {
    /// Whether this version made it, from this file. [`Seen`] tells if the file has changed.
    pub fn is_of(&self, log: &Log) -> bool {
        self.source == log.source && self.writer == WRITER
    }

    /// A database may keep its newest rows in another file, so its size and time tell nothing.
    fn is_settled(&self) -> bool {
        let Ok(file) = fs::metadata(&self.source.path) else { return true };
        self.is_complete
            && self.source.part.is_none()
            && file.len() == self.seen.bytes()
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
