//! A session's messages as turns.

use serde::Deserialize;
use serde_json::Value;

use super::{Session, parts, version_2};
use crate::conversation::{Event, Fact, Kind};
use crate::hosts::format::Format;
use crate::hosts::sink::{Nested, Sink};
use crate::hosts::tools::Tools;
use crate::hosts::{Place, blocks};

/// A whole export, or one message of it.
#[derive(Deserialize)]
struct Record {
    /// A message of version 2 has none.
    info: Option<Value>,
    messages: Option<Nested>,
    #[serde(default)]
    parts: Vec<Value>,
}

#[derive(Default)]
pub struct Conversation {
    messages: u64,
    is_subagent: bool,
}

impl Conversation {
    pub fn of(session: &Session) -> Self {
        Self { messages: 0, is_subagent: session.parent.is_some() }
    }

    pub fn last_place(&self) -> Place {
        Place { unit: "message", number: self.messages.max(1) }
    }
}

impl Format for Conversation {
    const TOOLS: &'static dyn Tools = &super::Opencode;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let Record { info, messages, parts } = serde_json::from_str(record)?;
        sink.is_from_parent = self.is_subagent;
        let Some(info) = info else {
            self.messages += 1;
            version_2::read(serde_json::from_str(record)?, sink);
            return Ok(());
        };
        if let Some(messages) = messages {
            self.is_subagent = info["parentID"].is_string();
            sink.events.extend(serde_json::from_value(info).ok().and_then(title));
            sink.nested = messages;
            return Ok(());
        }
        self.messages += 1;
        sink.inject(
            "system-prompt",
            blocks::items(info["system"].clone())
                .into_iter()
                .map(blocks::as_words)
                .collect::<String>(),
        );
        let speaker = match info["role"].as_str() {
            Some("user") => Kind::Human,
            Some("assistant") if info["summary"] == true => Kind::Summary,
            Some("assistant") => Kind::Assistant,
            _ => return Err(serde::de::Error::custom("an unknown role")),
        };
        let entries = parts::entries(speaker, &info, parts, sink);
        let calls = entries.iter().any(|entry| entry.kind == Kind::Call);
        entries.into_iter().for_each(|entry| sink.entry(entry));
        if speaker != Kind::Summary {
            sink.planning(
                info["agent"].as_str().map_or(sink.is_planning(), |agent| agent == "plan"),
            );
            sink.model(info["modelID"].as_str().unwrap_or_default());
            parts::outcome(&info, calls)
                .into_iter()
                .for_each(|outcome| sink.host_ends_turn(outcome));
        }
        Ok(())
    }

    fn place(&self) -> Option<Place> {
        Some(self.last_place())
    }
}

/// Until a model has named it, a session has a placeholder with the time in it.
pub fn title(session: Session) -> Option<Event> {
    let is_placeholder =
        |title: &str| title.starts_with("New session - ") || title.starts_with("Child session - ");
    session.title.filter(|title| !is_placeholder(title)).map(Fact::Title).map(Event::Fact)
}
