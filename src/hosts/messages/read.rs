//! A list of chat messages as turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use crate::conversation::{Event, Fact, Kind, Outcome};
use crate::hosts::format::Format;
use crate::hosts::sink::{Nested, Sink};
use crate::hosts::tools::Tools;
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
    #[serde(default)]
    tools: Value,
    pub messages: Nested,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, Value>,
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
    let bodies = ["content", "tool_calls", "function_call", "refusal", "audio"];
    record["role"].is_string() && bodies.iter().any(|key| record.get(key).is_some())
}

#[derive(Default, Serialize, Deserialize)]
pub struct Chat {
    messages: u64,
    warned_of_times: bool,
}

impl Format for Chat {
    const TOOLS: &'static dyn Tools = &super::Messages;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        if let Some(document) = Document::parse(record) {
            self.open(document, sink);
            return Ok(());
        }
        let mut message: Value = serde_json::from_str(record)?;
        self.messages += 1;
        if !is_message(&message) {
            message = blocks::required(content::bare_item(message))?;
        }
        self.check_time(&message, sink.events);
        sink.model(&blocks::take_text(&mut message, "model").unwrap_or_default());
        add(message, sink);
        Ok(())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.messages.max(1) })
    }

    fn state(&self) -> Option<impl Serialize> {
        Some(self)
    }
}

impl Chat {
    fn open(&mut self, document: Document, sink: &mut Sink) {
        if self.messages > 0 {
            sink.events.push(Event::Unknown("further conversation, joined to the first".into()));
        }
        let title = document.title.as_str().filter(|title| !title.is_empty());
        sink.fact(title.map(|title| Fact::Title(title.to_owned())));
        sink.model(document.model.as_str().unwrap_or_default());
        add(serde_json::json!({"role": "system", "content": document.system}), sink);
        if document.tools.is_array() {
            sink.inject("tools", document.tools.to_string());
        }
        sink.unknown_fields(&document.unknown);
        sink.nested = document.messages;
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

fn add(mut message: Value, sink: &mut Sink) {
    let spoken = content::audio(&mut message);
    let entries = content::entries(message, sink);
    let holds = |kind| entries.iter().any(|entry| entry.kind == kind);
    if holds(Kind::Human) && !holds(Kind::Result) {
        sink.end_turn(Outcome::Completed);
    }
    // A tool that the API runs itself has its call, its result and the answer in one message.
    let last = entries.iter().rfind(|entry| entry.kind.is_spoken()).map(|entry| entry.kind);
    let ends = match holds(Kind::Call) {
        true => holds(Kind::Result) && last == Some(Kind::Assistant),
        false => holds(Kind::Assistant) || spoken.is_some(),
    };
    spoken.into_iter().for_each(|spoken| sink.newly_read(spoken));
    entries.into_iter().for_each(|entry| sink.entry(entry));
    if ends {
        sink.end_turn(Outcome::Completed);
    }
}
