//! Keeps what a reader needs to go on in a log where it left off.
//!
//! This is only a cache: any failure is a miss, after which the log is compared with the chapters.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Log;
use crate::hosts::Source;
use crate::store::Store;

/// A reader's state means something only to the version that wrote it.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    version: String,
    source: Source,
    state: T,
}

pub fn load<T: DeserializeOwned>(store: &Store, log: &Log) -> Option<T> {
    let saved: Saved<T> = store.read_cache(&name(log))?;
    (saved.version == VERSION && saved.source == log.source).then_some(saved.state)
}

pub fn save(store: &Store, log: &Log, state: &impl Serialize) {
    let saved = Saved { version: VERSION.to_owned(), source: log.source.clone(), state };
    store.write_cache(&name(log), &saved);
}

fn name(log: &Log) -> String {
    format!("resume/{}", log.header.key.digest())
}
