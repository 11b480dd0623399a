//! DeepSeek Harness, log formats v0 to v4.

mod child;
mod content;
mod find;
mod header;
mod integration;
mod plan;
mod read;
mod record;
mod side_files;
#[cfg(test)]
mod tests;
mod tools;

use std::path::Path;

use serde_json::Value;

use self::read::Log;
use super::{Found, Host, Mark, Profile, Reader, Source, Window, format};
use crate::Environment;
use crate::conversation::Header;
use crate::error::Result;

const NAME: &str = "dsh";

pub struct Dsh;

impl Host for Dsh {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 1_000_000, system: 6_000 },
            session_variable: Some("DSH_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        header::is_header(record) && record.get("createdAt").is_some()
    }

    fn header(&self, source: &Source) -> Result<Header> {
        Ok(header::read(&header::first_line(&source.path)?))
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open_at(&source.path, from, || Log::new(&source.path))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        find::logs(environment)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(find::sessions_folder(environment).and_then(|sessions| find::session(&sessions, id)))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        find::subagent(&parent.path, name)
    }

    fn is_side_file(&self, path: &Path) -> bool {
        path.ends_with("session.lock")
            || side_files::is_attachment(path)
            || find::is_superseded(path)
    }
}
