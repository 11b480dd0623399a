//! Where a format puts what it reads, and what must be remembered to make turns, rewinds and facts of it.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::tools::Tools;
use super::{blocks, files, ids};
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::tokens;

/// How many turns back a rewind is recognised, and how many subagents are remembered.
const MEMORY: usize = 200;
/// How many calls may await their results.
const OPEN_CALLS: usize = 64;
/// Outside this range, a first request says more about its prompt than about the fixed header.
const PLAUSIBLE_HEADER: std::ops::RangeInclusive<usize> = 500..=100_000;

/// The records inside a record that is a whole document.
pub type Nested = Vec<Box<RawValue>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    BetweenTurns,
    /// Something was asked, and the model has not begun.
    Asked,
    Working,
    /// The model's last step was text, so the turn may be over.
    Replied,
}

/// The part of a reader's state that is the same for every host.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tracker {
    stage: Stage,
    /// Whether a person has spoken in the open turn. A rewind counts only such turns.
    prompted: bool,
    /// Whether it has been said that the open turn's results are not logged.
    lacks_results: bool,
    /// The anchors of the latest prompted turns that still stand, oldest first.
    turns: VecDeque<Option<u64>>,
    subagents: VecDeque<u32>,
    /// The tool of each call that awaits its result, by the call's id.
    open_calls: VecDeque<(u32, String)>,
    /// The standing goal's objective and status.
    goal: Option<(u32, String)>,
    /// The unknown fields of one word that were kept, each with its value.
    flags: VecDeque<u32>,
    /// Tokens of conversation before the first request was measured.
    opening: usize,
    measured: bool,
    model: String,
    branch: String,
    planning: bool,
}

/// Where the events of one record go.
pub struct Sink<'a> {
    pub events: &'a mut Vec<Event>,
    pub log: &'a Path,
    /// The record's own text, and its line if it has one.
    pub record: &'a str,
    pub line: u64,
    /// Requests in this record come from the agent that started this one.
    pub is_from_parent: bool,
    /// The readers of format 1 found no conversation in this record.
    pub is_newly_read: bool,
    /// The time of entries that have none of their own.
    pub time: Option<Timestamp>,
    /// How the host would later point at this record to rewind to it.
    pub anchor: Option<u64>,
    /// What to call the record, should it be kept raw.
    pub record_type: String,
    /// Cleared if some of the record is not understood, so that it is kept raw as well.
    pub is_understood: bool,
    /// Set if it is for another session's reader to keep this record raw.
    pub is_kept_elsewhere: bool,
    /// Records within this one, to be read next.
    pub nested: Nested,
    tracker: &'a mut Tracker,
    tools: &'a dyn Tools,
}

impl Tracker {
    pub fn new(measures_requests: bool) -> Self {
        Self { measured: !measures_requests, ..Self::default() }
    }
}

impl<'a> Sink<'a> {
    pub fn new(
        tracker: &'a mut Tracker,
        tools: &'a dyn Tools,
        log: &'a Path,
        events: &'a mut Vec<Event>,
    ) -> Self {
        Self {
            events,
            log,
            record: "",
            line: 0,
            is_from_parent: false,
            is_newly_read: false,
            tools,
            time: None,
            anchor: None,
            record_type: String::new(),
            is_understood: true,
            is_kept_elsewhere: false,
            nested: Vec::new(),
            tracker,
        }
    }

    pub fn stage(&self) -> Stage {
        self.tracker.stage
    }

    pub fn is_planning(&self) -> bool {
        self.tracker.planning
    }

    pub fn entry(&mut self, mut entry: Entry) {
        if self.is_from_parent && entry.is_request() {
            entry = Entry { kind: Kind::Report, ..entry }.labelled(Entry::PARENT);
        }
        let mut answer = None;
        match entry.kind {
            Kind::Call => self.open_call(&mut entry),
            Kind::Result => answer = self.answer_in(&entry),
            _ => {}
        }
        let is_spoken = entry.kind.is_spoken();
        if is_spoken {
            self.advance(&entry);
        }
        if !self.tracker.measured && (is_spoken || entry.kind == Kind::Summary) {
            self.tracker.opening += entry.texts().map(tokens::estimate).sum::<usize>();
        }
        self.events.push(Entry { time: entry.time.or(self.time), ..entry }.into());
        self.events.extend((is_spoken && self.is_newly_read).then_some(Event::NewlyRead));
        answer.into_iter().for_each(|answer| self.newly_read(answer));
    }

    /// An entry that the readers of format 1 did not give.
    pub fn newly_read(&mut self, entry: Entry) {
        let others = std::mem::replace(&mut self.is_newly_read, true);
        self.entry(entry);
        self.is_newly_read = others;
    }

