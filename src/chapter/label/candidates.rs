//! The phrases of a chapter that could stand for it, and how much each source promises.

use super::fit::fit;
use super::words::{self, Stem};
use super::{Subject, phrase};
use crate::conversation::{Entry, Kind};
use crate::hosts::tools;
use crate::text::counted;
use crate::tokens;

pub struct Candidate {
    pub text: String,
    pub stems: Vec<Stem>,
    /// How much it promises as each, before its words are weighed.
    pub as_title: f32,
    pub as_summary: f32,
}

#[derive(Clone, Copy)]
enum Source {
    /// With the share of the chapter that answers it.
    Request(f32),
    Commit,
    /// A reply that ends a turn.
    Answer,
    /// What the model said between calls about what it found.
    Finding,
    /// What it said that it would do: in a remark, a thought's heading, a to-do or a call.
    Intent,
    /// An earlier chapter's request, a rewound turn, a thought, a report, a file name or a command.
    Background,
}

impl Source {
    /// As a title, and as a summary.
    fn promise(self) -> [f32; 2] {
        match self {
            Self::Request(share) => [0.9 + 1.3 * share, 0.8 + 1.2 * share],
            Self::Commit => [1.8, 1.8],
            Self::Answer => [0.9, 1.3],
            Self::Finding => [0.7, 1.0],
            Self::Intent => [0.95, 0.8],
            Self::Background => [0.3, 0.3],
        }
    }
}

pub fn gather(chapter: &Subject<'_>) -> Vec<Candidate> {
    let spoken: Vec<_> = chapter.entries.iter().filter(|entry| entry.kind.is_spoken()).collect();
    let effort =
        |entries: &[&Entry]| entries.iter().map(|entry| effort(entry)).sum::<usize>() as f32;
    let whole = effort(&spoken);
    let mut found = Candidates::default();
    for exchange in spoken.chunk_by(|_, next| !next.is_request()) {
        for (at, entry) in exchange.iter().enumerate() {
            let goes_on = exchange.get(at + 1).is_some_and(|next| next.kind == Kind::Call);
            match entry.kind {
                _ if entry.rewound && entry.kind != Kind::Result => {
                    found.message(entry, Source::Background)
                }
                _ if entry.is_request() => {
                    found.message(entry, Source::Request(effort(exchange) / whole))
                }
                Kind::Assistant if goes_on => found.message(entry, Source::Finding),
                Kind::Assistant => found.message(entry, Source::Answer),
                Kind::Reasoning => found.thought(entry),
                Kind::Human | Kind::Report => found.message(entry, Source::Background),
                _ => {}
            }
        }
    }
    tools::successful_calls(chapter.entries).for_each(|call| found.call(call));
    if let Some(request) = chapter.open_request {
        found.message(request, Source::Background);
    }
    found.0
}

/// Roughly how much of a chapter an entry takes.
fn effort(entry: &Entry) -> usize {
    match entry.kind {
        Kind::Call | Kind::Result => 400,
        _ => 50 + entry.texts().map(str::len).sum::<usize>().min(4000),
    }
}

#[derive(Default)]
struct Candidates(Vec<Candidate>);

impl Candidates {
    /// `prominence` is less for a phrase that is deep in its message, or that leans on another.
    fn add(&mut self, text: &str, source: Source, prominence: f32) {
        let text = phrase::plain(text.trim_end_matches(':'));
        let is_aside = matches!(source, Source::Intent) && phrase::only_looks(&text);
        let fluency = phrase::fluency(tokens::head(&text, super::SUMMARY));
        let prominence = prominence * fluency * if is_aside { 0.8 } else { 1.0 };
        if !text.is_empty() {
            let text = phrase::capitalised(&text);
            let [as_title, as_summary] = source.promise().map(|promise| prominence * promise);
            self.0.push(Candidate { stems: words::stems(&text), text, as_title, as_summary });
        }
    }

    fn message(&mut self, entry: &Entry, source: Source) {
        const MOST: usize = 6;
        let typed = |text| if entry.kind == Kind::Human { tools::typed(text) } else { text };
        let sentences = entry.texts().map(typed).flat_map(phrase::sentences);
        let telling = sentences.filter(|sentence| words::has_any(sentence));
        for (depth, sentence) in telling.take(MOST).enumerate() {
            let ask = (entry.kind == Kind::Human).then(|| phrase::ask_in(&sentence)).flatten();
            let (gist, intends) = phrase::gist(ask.unwrap_or(&sentence));
            let source = match source {
                Source::Finding | Source::Answer if intends => Source::Intent,
                other => other,
            };
            let standing = match source {
                _ if ask.is_some() => 1.2,
                _ if phrase::leans(gist) => 0.7,
                // It only introduces a list or some code.
                Source::Answer | Source::Finding if sentence.ends_with(':') => 0.6,
                Source::Request(_) if is_remark(gist) => 0.8,
                _ => 1.0,
            };
            self.add(gist, source, standing / (1.0 + 0.2 * depth as f32));
        }
    }

    fn thought(&mut self, entry: &Entry) {
        let Some(line) = entry.texts().next().and_then(|text| text.lines().next()) else { return };
        if line.starts_with("**") && line.ends_with("**") {
            self.add(line, Source::Intent, 0.9);
        } else if let Some(sentence) = phrase::sentences(line).next() {
            self.add(phrase::gist(&sentence).0, Source::Background, 1.0);
        }
    }

    fn call(&mut self, call: &Entry) {
        for command in tools::commands(call) {
            for subject in tools::commit_subjects(&command) {
                self.add(&subject, Source::Commit, 1.0);
            }
            let line = command.lines().next().unwrap_or_default();
            self.add(&format!("Run {}", tokens::head(line, 40)), Source::Background, 0.8);
        }
        let purpose =
            ["subject", "description", "query"].iter().find_map(|name| call.argument(name));
        if let Some(sentence) = purpose.and_then(|text| phrase::sentences(text).next()) {
            self.add(&sentence, Source::Intent, 0.8);
        }
        if let Some(task) = task_in_progress(call) {
            self.add(task, Source::Intent, 1.3);
        }
        if let (Some(tool), Some(path)) = (&call.label, tools::path(call)) {
            self.add(&format!("{tool} {}", phrase::file_name(path)), Source::Background, 1.0);
        }
    }
}

/// The item that a call which rewrites the to-do list marks as the current one.
fn task_in_progress(call: &Entry) -> Option<&str> {
    call.parts.iter().find(|part| part.as_text() == Some("in_progress"))?;
    [("todos", "content"), ("plan", "step")].into_iter().find_map(|(list, text)| {
        let field = |index: usize, name: &str| call.argument(&format!("{list}[{index}].{name}"));
        let mut states = (0..).map_while(|index| field(index, "status"));
        field(states.position(|state| state == "in_progress")?, text)
    })
}

/// Whether a sentence neither asks for something nor opens with what it is about.
fn is_remark(sentence: &str) -> bool {
    !sentence.ends_with('?') && sentence.split([' ', '\'']).next().is_some_and(words::is_empty)
}

/// A summary for a chapter in which nothing adds to the title.
pub fn last_resort(entries: &[Entry], room: usize) -> String {
    let calls = entries.iter().filter(|entry| entry.kind == Kind::Call).count();
    let reply = entries.iter().rfind(|entry| entry.kind == Kind::Assistant);
    match reply.and_then(|reply| reply.texts().flat_map(phrase::sentences).next()) {
        Some(sentence) => fit(sentence.trim_end_matches(':'), room).into_owned(),
        None if calls > 0 => counted(calls, "tool call"),
        None => "No reply".to_owned(),
    }
}
