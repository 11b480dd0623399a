//! The host's database, opened read-only. Its rows are read as the messages of an export.
//!
//! Version 2 has tables of its own, into which it copies the old sessions with some loss. So a
//! session is what the old tables hold of it, and then what only the new ones do.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Row;
use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

use super::Session;
use super::read::{self, Conversation};
use crate::error::{Error, Result};
use crate::hosts::sqlite::{self, Sqlite, is_sqlite};
use crate::hosts::{Reader, Revision, assembled};

/// One that cannot be read is claimed, so that the cause is told.
pub fn is_ours(path: &Path) -> bool {
    let has_tables = |database: Database| {
        let has = |table| database.0.has(table);
        has("message") && has("part") || has("session_v2") && has("session_message")
    };
    is_sqlite(path) && Database::open(path).map_or(true, has_tables)
}

pub struct Database(Sqlite);

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        Sqlite::open(path).map(Self)
    }

    /// Oldest first, so that parents come before their children.
    pub fn sessions(&self, only: Option<&str>) -> Result<Vec<Session>> {
        const COLUMNS: &str = "SELECT id, parent_id, directory, title, time_created FROM";
        let tables = match (self.0.has("session"), self.0.has("session_v2")) {
            (_, false) => format!("{COLUMNS} session"),
            (false, true) => format!("{COLUMNS} session_v2"),
            (true, true) => format!(
                "{COLUMNS} session_v2 UNION ALL
                 {COLUMNS} session WHERE id NOT IN (SELECT id FROM session_v2)"
            ),
        };
        let condition = if only.is_some() { "id = ?" } else { "? IS NULL" };
        let query = format!("SELECT * FROM ({tables}) WHERE {condition} ORDER BY time_created, id");
        self.0.rows(&query, [only], |row| {
            Ok(Session {
                id: row.get(0)?,
                parent: row.get(1)?,
                directory: row.get::<_, Option<String>>(2)?.map(PathBuf::from),
                location: Value::Null,
                title: row.get(3)?,
                opened: None,
                time: json!({"created": row.get::<_, Option<i64>>(4)?}),
            })
        })
    }

    pub fn session(&self, id: &str) -> Result<Session> {
        let session = self.sessions(Some(id))?.pop().ok_or_else(|| {
            Error::not_found(format!("{} holds no session {id:?}", self.0.path.display()))
        })?;
        let opened = |table: &str, order: &str| -> Result<Option<i64>> {
            let query = format!(
                "SELECT data ->> '$.time.created' FROM {table}
                 WHERE session_id = ? AND json_valid(data) ORDER BY {order} LIMIT 1"
            );
            Ok(self.rows_of(table, &query, id, |row| Ok(row.get(0).ok()))?.pop().flatten())
        };
        let opened = opened("message", "time_created, id")?.or(opened("session_message", "seq")?);
        Ok(Session { opened, ..session })
    }

    /// Takes the parts by their sizes and times, since their text is nearly all of the database.
    pub fn revision(&self, id: &str) -> Result<Revision> {
        let has_times = self.0.has_column("part", "time_updated");
        let updated = if has_times { "part.time_updated" } else { "NULL" };
        let query = format!(
            "SELECT message.id, CAST(message.data AS BLOB), part.id, octet_length(part.data),
                    coalesce({updated}, message.time_created)
             FROM message LEFT JOIN part ON part.message_id = message.id
             WHERE message.session_id = ? ORDER BY message.id, part.id"
        );
        type Stamp = (String, Option<Vec<u8>>, Option<String>, Option<u32>, Option<i64>);
        let mut rows = self.rows_of("message", &query, id, |row| Stamp::try_from(row))?;
        for (table, message) in [("session_message", "id"), ("session_part", "message_id")] {
            let query = format!(
                "SELECT {message}, NULL, type, octet_length(data), time_updated FROM {table}
                 WHERE session_id = ? ORDER BY rowid"
            );
            rows.extend(self.rows_of(table, &query, id, |row| Stamp::try_from(row))?);
        }
        let written = rows.iter().filter_map(|row| row.4).max();
        Ok(Revision {
            bytes: rows.iter().filter_map(|row| row.3).map(u64::from).sum(),
            written: written.and_then(|time| Timestamp::from_millisecond(time).ok()),
            digest: Some(FxBuildHasher.hash_one((self.session(id)?.title, rows, self.tasks(id)?))),
        })
    }

    pub fn read(self, id: &str) -> Result<Box<dyn Reader>> {
        let session = self.session(id)?;
        let stamp = |row: &Row| <(String, Option<i64>)>::try_from(row);
        let query =
            "SELECT id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id";
        let old = self.rows_of("message", query, id, stamp)?;
        let query =
            "SELECT id, time_created FROM session_message WHERE session_id = ? ORDER BY seq";
        let mut new = self.rows_of("session_message", query, id, stamp)?;
        // One message may be copied as several, which all keep its time.
        let copied: HashSet<_> = old.iter().map(|(_, time)| *time).collect();
        new.retain(|(_, time)| !copied.contains(time));
        let (path, format) = (self.0.path.clone(), Conversation::of(&session, self.tasks(id)?));
        let first_new = old.len();
        let messages = old.into_iter().chain(new).enumerate().map(move |(at, (id, _))| {
            if at < first_new { self.old_message(&id) } else { self.new_message(&id) }
        });
        Ok(assembled::open(&path, format, Vec::from_iter(read::title(session)), messages))
    }

    /// Each one's text and status.
    fn tasks(&self, id: &str) -> Result<Vec<(String, String)>> {
        let query = "SELECT content, status FROM todo WHERE session_id = ? ORDER BY position";
        self.rows_of("todo", query, id, |row| row.try_into())
    }

    fn old_message(&self, id: &str) -> Result<String> {
        let info =
            self.0.rows("SELECT data FROM message WHERE id = ?", [id], sqlite::json)?.concat();
        let query = "SELECT data FROM part WHERE message_id = ? ORDER BY id";
        let mut parts = self.0.rows(query, [id], sqlite::json)?;
        // As a string, a damaged part is kept raw without taking the others with it.
        for part in &mut parts {
            if serde_json::from_str::<serde::de::IgnoredAny>(part).is_err() {
                *part = json!(part).to_string();
            }
        }
        Ok(format!(r#"{{"info":{info},"parts":[{}]}}"#, parts.join(",")))
    }

    fn new_message(&self, id: &str) -> Result<String> {
        let query = "SELECT iif(json_valid(data), json_set(data, '$.type', type), data)
                     FROM session_message WHERE id = ?";
        let message = self.0.rows(query, [id], sqlite::json)?.concat();
        // While a reply is being written, its content is kept apart.
        let query = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal";
        let parts = self.rows_of("session_part", query, id, sqlite::json)?;
        Ok(match message.strip_suffix('}').filter(|_| !parts.is_empty()) {
            Some(fields) => format!(r#"{fields},"content":[{}]}}"#, parts.join(",")),
            None => message,
        })
    }

    /// No rows, if this version has no such table.
    fn rows_of<T>(
        &self,
        table: &str,
        query: &str,
        id: &str,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        if self.0.has(table) { self.0.rows(query, [id], read) } else { Ok(Vec::new()) }
    }
}
