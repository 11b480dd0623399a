//! A host's database, opened read-only.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags, Params, Row};

use super::records;
use crate::error::{Error, Result};

const MAGIC: &[u8; 16] = b"SQLite format 3\0";

pub fn is_sqlite(path: &Path) -> bool {
    let mut opening = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok()
        && opening == *MAGIC
}

pub struct Sqlite {
    pub path: PathBuf,
    connection: Connection,
}

impl Sqlite {
    /// Everything is read in one transaction, so a running host cannot change it midway.
    pub fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
            .and_then(|connection| connection.execute_batch("BEGIN").map(|()| connection))
            .map_err(|cause| unreadable(path, cause))?;
        Ok(Self { path: path.to_owned(), connection })
    }

    /// Whether the file is a database that can be read, and has this column.
    pub fn is_with(path: &Path, table: &str, column: &str) -> bool {
        is_sqlite(path) && Self::open(path).is_ok_and(|it| it.has_column(table, column))
    }

    /// A fault is left for the query to name.
    pub fn has(&self, table: &str) -> bool {
        self.connection.table_exists(None, table) != Ok(false)
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.connection.column_exists(None, table, column) == Ok(true)
    }

    pub fn rows<T>(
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

/// A row's first column, which holds JSON as text or as bytes.
pub fn json(row: &Row) -> rusqlite::Result<String> {
    let mut json = row.get_ref(0)?.as_bytes().unwrap_or(b"null").to_owned();
    records::mend_surrogates(&mut json);
    Ok(String::from_utf8_lossy(&json).into_owned())
}

fn unreadable(path: &Path, cause: rusqlite::Error) -> Error {
    let cause = cause.to_string();
    let cause = cause.split(" in SELECT ").next().unwrap_or_default();
    Error::input(format!("{} cannot be read as an agent's database: {cause}", path.display()))
        .with_hint("use a whole copy, with its -wal file, or a session that the agent exported")
}
