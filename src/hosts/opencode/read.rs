//! A session's messages as turns.

use serde::Deserialize;
use serde_json::Value;

use super::tools::TASKS;
use super::{Session, parts, version_2};
use crate::conversation::{Entry, Event, Fact, Kind};
use crate::hosts::Place;
use crate::hosts::blocks::{as_words, items, take};
use crate::hosts::format::Format;
use crate::hosts::sink::{Nested, Sink};
use crate::hosts::tools::{self, Tools};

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
    /// The task list that a database holds, and the one that the last call gave.
    tasks: Option<Entry>,
    listed: Option<Entry>,
}

impl Conversation {
    /// `tasks` has each one's text and status.
    pub fn of(session: &Session, tasks: Vec<(String, String)>) -> Self {
        let list = Entry::tasks(tasks.iter().map(|(text, status)| (&**text, &**status)));
        let tasks = (!tasks.is_empty()).then_some(list);
        Self { is_subagent: session.parent.is_some(), tasks, ..Self::default() }
    }
}

impl Format for Conversation {
    const TOOLS: &'static dyn Tools = &super::Opencode;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let Record { info, messages, parts } = serde_json::from_str(record)?;
        let before = sink.events.len();
        sink.is_from_parent = self.is_subagent;
        self.messages += u64::from(info.is_none() || messages.is_none());
        match (info, messages) {
            (None, _) => version_2::read(serde_json::from_str(record)?, sink),
            (Some(info), None) => message(info, parts, sink)?,
            (Some(info), Some(messages)) => {
                self.is_subagent = info["parentID"].is_string();
                sink.events.extend(serde_json::from_value(info).ok().and_then(title));
                sink.nested = messages;
            }
        }
        for event in &sink.events[before..] {
            if let Event::Entry(call) = event
                && call.label.as_deref() == Some(TASKS)
            {
                self.listed = Some(tools::todos(&call.input()));
            }
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) {
        let news = self.tasks.take().filter(|tasks| Some(tasks) != self.listed.as_ref());
        sink.events.extend(news.map(Event::from));
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.messages.max(1) })
    }
}

fn message(mut info: Value, parts: Vec<Value>, sink: &mut Sink) -> serde_json::Result<()> {
    let system = items(take(&mut info, "system")).into_iter().map(as_words);
    sink.inject("system-prompt", String::from_iter(system));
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
        sink.planning(info["agent"].as_str().map_or(sink.is_planning(), |agent| agent == "plan"));
        sink.model(info["modelID"].as_str().unwrap_or_default());
        if let Some(outcome) = parts::outcome(&info, calls) {
            sink.host_ends_turn(outcome);
        }
    }
    Ok(())
}

/// Until a model has named it, a session has a placeholder with the time in it.
pub fn title(session: Session) -> Option<Event> {
    let is_placeholder =
        |title: &str| title.starts_with("New session - ") || title.starts_with("Child session - ");
    session.title.filter(|title| !is_placeholder(title)).map(Fact::Title).map(Event::Fact)
}
