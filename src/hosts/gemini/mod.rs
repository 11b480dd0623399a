//! Gemini CLI: a header and a line for each change, or in older versions one document.

mod content;
mod find;
mod integration;
mod read;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use self::read::Chat;
use super::{Found, Host, Integration, Mark, Reader, Source, Window, files, format, records, time};
use crate::Environment;
use crate::conversation::{Header, SessionKey};
use crate::error::{Error, Result};

const NAME: &str = "gemini";

pub struct Gemini;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Opening {
    session_id: String,
    #[serde(default)]
    start_time: Value,
    kind: Option<String>,
}

impl Host for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn recognises(&self, opening: &[Value]) -> bool {
        let is_header = |record: &Value| {
            record["sessionId"].is_string()
                && ["projectHash", "startTime"].iter().any(|key| record[key].is_string())
        };
        opening.iter().any(is_header)
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let log = &source.path;
        let opening = records::first(log, |record| serde_json::from_str::<Opening>(record).ok())?;
        let opening = opening.ok_or_else(|| {
            Error::input(format!("{} does not open with a Gemini CLI header", log.display()))
                .with_hint("archive a whole copy of the log")
        })?;
        let subagent = opening.kind.as_deref() == Some("subagent");
        Ok(Header {
            started: time::parse(&opening.start_time),
            directory: find::project_folder(log).and_then(find::project_root),
            parent: find::parent_id(log).filter(|_| subagent).map(|id| SessionKey::new(NAME, id)),
            subagent,
            ..Header::new(SessionKey::new(NAME, opening.session_id))
        })
    }

    /// A line may repeat or rewind to any earlier message, so reading always starts at the top.
    fn open(&self, source: &Source, _from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open(&source.path, Chat::default())
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        find::all_logs(environment)
    }

    fn is_filed_under(&self, source: &Source, directory: &Path) -> bool {
        find::is_filed_under(&source.path, directory)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(self.newest_named(id, find::all_logs(environment).paths()))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        self.newest_named(name, find::logs(find::project_folder(&parent.path)?).paths())
    }

    fn calling_session(&self, environment: &Environment) -> Option<String> {
        environment.text("GEMINI_SESSION_ID").map(str::to_owned)
    }

    fn is_side_file(&self, path: &Path) -> bool {
        find::is_side_file(path)
    }

    fn default_window(&self) -> Window {
        Window { size: 1_048_576, system: 13_000 }
    }

    fn integration(&self) -> Option<&dyn Integration> {
        Some(self)
    }
}

impl Gemini {
    /// A file's name holds the first eight characters of its session's id.
    fn newest_named(&self, id: &str, logs: impl Iterator<Item = PathBuf>) -> Option<Source> {
        let short: String = id.chars().take(8).collect();
        let is_it = |log: &PathBuf| {
            files::name(log).contains(&short)
                && self.header(&log.clone().into()).is_ok_and(|header| header.key.id == id)
        };
        files::newest(logs.filter(is_it)).map(Source::from)
    }
}
