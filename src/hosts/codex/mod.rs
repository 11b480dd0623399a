//! Codex: `~/.codex/sessions/YYYY/MM/DD/rollout-<time>-<thread id>[_<segment id>].jsonl`.

mod app_server;
mod execution;
mod find;
mod history;
mod integration;
mod interpret;
mod item;
mod plan;
mod prompt;
mod read;
mod record;
mod repeats;
mod state;
#[cfg(test)]
mod tests;
mod tools;
mod trust;

use std::path::Path;

use serde_json::{Map, Value};

use self::find::Home;
use super::{Caller, Found, Host, Mark, Profile, Reader, Source, Window};
use crate::Environment;
use crate::conversation::Header;
use crate::error::Result;

const NAME: &str = "codex";

pub struct Codex;

impl Host for Codex {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 258_400, system: 15_000 },
            session_variable: Some("CODEX_THREAD_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        match record["type"].as_str() {
            Some("session_meta" | "response_item" | "event_msg") => record["payload"].is_object(),
            Some(_) => false,
            // The earliest logs open with a bare header.
            None => ["id", "timestamp", "instructions"].iter().all(|key| record.get(key).is_some()),
        }
    }

    fn header(&self, source: &Source) -> Result<Header> {
        history::header(&source.path)
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        Ok(Box::new(read::Thread::open(&source.path, from)?))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        Home::of_user(environment).map(|home| home.newest_of_each_thread()).unwrap_or_default()
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(Home::of_user(environment).and_then(|home| home.segments(id).pop()).map(Source::from))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        Home::of_log(&parent.path).segments(name).pop().map(Source::from)
    }

    fn mcp_caller(&self, meta: &Map<String, Value>) -> Option<Caller> {
        Some(Caller::Session(meta.get("threadId")?.as_str()?.to_owned()))
    }

    fn is_side_file(&self, path: &Path) -> bool {
        find::is_side_file(path)
    }
}
