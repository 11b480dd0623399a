//! Where a format puts what it reads, and what must be remembered to make turns, rewinds and facts of it.

use std::collections::VecDeque;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::blocks;
use super::format::Nested;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::tokens;

/// How many turns back a rewind is recognised, and how many subagents are remembered.
const MEMORY: usize = 200;
/// Outside this range, a first request says more about its prompt than about the fixed header.
const PLAUSIBLE_HEADER: std::ops::RangeInclusive<usize> = 500..=100_000;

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
    /// The anchors of the latest prompted turns that still stand, oldest first.
    turns: VecDeque<Option<u64>>,
    subagents: VecDeque<u32>,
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
    /// The time of entries that have none of their own.
    pub time: Option<Timestamp>,
    /// How the host would later point at this record to rewind to it.
    pub anchor: Option<u64>,
    /// What to call the record, should it be kept raw.
    pub record_type: String,
    /// Cleared if some of the record is not understood, so that it is kept raw as well.
    pub is_understood: bool,
    /// Records within this one, to be read next.
    pub nested: Nested,
    tracker: &'a mut Tracker,
}

impl Tracker {
    pub fn new(measures_requests: bool) -> Self {
        Self { measured: !measures_requests, ..Self::default() }
    }
}

impl<'a> Sink<'a> {
    pub fn new(tracker: &'a mut Tracker, log: &'a Path, events: &'a mut Vec<Event>) -> Self {
        let (record_type, nested) = Default::default();
        Self {
            events,
            log,
            time: None,
            anchor: None,
            record_type,
            is_understood: true,
            nested,
            tracker,
        }
    }

    pub fn stage(&self) -> Stage {
        self.tracker.stage
    }

    pub fn is_planning(&self) -> bool {
        self.tracker.planning
    }

    pub fn entry(&mut self, entry: Entry) {
        if entry.kind.is_spoken() {
            self.advance(entry.kind);
            entry.texts().for_each(|text| self.count_as_conversation(text));
        }
        self.events.push(Entry { time: entry.time.or(self.time), ..entry }.into());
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

    pub fn fact(&mut self, fact: Fact) {
        self.events.push(Event::Fact(fact));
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

    /// Ends the turn, if anything has been said in it.
    pub fn end_turn(&mut self, outcome: Outcome) {
        if self.stage() != Stage::BetweenTurns {
            self.host_ends_turn(outcome);
        }
    }

    /// For a host that logs the end of each turn once, even of one that failed before a word.
    pub fn host_ends_turn(&mut self, outcome: Outcome) {
        (self.tracker.prompted, self.tracker.stage) = (false, Stage::BetweenTurns);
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

    /// Keeps `text` out of the estimate of the fixed header.
    pub fn count_as_conversation(&mut self, text: &str) {
        if !self.tracker.measured {
            self.tracker.opening += tokens::estimate(text);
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

    fn advance(&mut self, kind: Kind) {
        if kind == Kind::Human && !std::mem::replace(&mut self.tracker.prompted, true) {
            remember(&mut self.tracker.turns, self.anchor, MEMORY);
        }
        self.tracker.stage = match (kind, self.stage()) {
            (Kind::Human | Kind::Report, Stage::BetweenTurns | Stage::Asked) => Stage::Asked,
            (Kind::Assistant, _) => Stage::Replied,
            _ => Stage::Working,
        };
    }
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
