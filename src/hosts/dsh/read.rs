//! A log's events as a conversation.
//!
//! The transcript is the events that append to what the model sees. Those that replace a span of
//! it, as compaction and pruning do, never overwrite what was said.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content::{self, Content};
use super::header::{CopyEnd, Opening};
use super::plan;
use super::record::{Dispatch, Message, Record};
use crate::conversation::{Entry, Event, Fact, Kind, Outcome};
use crate::error::Result;
use crate::hosts::translate::{Inner, Translator};
use crate::hosts::{Place, blocks, records, time};

const NEWEST_VERSION: u64 = 4;
/// A child is named twice within a few events: by the catalogue, and by the call's receipt.
const CHILDREN_REMEMBERED: usize = 32;

/// Event types, or what comes before their first slash, that repeat or merely surround the talk.
const BOOKKEEPING: &[&str] = &[
    "agent",
    "agent-preset",
    "approval",
    "assistant/attempt",
    "assistant/chunk",
    "command/done",
    "compaction",
    "developer/message",
    "feedback",
    "goal",
    "hook",
    "job",
    "llm",
    "permission",
    "reasoning-chunks",
    "sandbox",
    "schedule",
    "session-log-deepseek",
    "session/end-seed",
    "session/title-llm-request",
    "step",
    "subagent/descriptor",
    "team",
    "text-chunks",
    "todo",
    "tool-call-chunks",
    "tool-workflow",
    "tool/call",
    "turn/start",
    "web",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    seq: Option<u64>,
    seed: Option<CopyEnd>,
    planning: bool,
    /// The call whose plan awaits its verdict.
    review: Option<String>,
    children: Vec<String>,
    prompt_tokens: usize,
    tool_tokens: Option<usize>,
}

