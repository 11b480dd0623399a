//! The chat JSON of the OpenAI and Anthropic APIs: an array, JSON Lines, or an object with
//! `messages`. It is also what `export` writes.

mod content;
mod read;
#[cfg(test)]
mod tests;
mod write;

use serde_json::Value;

use self::read::{Chat, Document};
pub use self::write::messages as to_messages;
use super::tools::{Arguments, Tools};
use super::{Host, Mark, Reader, Source, files, format, records};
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
    /// Names that other agents and the reference MCP file server use.
    fn arguments(&self) -> Arguments {
        Arguments {
            paths: &["target_file"],
            replacements: &[("oldText", "newText")],
            ..Arguments::default()
        }
    }
}

impl Host for Messages {
    fn name(&self) -> &'static str {
        NAME
    }

    fn recognises(&self, opening: &[Value]) -> bool {
        opening.iter().any(|record| match record["messages"].as_array() {
            Some(messages) => messages.is_empty() || messages.iter().any(read::is_message),
            None => read::is_message(record),
        })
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
        let (id, started) = records::first(&source.path, opening)?.unwrap_or_default();
        let is_named_by_file = id.is_none();
        let id = id.unwrap_or_else(|| files::stem(&source.path).to_owned());
        Ok(Header { started, is_named_by_file, ..Header::new(SessionKey::new(NAME, id)) })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        match from {
            Some(mark) => format::resume::<Chat>(&source.path, mark),
            None => format::open(&source.path, Chat::default()),
        }
    }
}
