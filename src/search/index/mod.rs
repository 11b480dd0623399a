//! The index: a cache in one SQLite file, which whoever reads it first brings up to date.
//!
//! SQLite gives transactions and look-up by key. The postings are our own, because ranking by
//! passage needs the positions of words without reading the documents again. Every value carries
//! a checksum, and an index that fails in any way is built anew.

mod builder;
mod cache;
mod catalogue;
mod combined;
mod postings;
mod reading;
mod reopening;
mod segments;
mod waiting;

use std::io;
use std::path::Path;

use rusqlite::Connection;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::builder::{PROMPT, SUMMARY};
pub use self::combined::{Indexes, Searched, not_searched, with};
pub use self::postings::{Document, Postings, is_within};
use self::segments::Segment;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Id, Store};

/// Raise this whenever the schema, or the terms that a text gives, change.
const VERSION: u32 = 4;

const SCHEMA: &str = "
    CREATE TABLE state (value BLOB);
    INSERT INTO state VALUES (NULL);
    CREATE TABLE tips (name TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID;
    CREATE TABLE sources (id INTEGER PRIMARY KEY, key TEXT UNIQUE, about BLOB);
    CREATE TABLE files (name TEXT, document INTEGER, source INTEGER, listing BLOB);
    CREATE INDEX files_by_name ON files (name);
    CREATE INDEX files_by_document ON files (document, source);
    CREATE TABLE blocks (segment INTEGER, last TEXT, data BLOB, UNIQUE (segment, last));";

/// How much of the index a caller needs to be up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Names,
    Words,
}

pub type IndexResult<T> = Result<T, IndexError>;

#[derive(Debug)]
pub enum IndexError {
    /// The index cannot be read or written.
    Broken(String),
    /// The index holds what the archive no longer does, or is another version's.
    Outdated,
    /// No other index would do better.
    Failed(Error),
}

pub struct Index {
    database: Connection,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    version: u32,
    /// The store's generation when its refs were last listed.
    generation: String,
    /// How many documents are catalogued, and how many of those are in segments.
    documents: Document,
    read: Document,
    segments: Vec<Segment>,
    damage: Vec<Damage>,
}

/// A commit or blob that could not be read. It is reported until it has been repaired.
#[derive(Serialize, Deserialize)]
struct Damage {
    id: Id,
    message: String,
}

impl Index {
    fn open(path: &Path) -> IndexResult<Self> {
        let database = Connection::open(path)?;
        let mut state = State::default();
        if database.table_exists(None, "state")? {
            let select = "SELECT value FROM state";
            state = decode(&database.query_row(select, [], |row| row.get::<_, Vec<u8>>(0))?)?;
            if state.version != VERSION {
                return Err(IndexError::Outdated);
            }
        }
        Ok(Self { database, state })
    }

    fn is_current(&self, store: &Store, need: Need) -> bool {
        self.has_listed(&store.generation())
            && (need == Need::Names || self.state.read == self.state.documents)
            && !self.damage_is_repaired(store)
    }

    fn has_listed(&self, generation: &str) -> bool {
        !generation.is_empty() && self.state.generation == generation
    }

    fn damage_is_repaired(&self, store: &Store) -> bool {
        let reads = |id| store.blob(id).is_ok() || store.commit(id).is_ok();
        self.state.damage.iter().any(|damage| reads(damage.id))
    }

    /// One transaction: dropping the connection on a failure rolls it back.
    fn catch_up(&mut self, store: &Store, need: Need) -> IndexResult<()> {
        if self.is_current(store, need) {
            return Ok(());
        } else if self.damage_is_repaired(store) {
            return Err(IndexError::Outdated);
        }
        self.database.execute_batch("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE")?;
        if self.state.version != VERSION {
            self.database.execute_batch(SCHEMA)?;
            self.state.version = VERSION;
        }
        // Taken before the refs are, so that a write in between is seen next time.
        let generation = store.generation();
        if !self.has_listed(&generation) {
            self.catalogue(store)?;
            self.state.generation = generation;
        }
        if need == Need::Words {
            self.read_documents(store)?;
        }
        self.database.execute("UPDATE state SET value = ?", [encode(&self.state)])?;
        Ok(self.database.execute_batch("COMMIT")?)
    }

    fn begin_reading(&self) -> IndexResult<()> {
        // Few pages are read twice, and fresh memory for each would cost more than reading it.
        // Outside a transaction, each statement would lock and check the file anew.
        Ok(self.database.execute_batch("PRAGMA cache_size = 32; BEGIN")?)
    }
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn checked(stored: &[u8]) -> IndexResult<&[u8]> {
    match stored.split_last_chunk() {
        Some((bytes, sum)) if crc32fast::hash(bytes).to_le_bytes() == *sum => Ok(bytes),
        _ => Err(IndexError::corrupt()),
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    with_checksum(serde_json::to_vec(value).expect("the index holds plain data"))
}

fn decode<T: DeserializeOwned>(stored: &[u8]) -> IndexResult<T> {
    serde_json::from_slice(checked(stored)?).map_err(|_| IndexError::Outdated)
}

impl IndexError {
    pub fn corrupt() -> Self {
        Self::Broken("it was corrupt".to_owned())
    }

    fn into_error(self) -> Error {
        match self {
            Self::Failed(error) => error,
            Self::Broken(cause) => {
                Error::new(ErrorKind::Io, format!("cannot build the index: {cause}")).with_hint(
                    "check the free space and the permissions, and run the command again",
                )
            }
            Self::Outdated => Error::new(ErrorKind::Busy, "the archive changed during the search")
                .with_hint("run the command again"),
        }
    }
}

impl From<Error> for IndexError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<io::Error> for IndexError {
    fn from(cause: io::Error) -> Self {
        Self::Broken(cause.to_string())
    }
}

impl From<rusqlite::Error> for IndexError {
    fn from(cause: rusqlite::Error) -> Self {
        Self::Broken(cause.to_string())
    }
}

impl From<rusqlite::types::FromSqlError> for IndexError {
    fn from(_: rusqlite::types::FromSqlError) -> Self {
        Self::corrupt()
    }
}
