//! A log's changes as a conversation.
//!
//! The host appends a message again whenever it gains something, and may restate its whole
//! history. Each thought, text, call and result is therefore given when it is first seen, so that
//! what was read from a shorter log stays true.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use super::content;
use super::summaries::FILLER;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::{Nested, Sink, Stage};
use crate::hosts::tools::Tools;
use crate::hosts::{Place, time};

/// Any line: the header or a whole document, a message, or a change.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: Option<String>,
    summary: Option<String>,
    messages: Nested,

    id: String,
    r#type: Option<String>,
    timestamp: Value,
    content: Value,
    display_content: Value,
    thoughts: Value,
    tool_calls: Value,
    model: Option<String>,

    #[serde(rename = "$set")]
    set: Option<Box<Record>>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
    /// Masks, shortens or drops what the model sees of earlier messages, and adds nothing.
    #[serde(rename = "$patch")]
    patch: Option<serde::de::IgnoredAny>,
    #[serde(flatten)]
    unknown: serde_json::Map<String, Value>,
}

#[derive(Default)]
pub struct Chat {
    seen: HashSet<u64>,
    /// The number of each message, by its id.
    numbers: HashMap<String, u64>,
    /// How many of the next records belong to a restated history.
    restated: usize,
    was_restated: bool,
    /// Why the turn stopped, if nothing more is said in it.
    stopped: Option<Outcome>,
    /// After its summary, a compaction logs the turns that it keeps again, with new ids and times.
    is_compacting: bool,
    /// It writes them all at once, which tells them from a prompt that is typed again.
    summarised: Option<Timestamp>,
    /// The number of the latest message that said each thing.
    said: HashMap<u64, u64>,
    summaries: HashSet<String>,
    is_subagent: bool,
}

impl Format for Chat {
    const TOOLS: &'static dyn Tools = &super::Gemini;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let restated = self.restated > 0;
        self.restated -= usize::from(restated);
        let mut record: Record = serde_json::from_str(record)?;
        // A change, or the end of a restated history, ends a compaction.
        self.is_compacting &=
            record.patch.is_none() && (restated || !std::mem::take(&mut self.was_restated));
        self.was_restated = restated;
        if let Some(update) = record.set.take() {
            sink.fact(update.summary.map(Fact::Title));
            (self.restated, sink.nested) = (update.messages.len(), update.messages);
            return Ok(());
        }
        match (record.r#type.take(), &record.rewind_to) {
            (Some(_), _) if restated && self.numbers.contains_key(&record.id) => {}
            (Some(kind), _) => self.message(&kind, record, sink),
            (_, Some(id)) => {
                let Some(first) = self.numbers.get(id).copied() else { return Ok(()) };
                self.stopped.take().into_iter().for_each(|outcome| sink.end_turn(outcome));
                sink.rewind_to(|number| number >= first);
            }
            _ if record.session_id.is_some() || record.patch.is_some() => {
                sink.fact(record.summary.map(Fact::Title));
                sink.nested = record.messages;
            }
            _ => sink.is_understood = false,
        }
        Ok(())
    }

    /// A reply's calls are logged only after its words, so until the end it may not be the last.
    fn finish(&mut self, sink: &mut Sink) {
        if self.stopped.is_some() || sink.stage() == Stage::Replied {
            self.end_turn(sink);
        }
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.numbers.len().max(1) as u64 })
    }
}

impl Chat {
    pub fn new(is_subagent: bool, summaries: HashSet<String>) -> Self {
        Self { is_subagent, summaries, ..Self::default() }
    }

    fn message(&mut self, kind: &str, mut message: Record, sink: &mut Sink) {
        let mut entries: Vec<_> =
            items(message.thoughts.take()).iter().map(content::thought).collect();
        let said = self.words(message.content.take(), &mut entries, sink);
        let said = match kind {
            "gemini" => Entry::new(Kind::Assistant, said),
            "user" if self.summaries.contains(&message.id) => Entry::new(Kind::Summary, said),
            "user" => content::prompt(said, message.display_content.take(), &mut entries),
            "info" | "warning" | "error" => Entry::new(Kind::Injected, said).labelled(kind),
            _ => return sink.is_understood = false,
        };
        entries.push(said);
        entries.sort_by_key(|entry| (entry.kind == Kind::Call, entry.kind == Kind::Assistant));
        self.calls(items(message.tool_calls), &mut entries, sink);

        let next = self.numbers.len() as u64;
        let number = *self.numbers.entry(message.id.clone()).or_insert(next);
        (sink.anchor, sink.is_from_parent) = (Some(number), self.is_subagent);
        sink.fields_beyond(&[], &message.unknown);
        sink.time = time::parse(&message.timestamp);
        let since = sink.time.zip(self.summarised).map(|(now, then)| now.duration_since(then));
        self.is_compacting &= since.is_none_or(|since| since < SignedDuration::from_secs(2));
        for entry in entries {
            let is_tool = matches!(entry.kind, Kind::Call | Kind::Result | Kind::Subagent);
            let texts: Vec<_> = entry.texts().collect();
            let words = fingerprint((entry.kind == Kind::Human, &texts));
            let is_filler = self.is_compacting && texts == [FILLER];
            let identity = (&message.id, sink.time, texts);
            if !is_tool && (blocks::is_blank(&entry) || !self.is_new(identity)) {
                continue;
            }
            let may_repeat = self.is_compacting && entry.kind.is_spoken() && entry.call.is_none();
            match self.said.get(&words).filter(|_| may_repeat) {
                _ if is_filler => sink.inject("host-reply", FILLER),
                Some(&first) => {
                    self.numbers.insert(message.id.clone(), first);
                    sink.events.push(Event::Repeat(entry));
                }
                None => {
                    self.said.insert(words, number);
                    self.is_compacting = entry.kind == Kind::Summary
                        || self.is_compacting && entry.kind != Kind::Human;
                    self.summarised =
                        if entry.kind == Kind::Summary { sink.time } else { self.summarised };
                    self.follow(&entry, sink);
                    sink.entry(entry);
                }
            }
        }
        sink.model(&message.model.unwrap_or_default());
    }

