//! Turns a reader's events into steps, and remembers points that reading can resume from.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::conversation::{
    Content, Copied, Entry, Event, Fact, Facts, Kind, Outcome, Step, Verdict,
};
use crate::error::Result;
use crate::hosts::{Mark, Reader};
use crate::logs::{Log, moves};
use crate::notice;
use crate::text::counted;

/// The label of the injected entry that stands for a notice, before the notice's id.
pub const NOTICE_LABEL: &str = "notice-";

/// In a long turn, a resume point is kept at least this often.
const STEPS_BETWEEN_RESUME_POINTS: usize = 64;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ResumePoint {
    mark: Mark,
    state: State,
}

impl ResumePoint {
    /// How many steps come before it.
    pub fn position(&self) -> usize {
        self.state.steps
    }
}

/// What is known at the end of a log that has no resume points.
#[derive(Serialize, Deserialize)]
pub struct End(State);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct State {
    /// How many steps have been made.
    steps: usize,
    facts: Facts,
    /// How the last turn ended, unless something has been said since.
    ending: Option<Outcome>,
    /// A verdict that came with no entry waits for the next.
    verdict: Option<Verdict>,
    in_copy: bool,
    past_opening: bool,
    moves: moves::Filter,
}

pub struct StepReader<'a> {
    cx: &'a Context,
    reader: Box<dyn Reader>,
    state: State,
    facts: Arc<Facts>,
    /// The newest step stays here until the next is read, because its turn may end after it.
    ready: VecDeque<Step>,
    resume_points: VecDeque<ResumePoint>,
    at_end: bool,
    /// The id of the notice that the session opens with, once the opening has been read.
    pub notice: Option<String>,
    /// The repeats so far, kept only while the log is compared with its chapters.
    pub repeats: Option<VecDeque<Entry>>,
    /// What the user should hear, with the number of steps that came before it.
    unknown: Vec<(usize, String)>,
    warnings: Vec<(usize, String)>,
}

impl<'a> StepReader<'a> {
    pub fn open(cx: &'a Context, log: &Log, from: Option<ResumePoint>) -> Result<Self> {
        let reader = log.host.open(&log.source, from.as_ref().map(|point| &point.mark))?;
        let state = match &from {
            Some(point) => point.state.clone(),
            None => State {
                in_copy: log.header.copied == Copied::Marked,
                moves: moves::Filter::at_start(&cx.store, log)?,
                ..State::default()
            },
        };
        Ok(Self {
            cx,
            reader,
            facts: Arc::new(state.facts.clone()),
            state,
            ready: VecDeque::new(),
            resume_points: from.into_iter().collect(),
            at_end: false,
            notice: None,
            repeats: None,
            unknown: Vec::new(),
            warnings: Vec::new(),
        })
    }

    /// For a log that has not changed since it was read to `end`.
    pub fn at_end(cx: &'a Context, log: &Log, End(state): End) -> Result<Self> {
        Ok(Self { state, at_end: true, ..Self::open(cx, log, None)? })
    }

    pub fn end(&self) -> Option<End> {
        let is_over = self.at_end && self.ready.is_empty();
        (is_over && self.resume_points.is_empty()).then(|| End(self.state.clone()))
    }

    pub fn next(&mut self) -> Result<Option<Step>> {
        self.peek(0)?;
        Ok(self.ready.pop_front())
    }

    /// The next step that `wanted` accepts. Nothing is taken.
    pub fn find(&mut self, mut wanted: impl FnMut(&Step) -> bool) -> Result<Option<&Step>> {
        let mut ahead = 0;
        while self.peek(ahead)?.is_some_and(|step| !wanted(step)) {
            ahead += 1;
        }
        Ok(self.ready.get(ahead))
    }

    /// How many steps have been taken.
    pub fn position(&self) -> usize {
        self.state.steps - self.ready.len()
    }

