//! A list of chat messages as turns.

use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome};
use crate::hosts::translate::{Inner, Translator};
use crate::hosts::{Place, blocks};

/// The object form: a request to one of the APIs, or an export.
#[derive(Deserialize)]
pub struct Document {
    #[serde(default)]
    id: Value,
    #[serde(default)]
    title: Value,
    #[serde(default)]
    model: Value,
    #[serde(default)]
    system: Value,
    pub messages: Inner,
}

impl Document {
    pub fn parse(record: &str) -> Option<Self> {
        record.contains("\"messages\"").then(|| serde_json::from_str(record).ok())?
    }

    pub fn id(&self) -> Option<String> {
        let id = (!self.id.is_null()).then(|| blocks::as_words(self.id.clone()));
        id.filter(|id| !id.trim().is_empty())
    }
}

pub fn is_message(record: &Value) -> bool {
    let bodies = ["content", "tool_calls", "function_call", "refusal"];
    record["role"].is_string() && bodies.iter().any(|key| record.get(key).is_some())
}

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    messages: u64,
    turn_is_open: bool,
    warned_of_times: bool,
}

impl Translator for Chat {
    fn translate(
        &mut self,
        record: &str,
        _log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<Inner> {
        if let Some(document) = Document::parse(record) {
            return Ok(self.open(document, events));
        }
        self.messages += 1;
        let mut message: Value = serde_json::from_str(record)?;
        if !is_message(&message) {
            message = content::bare_item(message)
                .ok_or_else(|| serde_json::Error::custom("not a chat message"))?;
        }
        self.check_time(&message, events);
        events.extend(blocks::take_text(&mut message, "model").map(Fact::Model).map(Event::Fact));
        let entries = content::entries(message, events);
        self.add(entries, events);
        Ok(Inner::new())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.messages.max(1) })
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}

impl Chat {
    fn open(&mut self, document: Document, events: &mut Vec<Event>) -> Inner {
        if self.messages > 0 {
            events.push(Event::Unknown("further conversation, joined to the first".into()));
        }
        let text =
            |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        events.extend(text(&document.title).map(Fact::Title).map(Event::Fact));
        events.extend(text(&document.model).map(Fact::Model).map(Event::Fact));
        let system = serde_json::json!({"role": "system", "content": document.system});
        let entries = content::entries(system, events);
        self.add(entries, events);
        document.messages
    }

    fn add(&mut self, entries: Vec<Entry>, events: &mut Vec<Event>) {
        let holds = |kind| entries.iter().any(|entry| entry.kind == kind);
        if self.turn_is_open && holds(Kind::Human) && !holds(Kind::Result) {
            events.push(Event::TurnEnd(Outcome::Completed));
        }
        let last_spoken = entries.iter().rev().find(|entry| entry.kind.is_spoken());
        let ends = !holds(Kind::Call) && holds(Kind::Assistant)
            || holds(Kind::Call) && holds(Kind::Result) && last_spoken.is_some_and(is_reply);
        self.turn_is_open = !ends && (self.turn_is_open || last_spoken.is_some());
        events.extend(entries.into_iter().map(Event::from));
        events.extend(ends.then_some(Event::TurnEnd(Outcome::Completed)));
    }

    fn check_time(&mut self, message: &Value, events: &mut Vec<Event>) {
        let Some(time) = content::written_time(message) else { return };
        if !self.warned_of_times && content::time_of(message).is_none() {
            self.warned_of_times = true;
            events.push(Event::Warning(format!(
                "the time {time} of message {} is unclear, so such messages are archived undated; \
                 write times like 2026-03-14T09:30:00Z",
                self.messages
            )));
        }
    }
}

/// A tool that the API runs itself has its call, its result and the answer in one message.
fn is_reply(entry: &Entry) -> bool {
    entry.kind == Kind::Assistant
}
