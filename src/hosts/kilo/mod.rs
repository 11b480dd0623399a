//! Kilo, which is built on opencode and keeps the same database under its own name.

mod integration;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde_json::Value;

use super::opencode::{self, Opencode};
use super::sqlite::Sqlite;
use super::tools::{Names, Tools};
use super::{Found, Host, Mark, Profile, Reader, Revision, Source, Window, files};
use crate::Environment;
use crate::conversation::Header;
use crate::error::Result;

const NAME: &str = "kilo";

pub struct Kilo;

impl Host for Kilo {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 128_000, system: 15_000 },
            // Our plugin sets this.
            session_variable: Some("KILO_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    /// Only the version tells the exports apart: Kilo's began at 7.
    fn recognises(&self, opening: &[Value]) -> bool {
        let major = |record: &Value| {
            record["info"]["version"].as_str()?.split('.').next()?.parse::<u32>().ok()
        };
        Opencode.recognises(opening) && opening.iter().any(|record| major(record) >= Some(7))
    }

    fn resembles(&self) -> Option<&'static dyn Host> {
        Some(&Opencode)
    }

    fn sessions_in(&self, path: &Path) -> Option<Result<Vec<Source>>> {
        let is_ours =
            files::name(path).starts_with(NAME) || Sqlite::is_with(path, "kilo_board", "rowid");
        is_ours.then(|| Opencode.sessions_in(path))?
    }

    fn header(&self, source: &Source) -> Result<Header> {
        Ok(Opencode.header(source)?.under(NAME))
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        Opencode.open(source, from)
    }

    fn revision(&self, source: &Source) -> Result<Revision> {
        Opencode.revision(source)
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        databases(environment).with_sessions(|database| opencode::sources(database, None))
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        databases(environment).with_sessions(|path| opencode::sources(path, Some(id))).first()
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        Opencode.find_subagent(parent, name)
    }
}

impl Tools for Kilo {
    fn names(&self) -> Names {
        Opencode.names()
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        Opencode.answers(tool, result)
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        Opencode.refusal(tool, error)
    }
}

fn databases(environment: &Environment) -> Found {
    let folder = environment.folder("XDG_DATA_HOME", ".local/share").map(|data| data.join(NAME));
    let named = folder.as_ref().zip(environment.text("KILO_DB")).map(|(it, name)| it.join(name));
    let is_wanted = |path: &Path| {
        Some(path) == named.as_deref()
            || files::name(path).starts_with(NAME) && files::name(path).ends_with(".db")
    };
    let mut found = Found::below(folder.iter().chain(&named).cloned(), 1, is_wanted);
    found.logs.dedup();
    found
}
