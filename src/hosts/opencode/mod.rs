//! opencode and Kilo: a SQLite database, or the JSON of `opencode export`.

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

pub use self::Flavour::{Kilo, Opencode};
use self::database::Database;
use self::read::Conversation;
use super::sqlite::Sqlite;
use super::{
    Found, Host, Mark, Profile, Reader, Revision, Source, Window, files, format, records, time,
};
use crate::Environment;
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::{Error, Result};

const NAME: &str = "opencode";

/// Kilo is built on opencode. It keeps the same files and runs the same plugin, under its own name.
#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Opencode,
    Kilo,
}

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

impl Session {
    fn exported_to(file: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Export {
            info: Session,
            messages: Vec<Message>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Message {
            info: Value,
            time: Value,
        }
        let export = records::first(file, |record| serde_json::from_str(record).ok())?;
        let Export { info, messages } = export.ok_or_else(|| {
            Error::input(format!("{} is not one opencode session", file.display()))
                .with_hint("name the session by its id, or save it with `opencode export`")
        })?;
        let time = messages.first().map(|first| first.info.get("time").unwrap_or(&first.time));
        Ok(Self { opened: time.and_then(|time| time["created"].as_i64()), ..info })
    }
}

impl Host for Flavour {
    fn profile(&self) -> Profile {
        // Our plugin sets the variable.
        let (name, system, variable, integration) = match self {
            Opencode => (NAME, 10_000, "OPENCODE_SESSION_ID", &Opencode),
            Kilo => ("kilo", 15_000, "KILO_SESSION_ID", &Kilo),
        };
        let window = Window { size: 128_000, system };
        Profile { name, window, session_variable: Some(variable), integration: Some(integration) }
    }

    /// Only the version tells the exports apart: Kilo's began at 7.
    fn recognises(&self, record: &Value) -> bool {
        let is_message = |it: &Value| it["parts"].is_array() || it["time"]["created"].is_number();
        let major = |version: &Value| version.as_str()?.split('.').next()?.parse::<u32>().ok();
        let first = record["messages"].as_array().map(|messages| messages.first());
        record["info"]["id"].is_string()
            && first.is_some_and(|first| first.is_none_or(is_message))
            && (*self == Opencode || major(&record["info"]["version"]) >= Some(7))
    }

    fn resembles(&self) -> Option<&'static dyn Host> {
        (*self == Kilo).then_some(&Opencode)
    }

    fn sessions_in(&self, path: &Path) -> Option<Result<Vec<Source>>> {
        let is_kilos = || {
            files::name(path).starts_with("kilo") || Sqlite::is_with(path, "kilo_board", "rowid")
        };
        ((*self == Opencode || is_kilos()) && database::is_ours(path)).then(|| sources(path, None))
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let session = match &source.part {
            Some(id) => Database::open(&source.path)?.session(id)?,
            None => Session::exported_to(&source.path)?,
        };
        let key = |id| SessionKey::new(self.name(), id);
        // A fork names no parent, but its copy keeps the times of the parent's messages.
        let opened = session.opened.filter(|_| session.parent.is_none());
        let copied = opened.map(|time| Copied::Unmarked { opening: format!("{NAME}-{time}") });
        Ok(Header {
            started: time::parse(&session.time["created"]),
            directory: session.directory.or(session.location["directory"].as_str().map(Into::into)),
            copied: copied.unwrap_or(Copied::No),
            subagent: session.parent.is_some(),
            parent: session.parent.map(key),
            ..Header::new(key(session.id))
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
        databases(*self, environment).with_sessions(|path| sources(path, None))
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        databases(*self, environment).with_sessions(|path| sources(path, Some(id))).first()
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
fn databases(host: Flavour, environment: &Environment) -> Found {
    let (variable, prefix) = if host == Kilo { ("KILO_DB", "kilo") } else { ("OPENCODE_DB", "") };
    let folder = environment.folder("XDG_DATA_HOME", ".local/share").map(|it| it.join(host.name()));
    let named = environment.text(variable).map(|it| folder.clone().unwrap_or_default().join(it));
    let is_database = |name: &str| name.starts_with(prefix) && name.ends_with(".db");
    let mut found = Found::below(folder, 1, |path| is_database(files::name(path)));
    if let Some(named) = named.filter(|path| path.is_file()).map(Source::from) {
        found.logs.retain(|other| *other != named);
        found.logs.insert(0, named);
    }
    found
}

fn sources(path: &Path, only: Option<&str>) -> Result<Vec<Source>> {
    let sessions = Database::open(path)?.sessions(only)?.into_iter();
    Ok(sessions.map(|session| Source { path: path.to_owned(), part: Some(session.id) }).collect())
}