    /// Reads what the log holds twice or for another session, so that it changes nothing.
    pub fn repeat(&mut self, read: impl FnOnce(&mut Sink)) {
        let (mut tracker, mut events) = (Tracker::new(false), Vec::new());
        read(&mut Sink::new(&mut tracker, self.tools, self.log, &mut events));
        self.events.extend(events.into_iter().filter_map(|event| match event {
            Event::Entry(entry) if entry.kind.is_spoken() => Some(Event::Repeat(entry)),
            _ => None,
        }));
    }

    fn open_call(&mut self, call: &mut Entry) {
        blocks::respell(call, self.record);
        if let (Some(id), Some(tool)) = (&call.call, &call.label) {
            remember(&mut self.tracker.open_calls, (fingerprint(id), tool.clone()), OPEN_CALLS);
        }
    }

    /// The user's own words in a result: their answers, or what they typed on refusing the call.
    fn answer_in(&mut self, result: &Entry) -> Option<Entry> {
        let (open, id) = (&mut self.tracker.open_calls, fingerprint(result.call.as_ref()?));
        let (_, tool) = open.remove(open.iter().rposition(|(call, _)| *call == id)?)?;
        let text = result.texts().next()?;
        let words = match result.error {
            true => vec![self.tools.refusal(&tool, text)?.to_owned()],
            false => {
                self.tools.answers(&tool, text).into_iter().map(|(_, answer)| answer).collect()
            }
        };
        let words = Entry::new(Kind::Human, words.into_iter().map(Part::text).collect());
        Some(Entry { call: result.call.clone(), time: result.time, ..words })
            .filter(|words| !blocks::is_blank(words))
    }

    /// Whether `objective` is another than that of the standing goal.
    pub fn is_new_goal(&self, objective: &str) -> bool {
        let stands = |status: &str| !matches!(status, "complete" | "cleared");
        let goal = self.tracker.goal.as_ref();
        goal.is_none_or(|(known, status)| *known != fingerprint(objective) || !stands(status))
    }

    /// Says how the goal stands, unless that was already said.
    pub fn goal(&mut self, status: &str, objective: &str) {
        let goal = Some((fingerprint(objective), status.to_owned()));
        if std::mem::replace(&mut self.tracker.goal, goal.clone()) != goal {
            let parts = (!objective.is_empty()).then(|| Part::text(objective));
            self.entry(Entry::new(Kind::Goal, parts.into_iter().collect()).labelled(status));
        }
    }

    /// Counts the fields that are not known and hold words, and keeps them as injected text.
    pub fn unknown_fields(&mut self, fields: &Map<String, Value>) {
        for (name, value) in fields.iter().filter(|(_, value)| blocks::holds(value, are_words)) {
            self.events.push(Event::Unknown(format!("field {name}")));
            self.inject(name, blocks::as_words(value.clone()));
        }
    }

    /// The same, and a field of one word is kept too unless it is an id or among `flags`. Hosts add
    /// those with every release, so it is kept once, and gives no warning.
    pub fn fields_beyond(&mut self, flags: &[&str], fields: &Map<String, Value>) {
        self.unknown_fields(fields);
        for (name, value) in fields.iter().filter(|(name, _)| !flags.contains(&name.as_str())) {
            let is_id = ["id", "Id", "ID", "ids", "Ids"].iter().any(|end| name.ends_with(end));
            let is_word = |text: &str| !text.is_empty() && !ids::is_uuid(text);
            if is_id || !blocks::holds(value, is_word) || blocks::holds(value, are_words) {
                continue;
            }
            let seen = fingerprint(&format!("{name}{value}"));
            if !self.tracker.flags.contains(&seen) {
                remember(&mut self.tracker.flags, seen, MEMORY);
                self.inject(name, blocks::as_words(value.clone()));
            }
        }
    }

    /// Counts what was not understood, and keeps it because it may hold conversation.
    pub fn keep_raw(&mut self, kind: &str, text: &str) {
        self.events.push(Event::Unknown(kind.to_owned()));
        self.events.push(Entry::of_text(Kind::Raw, text).labelled(kind).into());
    }

    /// The parts that hold something. A block that gives none is not understood.
    pub fn parts<B>(&mut self, blocks: Vec<B>, part: impl Fn(B) -> Option<Part>) -> Vec<Part> {
        let count = blocks.len();
        let mut parts: Vec<Part> = blocks.into_iter().filter_map(part).collect();
        self.is_understood &= parts.len() == count;
        parts.retain(|part| part.as_text() != Some(""));
        parts
    }

    pub fn fact(&mut self, fact: impl Into<Option<Fact>>) {
        self.events.extend(fact.into().map(Event::Fact));
    }

    /// Marks a result as cut by the host, and adds the whole of it if that is still in `file`.
    pub fn add_original(&mut self, result: &mut Entry, file: Option<PathBuf>) {
        result.cut_by_host = true;
        let whole = file.and_then(|file| files::side_file(&file, self.events));
        result.parts.extend(whole.map(Part::original));
    }

