//! opencode: its SQLite database, or the JSON of `opencode export`.

mod database;
mod integration;
mod parts;
mod read;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use self::database::Database;
use self::read::Conversation;
use super::{
    Found, Host, Integration, Mark, Reader, Source, Window, files, records, time, translate,
};
use crate::Environment;
use crate::conversation::{Header, SessionKey};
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
    title: Option<String>,
    #[serde(default)]
    time: Value,
}

impl From<Session> for Header {
    fn from(session: Session) -> Self {
        Self {
            started: time::parse(&session.time["created"]),
            directory: session.directory,
            subagent: session.parent.is_some(),
            parent: session.parent.map(|id| SessionKey::new(NAME, id)),
            ..Self::new(SessionKey::new(NAME, session.id))
        }
    }
}

impl Host for Opencode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn recognises(&self, opening: &[Value]) -> bool {
        opening.iter().any(|record| {
            let first = record["messages"].as_array().map(|messages| messages.first());
            record["info"]["id"].is_string()
                && first.is_some_and(|first| first.is_none_or(|first| first["parts"].is_array()))
        })
    }

    fn sessions_in(&self, path: &Path) -> Option<Result<Vec<Source>>> {
        database::is_sqlite(path).then(|| sources(path, |_| true))
    }

    fn header(&self, source: &Source) -> Result<Header> {
        #[derive(Deserialize)]
        struct Export {
            info: Session,
        }
        if let Some(id) = &source.part {
            return Database::open(&source.path)?.session(id).map(Header::from);
        }
        let export = records::first(&source.path, |record| serde_json::from_str(record).ok())?;
        export.map(|Export { info }| info.into()).ok_or_else(|| {
            Error::input(format!("{} is not one opencode session", source.path.display()))
                .with_hint("name the session by its id, or save it with `opencode export`")
        })
    }

    /// Messages are rewritten in place, so reading always starts at the top.
    fn open(&self, source: &Source, _from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        match &source.part {
            Some(id) => Database::open(&source.path)?.read(id),
            None => translate::open(&source.path, Conversation::default()),
        }
    }

    fn find_logs(&self, environment: &Environment, worktrees: &[PathBuf]) -> Found {
        let ran_here = |session: &Session| {
            session
                .directory
                .as_ref()
                .is_some_and(|directory| files::is_within(directory, worktrees))
        };
        let mut found = Found::default();
        for path in databases(environment) {
            match sources(&path, ran_here) {
                Ok(sessions) => found.logs.extend(sessions),
                Err(fault) => found.unreadable.push(fault),
            }
        }
        found
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Option<Source> {
        databases(environment).iter().find_map(|path| in_database(path, id))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        parent.part.as_ref().and_then(|_| in_database(&parent.path, name))
    }

    fn is_side_file(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        parts::is_spill(path) || extension == "db-wal" || extension == "db-shm"
    }

    fn default_window(&self) -> Window {
        Window { size: 128_000, system: 10_000 }
    }

    fn integration(&self) -> Option<&dyn Integration> {
        Some(self)
    }
}

/// Each release channel has a database of its own.
fn databases(environment: &Environment) -> Vec<PathBuf> {
    let Some(data) = environment.folder("XDG_DATA_HOME", ".local/share") else { return Vec::new() };
    let mut paths = files::children(&data.join(NAME));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "db"));
    paths
}

fn sources(path: &Path, wanted: impl Fn(&Session) -> bool) -> Result<Vec<Source>> {
    let sessions = Database::open(path)?.sessions(None)?.into_iter().filter(wanted);
    Ok(sessions.map(|session| Source { path: path.to_owned(), part: Some(session.id) }).collect())
}

fn in_database(path: &Path, id: &str) -> Option<Source> {
    sources(path, |session| session.id == id).ok()?.pop()
}
