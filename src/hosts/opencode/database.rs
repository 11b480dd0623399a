//! The host's database, opened read-only. Its rows are read as the messages of an export.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Params, Row};
use rustc_hash::FxBuildHasher;
use serde_json::json;

use super::Session;
use super::read::{self, Conversation};
use crate::conversation::Event;
use crate::error::{Error, Result};
use crate::hosts::{Mark, Place, Reader, Revision, format, records};

const MAGIC: &[u8; 16] = b"SQLite format 3\0";

/// One that cannot be read is claimed, so that the cause is told.
pub fn is_ours(path: &Path) -> bool {
    let has_tables = |database: Database| {
        let has = |table| database.connection.table_exists(None, table) != Ok(false);
        has("session") && has("message") && has("part")
    };
    is_sqlite(path) && Database::open(path).map_or(true, has_tables)
}

fn is_sqlite(path: &Path) -> bool {
    let mut opening = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok()
        && opening == *MAGIC
}

pub struct Database {
    path: PathBuf,
    connection: Connection,
}

impl Database {
    /// Everything is read in one transaction, so a running host cannot change it midway.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .and_then(|connection| connection.execute_batch("BEGIN").map(|()| connection))
            .map_err(|cause| unreadable(path, cause))?;
        Ok(Self { path: path.to_owned(), connection })
    }

    /// Oldest first, so that parents come before their children.
    pub fn sessions(&self, only: Option<&str>) -> Result<Vec<Session>> {
        let condition = if only.is_some() { "id = ?" } else { "? IS NULL" };
        let query = format!(
            "SELECT id, parent_id, directory, title, time_created FROM session
             WHERE {condition} ORDER BY time_created, id"
        );
        self.rows(&query, [only], |row| {
            Ok(Session {
                id: row.get(0)?,
                parent: row.get(1)?,
                directory: row.get::<_, Option<String>>(2)?.map(PathBuf::from),
                title: row.get(3)?,
                opened: None,
                time: json!({"created": row.get::<_, Option<i64>>(4)?}),
            })
        })
    }

    pub fn session(&self, id: &str) -> Result<Session> {
        let session = self.sessions(Some(id))?.pop().ok_or_else(|| {
            Error::not_found(format!("{} holds no session {id:?}", self.path.display()))
        })?;
        let query = "SELECT data ->> '$.time.created' FROM message
            WHERE session_id = ? AND json_valid(data) ORDER BY time_created, id LIMIT 1";
        Ok(Session {
            opened: self.rows(query, [id], |row| Ok(row.get(0).ok()))?.pop().flatten(),
            ..session
        })
    }

    /// Takes the parts by their sizes and times, since their text is nearly all of the database.
    pub fn revision(&self, id: &str) -> Result<Revision> {
        let has_times = self.connection.column_exists(None, "part", "time_updated");
        let updated = if has_times == Ok(true) { "part.time_updated" } else { "NULL" };
        let query = format!(
            "SELECT message.id, CAST(message.data AS BLOB), part.id, octet_length(part.data),
                    coalesce({updated}, message.time_created)
             FROM message LEFT JOIN part ON part.message_id = message.id
             WHERE message.session_id = ? ORDER BY message.id, part.id"
        );
        type Stamp = (String, Option<Vec<u8>>, Option<String>, Option<u32>, Option<i64>);
        let rows = self.rows(&query, [id], |row| Stamp::try_from(row))?;
        let written = rows.iter().filter_map(|row| row.4).max();
        Ok(Revision {
            bytes: rows.iter().filter_map(|row| row.3).map(u64::from).sum(),
            written: written.and_then(|time| Timestamp::from_millisecond(time).ok()),
            digest: Some(FxBuildHasher.hash_one((self.session(id)?.title, rows))),
        })
    }

    pub fn read(self, id: &str) -> Result<Box<dyn Reader>> {
        let query = "SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id";
        let session = self.session(id)?;
        Ok(Box::new(Rows {
            session: format::Session::new(&self.path, Conversation::of(&session)),
            title: read::title(session),
            messages: self.rows(query, [id], |row| row.get(0))?.into_iter(),
            database: self,
        }))
    }

    fn message(&self, id: &str) -> Result<String> {
        let data = |row: &Row| {
            let mut json = row.get_ref(0)?.as_bytes().unwrap_or(b"null").to_owned();
            records::mend_surrogates(&mut json);
            Ok(String::from_utf8_lossy(&json).into_owned())
        };
        let info = self.rows("SELECT data FROM message WHERE id = ?", [id], data)?.concat();
        let mut parts =
            self.rows("SELECT data FROM part WHERE message_id = ? ORDER BY id", [id], data)?;
        // As a string, a damaged part is kept raw without taking the others with it.
        for part in &mut parts {
            if serde_json::from_str::<serde::de::IgnoredAny>(part).is_err() {
                *part = json!(part).to_string();
            }
        }
        Ok(format!(r#"{{"info":{info},"parts":[{}]}}"#, parts.join(",")))
    }

    fn rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        (self.connection.prepare_cached(query))
            .and_then(|mut statement| statement.query_map(parameters, read)?.collect())
            .map_err(|cause| unreadable(&self.path, cause))
    }
}

fn unreadable(path: &Path, cause: rusqlite::Error) -> Error {
    let cause = cause.to_string();
    let cause = cause.split(" in SELECT ").next().unwrap_or_default();
    Error::input(format!("{} cannot be read as an opencode database: {cause}", path.display()))
        .with_hint("if it is one, save the session with `opencode export` and archive that")
}

struct Rows {
    database: Database,
    title: Option<Event>,
    messages: std::vec::IntoIter<String>,
    session: format::Session<Conversation>,
}

impl Reader for Rows {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        let Some(id) = self.messages.next() else { return Ok(false) };
        events.extend(self.title.take());
        let message = self.database.message(&id)?;
        self.session.read(&message, events);
        Ok(true)
    }

    fn place(&self) -> Place {
        self.session.format.last_place()
    }

    fn mark(&self) -> Option<Mark> {
        None
    }
}