    /// An entry of these parts, unless they hold only white space.
    pub fn say(&mut self, kind: Kind, mut parts: Vec<Part>) {
        parts.retain(|part| part.as_text() != Some(""));
        let entry = Entry::new(kind, parts);
        if !blocks::is_blank(&entry) {
            self.entry(entry);
        }
    }

    pub fn inject(&mut self, kind: &str, text: impl Into<String>) {
        let text = text.into();
        if !text.trim().is_empty() {
            self.entry(Entry::injected(kind, text));
        }
    }

    /// Says that a subagent started, unless that was already said.
    pub fn subagent(&mut self, name: String) {
        let seen = fingerprint(&name);
        if !self.tracker.subagents.contains(&seen) {
            remember(&mut self.tracker.subagents, seen, MEMORY);
            self.entry(Entry::subagent(name));
        }
    }

    /// Says, once in a turn, that a call's result was not logged.
    pub fn lacks_results(&mut self) {
        if !std::mem::replace(&mut self.tracker.lacks_results, true) {
            let text = "The agent's log lacks the results of calls in this turn.";
            self.entry(Entry::remark("no-results", text));
        }
    }

    /// Ends the turn, if anything has been said in it.
    pub fn end_turn(&mut self, outcome: Outcome) {
        if self.stage() != Stage::BetweenTurns {
            self.host_ends_turn(outcome);
        }
    }

    /// For a host that logs the end of each turn once, even of one that failed before a word.
    pub fn host_ends_turn(&mut self, outcome: Outcome) {
        (self.tracker.prompted, self.tracker.stage) = (false, Stage::BetweenTurns);
        self.tracker.lacks_results = false;
        self.events.push(Event::TurnEnd(outcome));
    }

    /// Ends a turn that the host left unclosed. A request that has no answer yet stays open.
    pub fn end_unclosed_turn(&mut self) {
        match self.stage() {
            Stage::Replied => self.end_turn(Outcome::Completed),
            Stage::Working => self.end_turn(Outcome::Interrupted),
            Stage::Asked | Stage::BetweenTurns => {}
        }
    }

    /// Abandons the oldest remembered turn whose anchor is `abandoned`, and all after it.
    pub fn rewind_to(&mut self, abandoned: impl Fn(u64) -> bool) {
        let turns = &self.tracker.turns;
        if let Some(first) = turns.iter().position(|anchor| anchor.is_some_and(&abandoned)) {
            self.rewind(turns.len() - first);
        }
    }

    pub fn rewind(&mut self, turns: usize) {
        self.end_unclosed_turn();
        self.end_turn(Outcome::Interrupted);
        self.tracker.turns.truncate(self.tracker.turns.len().saturating_sub(turns));
        self.events.push(Event::Rewind { turns });
    }

    pub fn model(&mut self, model: &str) {
        if replace(&mut self.tracker.model, model) {
            self.fact(Fact::Model(model.to_owned()));
        }
    }

    pub fn branch(&mut self, branch: &str) {
        if replace(&mut self.tracker.branch, branch) {
            self.fact(Fact::Branch(branch.to_owned()));
        }
    }

    pub fn planning(&mut self, planning: bool) {
        if std::mem::replace(&mut self.tracker.planning, planning) != planning {
            self.fact(Fact::Planning(planning));
        }
    }

    /// The size of a request. The first, less the conversation in it, is the fixed header.
    pub fn request_size(&mut self, tokens: usize) {
        if tokens > 0 && !std::mem::replace(&mut self.tracker.measured, true) {
            let header = tokens.saturating_sub(self.tracker.opening);
            if PLAUSIBLE_HEADER.contains(&header) {
                self.fact(Fact::SystemTokens(header));
            }
        }
    }

    fn advance(&mut self, entry: &Entry) {
        if entry.is_request() && !std::mem::replace(&mut self.tracker.prompted, true) {
            remember(&mut self.tracker.turns, self.anchor, MEMORY);
        }
        self.tracker.stage = match (entry.kind, self.stage()) {
            (Kind::Human | Kind::Report, Stage::BetweenTurns | Stage::Asked) => Stage::Asked,
            (Kind::Assistant, _) => Stage::Replied,
            _ => Stage::Working,
        };
    }
}

fn are_words(text: &str) -> bool {
    text.contains(|c: char| c.is_whitespace() || !c.is_ascii())
}

/// Stands in for an id or a text where only a few hundred are ever compared.
pub fn fingerprint(text: &str) -> u32 {
    crc32fast::hash(text.as_bytes())
}

/// Adds to a list that holds only its newest `limit` items.
pub fn remember<T>(list: &mut VecDeque<T>, item: T, limit: usize) {
    if list.len() >= limit {
        list.pop_front();
    }
    list.push_back(item);
}

fn replace(known: &mut String, new: &str) -> bool {
    let changed = !new.is_empty() && known != new;
    if changed {
        new.clone_into(known);
    }
    changed
}
