//! A log's changes as a conversation.
//!
//! The host appends a message again whenever it gains something, and may restate its whole
//! history. Each thought, text, call and result is therefore given when it is first seen, so that
//! what was read from a shorter log stays true.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::Value;

use super::content;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::translate::{Inner, Translator};
use crate::hosts::{Place, time};

/// Any line: the header or a whole document, a message, or a change.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    session_id: Option<String>,
    summary: Option<String>,
    messages: Inner,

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
}

#[derive(Default)]
pub struct Chat {
    seen: HashSet<u64>,
    /// For each message, how many turns remain after a rewind to it.
    turns_kept: HashMap<String, usize>,
    turns: usize,
    /// How many of the next records belong to a restated history.
    restated: usize,
    /// How the turn ends if nothing follows. A reply's calls are logged only after its words.
    ending: Option<Outcome>,
}

impl Translator for Chat {
    fn translate(
        &mut self,
        record: &str,
        log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<Inner> {
        let restated = self.restated > 0;
        self.restated -= usize::from(restated);
        let mut record: Record = serde_json::from_str(record)?;
        if let Some(update) = record.set.take() {
            events.extend(update.summary.map(Fact::Title).map(Event::Fact));
            self.restated = update.messages.len();
            return Ok(update.messages);
        }
        match (record.r#type.take(), &record.rewind_to) {
            (Some(_), _) if restated && self.turns_kept.contains_key(&record.id) => {}
            (Some(sort), _) => self.message(&sort, record, log, events)?,
            (_, Some(id)) => self.rewind(id, events),
            _ if record.session_id.is_some() || record.patch.is_some() => {
                events.extend(record.summary.map(Fact::Title).map(Event::Fact));
                return Ok(record.messages);
            }
            _ => return Err(serde_json::Error::custom("not a message")),
        }
        Ok(Inner::new())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.turns_kept.len().max(1) as u64 })
    }

    fn finish(&mut self) -> Option<Event> {
        self.ending.take().map(Event::TurnEnd)
    }
}

impl Chat {
    fn message(
        &mut self,
        sort: &str,
        mut message: Record,
        log: &Path,
        events: &mut Vec<Event>,
    ) -> serde_json::Result<()> {
        let mut entries: Vec<_> =
            items(message.thoughts.take()).iter().map(content::thought).collect();
        let said = self.words(message.content.take(), log, &mut entries, events);
        let said = match sort {
            "gemini" => Entry::new(Kind::Assistant, said),
            "user" => content::prompt(said, message.display_content.take(), &mut entries),
            "info" | "warning" | "error" => Entry::new(Kind::Injected, said).labelled(sort),
            _ => return Err(serde_json::Error::custom("an unknown type of message")),
        };
        entries.push(said);
        entries.sort_by_key(|entry| (entry.kind == Kind::Call, entry.kind == Kind::Assistant));
        self.calls(items(message.tool_calls), log, &mut entries, events);

        let time = time::parse(&message.timestamp);
        let mut turns_kept = self.turns;
        for entry in entries {
            let is_tool = matches!(entry.kind, Kind::Call | Kind::Result | Kind::Subagent);
            let texts: Vec<_> = entry.texts().collect();
            if is_tool || !blocks::is_blank(&entry) && self.is_new((&message.id, time, texts)) {
                turns_kept = turns_kept.min(self.follow(&entry, events));
                events.push(Entry { time: entry.time.or(time), ..entry }.into());
            }
        }
        self.turns_kept.entry(message.id).or_insert(turns_kept);
        events.extend(message.model.map(Fact::Model).map(Event::Fact));
        Ok(())
    }

    /// Gives a message's own words. The thoughts, calls and results among them go to `entries`.
    fn words(
        &mut self,
        content: Value,
        log: &Path,
        entries: &mut Vec<Entry>,
        events: &mut Vec<Event>,
    ) -> Vec<Part> {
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
                    entries.push(content::result(id, parts, log, events));
                }
            } else if part["thought"] == true {
                entries.push(Entry::new(Kind::Reasoning, vec![content::part(part)]));
            } else {
                words.push(content::part(part));
            }
        }
        words
    }

    fn calls(
        &mut self,
        calls: Vec<Value>,
        log: &Path,
        entries: &mut Vec<Entry>,
        events: &mut Vec<Event>,
    ) {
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
            if !parts.is_empty()
                && !self.has_seen(("result", &id))
                && self.is_new(("answer", identity))
            {
                self.is_new(("listed result", &id));
                let mut result = content::result(id, parts, log, events);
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

    /// Keeps track of the turn, and gives the number of turns that were begun before `entry`.
    fn follow(&mut self, entry: &Entry, events: &mut Vec<Event>) -> usize {
        let (before, text) = (self.turns, entry.texts().next().unwrap_or_default());
        match (entry.kind, entry.label.as_deref()) {
            (Kind::Human, _) => {
                let ending = self.ending.take().unwrap_or(Outcome::Completed);
                events.extend((self.turns > 0).then_some(Event::TurnEnd(ending)));
                self.turns += 1;
            }
            (Kind::Assistant, _) => self.ending = Some(Outcome::Completed),
            (Kind::Reasoning | Kind::Call | Kind::Result, _) => self.ending = None,
            (_, Some("error")) => {
                self.ending = self.ending.take().or(Some(Outcome::Failed(text.into())))
            }
            (_, Some("info")) if text == "Request cancelled." => {
                self.ending = Some(Outcome::Interrupted)
            }
            _ => {}
        }
        before
    }

    fn rewind(&mut self, id: &str, events: &mut Vec<Event>) {
        let Some(&kept) = self.turns_kept.get(id).filter(|kept| **kept < self.turns) else {
            return;
        };
        events.push(Event::TurnEnd(self.ending.take().unwrap_or(Outcome::Interrupted)));
        events.push(Event::Rewind { turns: self.turns - kept });
        self.turns = kept;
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
