//! opencode: its SQLite database, or the JSON of `opencode export`.

mod database;
mod integration;
mod parts;
mod read;
mod spills;
#[cfg(test)]
mod tests;
mod tools;
mod version_2;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use self::database::Database;
use self::read::Conversation;
use super::{Found, Host, Mark, Profile, Reader, Revision, Source, Window, format, records, time};
use crate::Environment;
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::{Error, Result};

const NAME: &str = "opencode";

pub struct Opencode;

/// What an export's `info` and a row of the database both say.
#[derive(Deserialize)]
struct Session {
    id: String,
    #[serde(rename = "parentID")]
    parent: Option<String>,
    directory: Option<PathBuf>,
    /// Where version 2 has the directory.
    #[serde(default)]
    location: Value,
    title: Option<String>,
    #[serde(default)]
    time: Value,
    /// When its first message was written.
    #[serde(skip)]
    opened: Option<i64>,
}

impl From<Session> for Header {
    fn from(session: Session) -> Self {
        Self {
            started: time::parse(&session.time["created"]),
            directory: session.directory.or(session.location["directory"].as_str().map(Into::into)),
            // A fork names no parent, but its copy keeps the times of the parent's messages.
            copied: session
                .opened
                .filter(|_| session.parent.is_none())
                .map_or(Copied::No, |time| Copied::Unmarked { opening: format!("{NAME}-{time}") }),
            subagent: session.parent.is_some(),
            parent: session.parent.map(|id| SessionKey::new(NAME, id)),
            ..Self::new(SessionKey::new(NAME, session.id))
        }
    }
}

impl Host for Opencode {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 128_000, system: 10_000 },
            // Our plugin sets this.
            session_variable: Some("OPENCODE_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, opening: &[Value]) -> bool {
        let is_message = |it: &Value| it["parts"].is_array() || it["time"]["created"].is_number();
        opening.iter().any(|record| {
            let first = record["messages"].as_array().map(|messages| messages.first());
            record["info"]["id"].is_string()
                && first.is_some_and(|first| first.is_none_or(is_message))
        })
    }

    fn sessions_in(&self, path: &Path) -> Option<Result<Vec<Source>>> {
        database::is_ours(path).then(|| sources(path, None))
    }

    fn header(&self, source: &Source) -> Result<Header> {
        #[derive(Deserialize)]
        struct Export {
            info: Session,
            messages: Vec<Message>,
        }
        #[derive(Deserialize)]
        struct Message {
            #[serde(default)]
            info: Value,
            #[serde(default)]
            time: Value,
        }
        if let Some(id) = &source.part {
            return Database::open(&source.path)?.session(id).map(Header::from);
        }
        let export = records::first(&source.path, |record| serde_json::from_str(record).ok())?;
        let header = |Export { info, messages }| {
            let time = messages.first().map(|first| first.info.get("time").unwrap_or(&first.time));
            let opened = time.and_then(|time| time["created"].as_i64());
            Session { opened, ..info }.into()
        };
        export.map(header).ok_or_else(|| {
            Error::input(format!("{} is not one opencode session", source.path.display()))
                .with_hint("name the session by its id, or save it with `opencode export`")
        })
    }

    /// Messages are rewritten in place, so reading always starts at the top.
    fn open(&self, source: &Source, _from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        match &source.part {
            Some(id) => Database::open(&source.path)?.read(id),
            None => format::open(&source.path, Conversation::default()),
        }
    }

    fn revision(&self, source: &Source) -> Result<Revision> {
        match &source.part {
            Some(id) => Database::open(&source.path)?.revision(id),
            None => Revision::of_file(&source.path),
        }
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        databases(environment).with_sessions(|path| sources(path, None))
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        databases(environment).with_sessions(|path| sources(path, Some(id))).first()
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        parent.part.as_ref().and_then(|_| sources(&parent.path, Some(name)).ok()?.pop())
    }

    fn is_side_file(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        spills::is_spill(path) || extension == "db-wal" || extension == "db-shm"
    }
}

/// Each release channel has a database of its own, and the user may name another.
fn databases(environment: &Environment) -> Found {
    let folder = environment.folder("XDG_DATA_HOME", ".local/share").map(|data| data.join(NAME));
    let named =
        environment.text("OPENCODE_DB").map(|it| folder.clone().unwrap_or_default().join(it));
    let mut found = Found::below(folder, 1, |path| path.extension().is_some_and(|it| it == "db"));
    if let Some(named) = named.filter(|path| path.is_file()).map(Source::from) {
        found.logs.retain(|other| *other != named);
        found.logs.insert(0, named);
    }
    found
}

pub(super) fn sources(path: &Path, only: Option<&str>) -> Result<Vec<Source>> {
    let sessions = Database::open(path)?.sessions(only)?.into_iter();
    Ok(sessions.map(|session| Source { path: path.to_owned(), part: Some(session.id) }).collect())
}
