//! The database of one session of Cursor's CLI: messages by their hashes, and a list of those.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

use rustc_hash::FxBuildHasher;
use serde_json::Value;

use super::NAME;
use super::messages::Chat;
use crate::conversation::{Event, Fact, Header, SessionKey};
use crate::error::{Error, Result};
use crate::hosts::sqlite::{self, Sqlite};
use crate::hosts::{Reader, Revision, assembled, editor, time};
use crate::text::hex;

/// Fields of the list, which is a protobuf message.
const MESSAGE: u64 = 1;
const WORKSPACE: u64 = 9;

pub struct CliStore {
    database: Sqlite,
    about: Value,
    messages: Vec<String>,
    directory: Option<PathBuf>,
}

impl CliStore {
    pub fn open(path: &Path) -> Result<Self> {
        let database = Sqlite::open(path)?;
        let damaged = || {
            let path = path.display();
            Error::input(format!("{path} is not a session of Cursor's CLI as we know them"))
                .with_hint("archive its transcript, in ~/.cursor/projects")
        };
        let about =
            database.rows("SELECT unhex(value) FROM meta WHERE key = '0'", [], sqlite::json)?;
        let about: Value = serde_json::from_str(&about.concat()).map_err(|_| damaged())?;
        let root = about["latestRootBlobId"].as_str().filter(|_| about["agentId"].is_string());
        let query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?";
        let list = database
            .rows(query, [root.ok_or_else(damaged)?], |row| row.get::<_, Vec<u8>>(0))?
            .concat();
        let fields = fields(&list).ok_or_else(damaged)?;
        let all = |wanted| fields.iter().filter(move |(field, _)| *field == wanted).map(|it| it.1);
        Ok(Self {
            messages: all(MESSAGE).map(hex).collect(),
            directory: all(WORKSPACE).find_map(|uri| editor::path_of(str::from_utf8(uri).ok()?)),
            database,
            about,
        })
    }

    pub fn header(self) -> Header {
        Header {
            started: time::parse(&self.about["createdAt"]),
            directory: self.directory,
            ..Header::new(SessionKey::new(NAME, self.about["agentId"].as_str().unwrap_or_default()))
        }
    }

    pub fn revision(&self) -> Result<Revision> {
        let (path, digest) = (&self.database.path, FxBuildHasher.hash_one(&self.messages));
        let (file, journal) =
            (Revision::of_file(path)?, Revision::of_file(&path.with_extension("db-wal")));
        // Merely opening the database makes an empty journal.
        let journal = journal.ok().filter(|journal| journal.bytes > 0).unwrap_or_default();
        Ok(Revision { written: file.written.max(journal.written), digest: Some(digest), ..file })
    }

    pub fn read(self) -> Box<dyn Reader> {
        let Self { database, about, messages, .. } = self;
        let text = |key: &str| about[key].as_str().map(str::to_owned);
        let title = text("name").filter(|name| name != "New Agent").map(Fact::Title);
        let facts = title.into_iter().chain(text("lastUsedModel").map(Fact::Model));
        let path = database.path.clone();
        let messages = messages.into_iter().map(move |id| {
            let row =
                database.rows("SELECT data FROM blobs WHERE id = ?", [&id], sqlite::json)?.pop();
            Ok(row.unwrap_or_else(|| format!("the message {id} is not in the database")))
        });
        assembled::open(
            &path,
            Chat { is_subagent: false },
            facts.map(Event::Fact).collect(),
            messages,
        )
    }
}

/// The number and bytes of each field that has a length. `None` if this is no protobuf.
fn fields(mut bytes: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let key = varint(&mut bytes)?;
        let length = match key & 7 {
            0 => varint(&mut bytes).and(Some(0))?,
            1 => 8,
            2 => varint(&mut bytes)?.try_into().ok()?,
            5 => 4,
            _ => return None,
        };
        let value = bytes.split_off(..length)?;
        fields.extend((key & 7 == 2).then_some((key >> 3, value)));
    }
    Some(fields)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80)?;
    let digits = bytes.split_off(..=last)?.iter().rev();
    Some(digits.fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
}