impl Translator for Log {
    fn translate(
        &mut self,
        text: &str,
        log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<Inner> {
        let record: Record = serde_json::from_str(text)?;
        self.seq = record.seq.or(record.seq0).or(self.seq);
        let mut own = Vec::new();
        let understood = self.understand(&record, log, &mut own);
        for event in own {
            match event {
                Event::Entry(entry) => {
                    self.add(entry.at(time::parse(&record.time)), &record, events)
                }
                other => events.push(other),
            }
        }
        match understood {
            Ok(true) => {}
            Ok(false) if !record.is_on_surface() && !text.contains("\"text\"") => {
                events.push(Event::Unknown(record.r#type.to_string()));
            }
            _ => records::keep_raw(&record.r#type, text, events),
        }
        if let Some(seed) = self.seed {
            self.seed = seed.after(&record);
            events.extend(self.seed.is_none().then_some(Event::CopyEnds));
        }
        Ok(Inner::new())
    }

    fn place(&self) -> Option<Place> {
        self.seq.map(|number| Place { unit: "seq", number })
    }

    fn state(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }
}

impl Log {
    pub fn new(log: &Path) -> Result<Self> {
        Ok(Self { seed: Opening::of(log)?.seed(log)?, ..Self::default() })
    }

    /// False for a type of event that is not known.
    fn understand(
        &mut self,
        record: &Record,
        log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<bool> {
        match &*record.r#type {
            "user/message" => {
                Content::new(log, events).user(record.message()?, record.replaces())?
            }
            "assistant/message" | "tool/result" if record.replaces() => {}
            "assistant/message" => {
                let mut message = record.message()?;
                events.extend(message.source.model.take().map(Fact::Model).map(Event::Fact));
                Content::new(log, events).assistant(message)?;
            }
            "tool/result" => Content::new(log, events).result(record.message()?)?,
            "tool/code-dispatch-start"
            | "tool/ptc-dispatch-start"
            | "tool/code-dispatch"
            | "tool/ptc-dispatch" => dispatched_plan(record, log, events)?,
            "command/run" => {
                events.extend(content::typed_command(&record.data()?).map(Event::from))
            }
            "turn/end" => events.push(Event::TurnEnd(outcome(&record.data::<Value>()?["reason"]))),
            "subagent/catalog" | "tool-workflow/agent-start" => {
                events.extend(
                    record.data::<Value>()?["childId"]
                        .as_str()
                        .map(Entry::subagent)
                        .map(Event::from),
                );
            }
            "working-directory/change" => {
                let data: Value = record.data()?;
                events.extend(data["cwd"].as_str().map(|folder| Event::Moved(folder.into())));
            }
            "session" => {
                let version = record.version.filter(|version| *version > NEWEST_VERSION);
                events.extend(version.map(|version| {
                    Event::Warning(format!(
                        "format v{version} is new, and is read as v{NEWEST_VERSION}"
                    ))
                }));
            }
            "session/title" | "plan/mode" | "request/context" | "request/header"
            | "system/message" => events.extend(self.fact(record)?.map(Event::Fact)),
            other => {
                let family = other.split('/').next().unwrap_or(other);
                let known = BOOKKEEPING.iter().any(|name| *name == other || *name == family);
                return Ok(known && (!record.is_on_surface() || other == "developer/message"));
            }
        }
        Ok(true)
    }

    /// Passes an entry on, with what it reveals about plans and children.
    fn add(&mut self, entry: Entry, record: &Record, events: &mut Vec<Event>) {
        let (mut sequel, mut child) = (None, None);
        match entry.kind {
            // Outside plan mode the host refuses the call, and nobody is asked.
            Kind::Call if self.planning => {
                if let Some(text) = plan::proposed(&entry) {
                    self.review.clone_from(&entry.call);
                    sequel = Some(Event::Plan(text.to_owned()));
                }
            }
            Kind::Result if self.review.is_some() && self.review == entry.call => {
                self.review = None;
                let error = record.message().map(|message| message.error).unwrap_or_default();
                sequel = Some(Event::Verdict(plan::verdict(&entry, error["code"].as_str())));
            }
            Kind::Result => {
                let id =
                    entry.texts().next().and_then(|text| text.strip_prefix("started subagent "));
                let id = id.filter(|id| id.len() < 200 && !id.contains(char::is_whitespace));
                child = id.map(|id| Entry::subagent(id).at(entry.time));
            }
            Kind::Subagent if !self.is_new_child(entry.label.as_deref().unwrap_or_default()) => {
                return;
            }
            _ => {}
        }
        events.push(entry.into());
        events.extend(sequel);
        if let Some(child) = child {
            self.add(child, record, events);
        }
    }

    /// Children that a fork's copied history names are its parent's.
    fn is_new_child(&mut self, id: &str) -> bool {
        let new = self.seed.is_none() && self.children.iter().all(|known| known != id);
        if new {
            self.children.insert(0, id.to_owned());
            self.children.truncate(CHILDREN_REMEMBERED);
        }
        new
    }

    fn fact(&mut self, record: &Record) -> serde_json::Result<Option<Fact>> {
        let data: Value = record.data()?;
        Ok(match &*record.r#type {
            "session/title" => data["title"].as_str().map(|title| Fact::Title(title.to_owned())),
            "request/context" => data["contextWindow"].as_u64().map(|n| Fact::Window(n as usize)),
            "plan/mode" => {
                self.planning = data["active"] == true;
                Some(Fact::Planning(self.planning))
            }
            "request/header" => {
                let tools = &data["header"]["tools"];
                self.tool_tokens = match tools {
                    Value::Null => Some(0),
                    _ => tools.is_array().then(|| estimate(&tools.to_string())),
                };
                self.system_tokens(data["header"]["system"].as_str().unwrap_or_default())
            }
            _ => {
                let blocks = data["message"]["content"].as_array().into_iter().flatten();
                let prompt: String = blocks.filter_map(|block| block["text"].as_str()).collect();
                self.system_tokens(&prompt)
            }
        })
    }

    /// The prompt and the tools are logged apart, and an empty prompt supersedes nothing.
    fn system_tokens(&mut self, prompt: &str) -> Option<Fact> {
        if !prompt.is_empty() {
            self.prompt_tokens = estimate(prompt);
        }
        let total = self.prompt_tokens + self.tool_tokens?;
        (total > 0).then_some(Fact::SystemTokens(total))
    }
}

/// The host's own estimate; it logs no count.
fn estimate(text: &str) -> usize {
    text.encode_utf16().count().div_ceil(4) + 4
}

/// The model never sees the calls that its scripts make, but a person sees the plan in one.
fn dispatched_plan(record: &Record, log: &Path, events: &mut Vec<Event>) -> serde_json::Result<()> {
    let Dispatch { sub_call_id, name } = record.data()?;
    if name != plan::TOOL {
        return Ok(());
    }
    if record.r#type.ends_with("-start") {
        let arguments = record.data::<Value>()?["arguments"].take();
        events.push(blocks::call(sub_call_id, name, arguments).into());
        return Ok(());
    }
    Content::new(log, events).result(Message { tool_call_id: sub_call_id, ..record.message()? })
}

fn outcome(reason: &Value) -> Outcome {
    match reason["kind"].as_str().unwrap_or("completed") {
        "completed" => Outcome::Completed,
        "aborted" | "interrupted" | "forked" => Outcome::Interrupted,
        "max-tokens" => Outcome::Failed("the reply reached its token limit (max-tokens)".into()),
        kind => {
            let words =
                [&reason["error"]["message"], &reason["failure"]["message"], &reason["message"]];
            Outcome::Failed(words.into_iter().find_map(Value::as_str).unwrap_or(kind).to_owned())
        }
    }
}