    /// Gives a message's own words. The thoughts, calls and results among them go to `entries`.
    fn words(&mut self, content: Value, entries: &mut Vec<Entry>, sink: &mut Sink) -> Vec<Part> {
        let mut words = Vec::new();
        let mut parts = items(content).into_iter().peekable();
        while let Some(mut part) = parts.next() {
            if let Some(call) = part.get_mut("functionCall") {
                entries.extend(self.call(call).1);
            } else if let Some(id) = part.get("functionResponse").map(|answer| answer["id"].clone())
            {
                let files =
                    std::iter::from_fn(|| parts.next_if(|next| next.get("inlineData").is_some()));
                let parts = [part].into_iter().chain(files).collect();
                let id = id.as_str().map(str::to_owned);
                if id.is_none()
                    || !self.has_seen(("listed result", &id)) && self.is_new(("result", &id))
                {
                    entries.push(content::result(id, parts, sink));
                }
            } else if part["thought"] == true {
                entries.push(Entry::new(Kind::Reasoning, vec![blocks::part(part)]));
            } else {
                words.push(blocks::part(part));
            }
        }
        words
    }

    fn calls(&mut self, calls: Vec<Value>, entries: &mut Vec<Entry>, sink: &mut Sink) {
        let mut results = Vec::new();
        for mut call in calls {
            let id = call["id"].as_str().map(str::to_owned);
            let (identity, entry) = self.call(&mut call);
            entries.extend(entry);
            if let Some(child) = call["agentId"].as_str().filter(|id| self.is_new(("agent", id))) {
                results.push(Entry::subagent(child));
            }
            let mut parts = items(take(&mut call, "result"));
            // A call may be given the answers to its siblings as well as its own.
            let answers = |part: &Value| part["functionResponse"]["id"] == call["id"];
            if parts.iter().any(answers) {
                parts.retain(|part| answers(part) || part.get("functionResponse").is_none());
            }
            let is_unread = !parts.is_empty() && !self.has_seen(("result", &id));
            if is_unread && self.is_new(("answer", identity)) {
                self.is_new(("listed result", &id));
                let mut result = content::result(id, parts, sink);
                result.error |= call["status"] == "error" || call["status"] == "cancelled";
                results.push(result.at(time::parse(&call["timestamp"])));
            }
        }
        entries.extend(results);
    }

    /// What tells this call from every other, and its entry if it is new.
    fn call(&mut self, call: &mut Value) -> (u64, Option<Entry>) {
        let (id, name) = (call["id"].as_str().map(str::to_owned), take_text(call, "name"));
        let arguments = take(call, "args");
        let identity = fingerprint((&id, &name, arguments.to_string()));
        let new = self.seen.insert(identity);
        (identity, new.then(|| blocks::call(id, name.unwrap_or_default(), arguments)))
    }

    /// Keeps track of how the turn stands before `entry`.
    fn follow(&mut self, entry: &Entry, sink: &mut Sink) {
        let text = entry.texts().next().unwrap_or_default();
        match (entry.kind, entry.label.as_deref()) {
            (Kind::Human, _) => self.end_turn(sink),
            (kind, _) if kind.is_spoken() => self.stopped = None,
            (_, Some("error")) if sink.stage() != Stage::Replied => {
                self.stopped.get_or_insert(Outcome::Failed(text.into()));
            }
            (_, Some("info")) if text == "Request cancelled." => {
                self.stopped = Some(Outcome::Interrupted)
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, sink: &mut Sink) {
        sink.end_turn(self.stopped.take().unwrap_or(Outcome::Completed));
    }

    fn is_new(&mut self, thing: impl Hash) -> bool {
        self.seen.insert(fingerprint(thing))
    }

    fn has_seen(&self, thing: impl Hash) -> bool {
        self.seen.contains(&fingerprint(thing))
    }
}

fn fingerprint(thing: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    thing.hash(&mut hasher);
    hasher.finish()
}
