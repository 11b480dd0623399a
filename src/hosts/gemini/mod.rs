//! Gemini CLI: a header and a line for each change, or in older versions one document.

mod content;
mod find;
mod integration;
mod read;
mod summaries;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

pub(super) use self::content::result;
use self::read::Chat;
use super::{Found, Host, Mark, Profile, Reader, Source, Window, files, format, records, time};
use crate::Environment;
use crate::conversation::{Copied, Header, SessionKey};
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

impl Opening {
    fn of(log: &Path) -> Result<Self> {
        records::first(log, |record| serde_json::from_str(record).ok())?.ok_or_else(|| {
            Error::input(format!("{} does not open with a Gemini CLI header", log.display()))
                .with_hint("archive a whole copy of the log")
        })
    }

    fn is_subagent(&self) -> bool {
        self.kind.as_deref() == Some("subagent")
    }

    /// The main logs beside `log` that have its id and began before it, oldest first. A file is
    /// named `session-<time>-<the id's first characters>`.
    fn earlier_files(&self, log: &Path) -> Vec<PathBuf> {
        let stem = files::stem(log);
        let Some((_, id)) = stem.rsplit_once('-').filter(|_| find::project_folder(log).is_some())
        else {
            return Vec::new();
        };
        let beside =
            log.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let is_earlier = |file: &PathBuf| {
            files::stem(file) < stem
                && files::stem(file).ends_with(id)
                && Self::of(file)
                    .is_ok_and(|other| other.session_id == self.session_id && !other.is_subagent())
        };
        let mut earlier: Vec<_> = beside.map(|entry| entry.path()).filter(is_earlier).collect();
        earlier.sort();
        earlier.dedup_by(|a, b| files::stem(a) == files::stem(b));
        earlier
    }
}

impl Host for Gemini {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 1_048_576, system: 13_000 },
            session_variable: Some("GEMINI_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        record["sessionId"].is_string()
            && ["projectHash", "startTime"].iter().any(|key| record[key].is_string())
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let log = &source.path;
        let opening = Opening::of(log)?;
        let subagent = opening.is_subagent();
        let mut header = Header {
            started: time::parse(&opening.start_time),
            directory: find::project_folder(log).and_then(find::project_root),
            parent: find::parent_id(log).filter(|_| subagent).map(|id| SessionKey::new(NAME, id)),
            subagent,
            ..Header::new(SessionKey::new(NAME, &opening.session_id))
        };
        // A resumed session may get a second file, and a subagent its parent's id.
        let earlier = opening.earlier_files(log);
        if let Some(previous) = earlier.last() {
            let key = |file: &Path| SessionKey {
                agent: Some(files::stem(file).to_owned()),
                ..header.key.clone()
            };
            header.parent =
                Some(if earlier.len() > 1 { key(previous) } else { header.key.clone() });
            header.key = key(log);
            header.copied =
                if subagent { Copied::No } else { Copied::Unmarked { opening: header.key.name() } };
        }
        Ok(header)
    }

    /// A line may repeat or rewind to any earlier message, so reading always starts at the top.
    fn open(&self, source: &Source, _from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        let is_subagent = Opening::of(&source.path).is_ok_and(|opening| opening.is_subagent());
        format::open(&source.path, Chat::new(is_subagent, summaries::ids(&source.path)?))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        find::all_logs(environment)
    }

    fn is_filed_under(&self, source: &Source, directory: &Path) -> bool {
        find::is_filed_under(&source.path, directory)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(self.newest_named(id, find::all_logs(environment)))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        self.newest_named(name, find::logs(find::project_folder(&parent.path)?))
    }

    fn is_side_file(&self, path: &Path) -> bool {
        find::is_side_file(path)
    }
}

impl Gemini {
    /// A file's name holds the first eight characters of its session's id.
    fn newest_named(&self, id: &str, logs: Found) -> Option<Source> {
        let short: String = id.chars().take(8).collect();
        let is_named = |header: Header| {
            header.key.name() == id
                || header.key.id == id && (header.key.agent.is_none() || !header.subagent)
        };
        logs.newest(|log| {
            files::name(log).contains(&short)
                && self.header(&log.to_owned().into()).is_ok_and(is_named)
        })
    }
}
