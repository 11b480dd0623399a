//! Remembers how far each log is archived, so that a growing log is not read again from its start.
//!
//! This is only a cache. Without it, the log is compared with the chapters themselves.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::pending::Pending;
use super::session::SessionResult;
use super::steps::ResumePoint;
use super::titles::Recent;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::hosts::{self, Source};
use crate::logs::fingerprint::Fingerprint;
use crate::logs::{self, Log};
use crate::store::{Id, Store};
use crate::window;

/// A reader's state means something only to the version that wrote it.
const WRITER: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ImportState {
    pub writer: String,
    pub key: SessionKey,
    pub source: Source,
    /// Where the session ran, or else where it was archived. `None` for a subagent.
    pub directory: Option<PathBuf>,
    pub active: Option<Timestamp>,
    pub seen: Fingerprint,
    /// The line that the log matched, and its tip then.
    pub line: Option<(String, Id)>,
    /// How many of the log's steps that line holds.
    pub position: usize,
    pub recent_titles: Option<Recent>,
    pub resume_point: Option<ResumePoint>,
    /// Nothing that was seen is left to archive.
    pub is_complete: bool,
    pub pending: Pending,
}

impl ImportState {
    /// Whether this version made it, from this file. [`Fingerprint`] tells if the file has changed.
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

pub fn bookmark(store: &Store, key: &SessionKey) -> Option<ImportState> {
    store.read_cache(&cache_name(key))
}

pub fn write_bookmark(store: &Store, bookmark: &ImportState) {
    store.write_cache(&cache_name(&bookmark.key), bookmark);
}

pub fn keep_bookmark(store: &Store, done: &SessionResult) {
    if let Some(bookmark) = &done.bookmark {
        write_bookmark(store, bookmark);
        window::remember_window(store, &done.report.key.host, &done.report.facts, bookmark.active);
    }
}

/// A session's log, if it is on this machine: where its host keeps it, else where it was last read.
pub fn log_of(cx: &Context, key: &SessionKey) -> Option<Log> {
    let host = hosts::named(&key.host).ok()?;
    let with_host = host.find_session(&cx.environment, &key.id).filter(|_| key.agent.is_none());
    let sources =
        with_host.into_iter().chain(bookmark(&cx.store, key).map(|bookmark| bookmark.source));
    sources.filter_map(|source| Log::of(host, source).ok()).find(|log| log.header.key == *key)
}

/// Each session that was archived from a log on this machine, where it ran, and when it last did.
pub fn sessions_read_here(store: &Store) -> Vec<(SessionKey, Option<PathBuf>, Option<Timestamp>)> {
    bookmarks(store).map(|bookmark| (bookmark.key, bookmark.directory, bookmark.active)).collect()
}

/// The project's logs and those that were archived by hand, less any that is known to be
/// archived whole and has not been written to since.
pub fn logs_with_news(cx: &Context) -> Vec<Log> {
    let (settled, unsettled): (Vec<_>, Vec<_>) =
        bookmarks(&cx.store).partition(ImportState::is_settled);
    let settled: HashSet<_> = settled.into_iter().map(|bookmark| bookmark.source).collect();
    let (mut logs, failures) = logs::project_logs(cx);
    failures.iter().for_each(|failure| cx.observer.warn(&failure.to_string()));
    logs.extend(unsettled.iter().filter_map(|bookmark| log_of(cx, &bookmark.key)));
    logs.retain(|log| !settled.contains(&log.source));
    logs
}

fn bookmarks(store: &Store) -> impl Iterator<Item = ImportState> {
    let files = fs::read_dir(store.cache_path("logs")).into_iter().flatten().flatten();
    files.filter_map(|file| store.read_cache(&format!("logs/{}", file.file_name().to_str()?)))
}

fn cache_name(key: &SessionKey) -> String {
    format!("logs/{}.json", key.digest())
}

pub fn logs_where(cx: &Context, is_wanted: impl Fn(&SessionKey) -> bool) -> Vec<Log> {
    let read_here = sessions_read_here(&cx.store).into_iter().map(|(key, ..)| key);
    let read_here = read_here.filter(&is_wanted).filter_map(|key| log_of(cx, &key));
    let mut seen = HashSet::new();
    read_here
        .chain(logs::project_logs(cx).0)
        .filter(|log| is_wanted(&log.header.key) && seen.insert(log.header.key.clone()))
        .collect()
}
