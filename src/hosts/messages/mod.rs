//! The chat JSON of the OpenAI and Anthropic APIs: an array, JSON Lines, or an object with
//! `messages`. It is also what `export` writes.

mod content;
mod read;
#[cfg(test)]
mod tests;
mod write;

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;
use serde_json::Value;

use self::read::{Chat, Document};
pub use self::write::messages as to_messages;
use super::records::{Position, Records};
use super::tools::{Names, Tools};
use super::{Host, Mark, Profile, Reader, Revision, Source, Window, files, format, records};
use crate::conversation::{Header, Kind, SessionKey};
use crate::error::Result;

const NAME: &str = "messages";

/// Entries that the APIs have no word for, with the role and the `kind` that they are written with.
const MARKED: [(Kind, &str, &str); 8] = [
    (Kind::Summary, "system", "summary"),
    (Kind::Goal, "system", "goal"),
    (Kind::Tasks, "system", "tasks"),
    (Kind::Report, "user", "report"),
    (Kind::Injected, "system", "injected"),
    (Kind::Raw, "system", "raw"),
    (Kind::Subagent, "system", "subagent"),
    (Kind::Remark, "system", "remark"),
];

pub struct Messages;

impl Tools for Messages {
    fn holds_any_agents_calls(&self) -> bool {
        true
    }

    /// Names that other agents and the reference MCP file server use.
    fn names(&self) -> Names {
        Names {
            paths: &["target_file"],
            replacements: &[("oldText", "newText")],
            ..Names::default()
        }
    }
}

impl Host for Messages {
    fn profile(&self) -> Profile {
        Profile::read_only(NAME, Window::UNKNOWN)
    }

    fn recognises(&self, record: &Value) -> bool {
        match record["messages"].as_array() {
            // Other formats have such a list too, so an empty one says little.
            Some(messages) if messages.is_empty() => {
                Document::parse(&record.to_string()).is_some_and(|chat| chat.unknown.is_empty())
            }
            Some(messages) => messages.iter().any(read::is_message),
            None => read::is_message(record),
        }
    }

    /// A file for training or testing a model has a conversation on each line.
    fn parts(&self, path: &Path, opening: &[Value]) -> Result<Vec<String>> {
        let mut parts = Vec::new();
        if opening.iter().filter(|record| record["messages"].is_array()).count() > 1 {
            let mut records = Records::open(path, Position::default())?;
            let mut start = records.position();
            while records.next(&mut Vec::new())?.is_some() {
                parts.push(serde_json::json!([parts.len() + 1, start]).to_string());
                start = records.position();
            }
        }
        Ok(parts)
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let opening = |record: &str| {
            let Some(document) = Document::parse(record) else {
                return Some((None, content::time_of(&serde_json::from_str(record).ok()?)));
            };
            let mut messages = document.messages.iter().take(2);
            let time = |message: &str| content::time_of(&serde_json::from_str(message).ok()?);
            Some((document.id(), messages.find_map(|message| time(message.get()))))
        };
        let (number, start) = part(source).unwrap_or((1, Position::default()));
        let (id, started) = records::first_from(&source.path, start, opening)?.unwrap_or_default();
        let is_named_by_file = id.is_none();
        let id = id.unwrap_or_else(|| match (files::stem(&source.path), number) {
            (name, 1) => name.to_owned(),
            (name, _) => format!("{name}#{number}"),
        });
        Ok(Header { started, is_named_by_file, ..Header::new(SessionKey::new(NAME, id)) })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        match part(source) {
            Some((_, start)) => format::open_one(&source.path, start, Chat::default()),
            None => format::open_at(&source.path, from, || Ok(Chat::default())),
        }
    }

    /// Of its own line alone, or each of a file's conversations would cost a pass over all of them.
    fn revision(&self, source: &Source) -> Result<Revision> {
        let file = Revision::of_file(&source.path)?;
        let Some((_, start)) = part(source) else { return Ok(file) };
        let measure = |record: &str| Some((record.len() as u64, FxBuildHasher.hash_one(record)));
        let (bytes, digest) =
            records::first_from(&source.path, start, measure)?.unwrap_or_default();
        Ok(Revision { bytes, digest: Some(digest), ..file })
    }
}

/// The number of a conversation in a file of many, and where it starts.
fn part(source: &Source) -> Option<(usize, Position)> {
    serde_json::from_str(source.part.as_ref()?).ok()
}