    /// Passes over steps that are archived already, and over what was said of them then.
    pub fn skip_to(&mut self, position: usize) -> Result<()> {
        while self.position() < position && self.next()?.is_some() {
            self.resume_point_at(self.position());
        }
        for remarks in [&mut self.unknown, &mut self.warnings] {
            remarks.retain(|(before, _)| *before >= position);
        }
        Ok(())
    }

    /// The latest resume point that is not past `position`. Earlier ones are let go.
    pub fn resume_point_at(&mut self, position: usize) -> Option<&ResumePoint> {
        while self.resume_points.get(1).is_some_and(|next| next.state.steps <= position) {
            self.resume_points.pop_front();
        }
        self.resume_points.front().filter(|point| point.state.steps <= position)
    }

    pub fn facts(&self) -> &Facts {
        &self.state.facts
    }

    pub fn ending(&self) -> Option<&Outcome> {
        self.state.ending.as_ref()
    }

    /// What a step's place counts: `line` or `seq`.
    pub fn unit(&self) -> &'static str {
        self.reader.place().unit
    }

    /// The reader's warnings, each once, and a count of the records that it did not understand.
    pub fn remarks(&self) -> Vec<String> {
        let tally = |remarks: &[(usize, String)]| {
            let mut counts = BTreeMap::<_, usize>::new();
            remarks.iter().for_each(|(_, remark)| *counts.entry(remark.clone()).or_default() += 1);
            counts
                .into_iter()
                .map(
                    |(remark, count)| {
                        if count > 1 { format!("{remark} (×{count})") } else { remark }
                    },
                )
                .collect::<Vec<_>>()
        };
        let unknown = format!(
            "did not understand {}: {}",
            counted(self.unknown.len(), "record"),
            tally(&self.unknown).join(", ")
        );
        let mut remarks = tally(&self.warnings);
        remarks.extend(
            (!self.unknown.is_empty())
                .then(|| unknown + "; any that may hold conversation is kept raw in an artifact"),
        );
        remarks.iter().map(|remark| self.cx.redacted(remark)).collect()
    }

    fn peek(&mut self, ahead: usize) -> Result<Option<&Step>> {
        let mut events = Vec::new();
        while self.ready.len() < ahead + 2 && !self.at_end {
            self.at_end = !self.reader.read(&mut events)?;
            self.state.moves.apply(&self.cx.store, &mut events)?;
            let steps_before = self.state.steps;
            let ends_turn = events.iter().any(|event| matches!(event, Event::TurnEnd(_)));
            for event in events.drain(..) {
                self.on_event(event, self.state.steps > steps_before);
            }
            let last_resume_point = self.resume_points.back().map_or(0, |point| point.state.steps);
            if !self.at_end
                && (ends_turn
                    || self.state.steps >= last_resume_point + STEPS_BETWEEN_RESUME_POINTS)
            {
                self.resume_points.extend(
                    self.reader.mark().map(|mark| ResumePoint { mark, state: self.state.clone() }),
                );
            }
        }
        Ok(self.ready.get(ahead))
    }

    fn on_event(&mut self, event: Event, record_gave_entry: bool) {
        match (event, self.ready.back_mut().filter(|_| record_gave_entry)) {
            (Event::Entry(entry), _) => self.add(entry),
            (Event::NewlyRead, step) => step.into_iter().for_each(|step| step.newly_read = true),
            (Event::Repeat(entry), _) => {
                self.repeats.iter_mut().for_each(|repeats| repeats.push_back(entry.clone()))
            }
            (Event::TurnEnd(outcome), _) => self.end_turn(outcome),
            (Event::Plan(plan), Some(step)) => step.plan = Some(plan),
            (Event::Plan(_), None) => {
                self.warnings.push((self.state.steps, "a plan came with no message".to_owned()))
            }
            (Event::Verdict(verdict), Some(step)) => step.verdict = Some(verdict),
            (Event::Verdict(verdict), None) => self.state.verdict = Some(verdict),
            (Event::Rewind { turns }, _) => {
                let text = format!(
                    "The user rewound past the last {}. What follows goes on from before that.",
                    counted(turns, "turn")
                );
                self.push(Entry::remark("rewind", text)).rewinds = turns;
            }
            (Event::CopyEnds, _) => self.state.in_copy = false,
            (Event::Moved(_), _) => {}
            (Event::Fact(fact), _) => self.learn(fact),
            (Event::Unknown(sort), _) => self.unknown.push((self.state.steps, sort)),
            (Event::Warning(warning), _) => self.warnings.push((self.state.steps, warning)),
        }
    }

    fn learn(&mut self, fact: Fact) {
        self.state.facts.learn(match fact {
            Fact::Title(title) => Fact::Title(self.cx.redacted(&title)),
            Fact::Branch(branch) => Fact::Branch(self.cx.redacted(&branch)),
            Fact::Model(model) => Fact::Model(self.cx.redacted(&model)),
            other => other,
        });
        if *self.facts != self.state.facts {
            self.facts = Arc::new(self.state.facts.clone());
        }
    }

    fn add(&mut self, mut entry: Entry) {
        // A checkpoint that took a summary's place only quotes the archive.
        let is_checkpoint = |text: &str| {
            text.lines().take(4).any(|line| line.starts_with(notice::id::CHECKPOINT_OPENING))
        };
        if entry.kind == Kind::Summary && entry.texts().any(is_checkpoint) {
            entry = Entry { kind: Kind::Injected, ..entry }.labelled("checkpoint");
        }
        self.state.past_opening |=
            matches!(entry.kind, Kind::Assistant | Kind::Reasoning | Kind::Call);
        if !self.state.past_opening
            && let Some(notice) = self.take_notice(&mut entry)
        {
            self.push(notice);
            if entry.parts.is_empty() {
                return;
            }
        }
        if entry.kind.is_spoken() {
            self.state.ending = None;
        }
        self.push(entry);
    }

    /// Notes the first notice id, and takes a notice that is there whole out of `entry`.
    fn take_notice(&mut self, entry: &mut Entry) -> Option<Entry> {
        let (at, found) = entry
            .parts
            .iter()
            .enumerate()
            .find_map(|(at, part)| Some((at, notice::id::find(part.as_text()?)?)))?;
        let (id, whole) = (found.id.to_owned(), found.whole);
        (self.notice, self.state.past_opening) = (Some(id.clone()), true);
        let (Content::Text(text), Some(whole)) = (&mut entry.parts[at].content, whole) else {
            return None;
        };
        let notice: String = text.drain(whole).collect();
        if text.trim().is_empty() {
            entry.parts.remove(at);
        }
        Some(Entry::injected(format!("{NOTICE_LABEL}{id}"), notice))
    }

    fn end_turn(&mut self, outcome: Outcome) {
        if self
            .state
            .ending
            .as_ref()
            .is_some_and(|ending| *ending == outcome || outcome == Outcome::Completed)
        {
            return;
        }
        if let Some(why) = outcome.why_it_stopped() {
            self.push(Entry::remark("stop", format!("The turn {why}.")));
        }
        if let Some(step) = self.ready.back_mut() {
            (step.ends_turn, step.facts) = (Some(outcome.clone()), self.facts.clone());
        }
        self.state.ending = Some(outcome);
    }

    fn push(&mut self, entry: Entry) -> &mut Step {
        let step = Step {
            index: self.state.steps,
            place: self.reader.place().number,
            tokens: self.cx.settings.sizes().weigh(&entry),
            copied: self.state.in_copy,
            earlier_verdict: self.state.verdict.take(),
            facts: self.facts.clone(),
            ..Step::new(entry)
        };
        self.state.steps += 1;
        self.ready.push_back_mut(step)
    }
}
