//! The parts of a stored file that are searched: what was said, without the archive's own markup.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::{self, Finder};
use serde::Serialize;

use super::document::Kind;
use super::echo;
use crate::chapter::{self, Chapter, names};
use crate::conversation::{self, Content, Entry, Slot};
use crate::hosts::tools;
use crate::{secrets, words};

/// The fields of front matter that tell one file from another.
const FIELDS: [&str; 4] = ["plan", "files", "branch", "session"];
/// These may have been drawn from an echo.
const LABELS: [&str; 2] = ["title", "summary"];
/// How a stub begins.
static STUB: LazyLock<Finder> = LazyLock::new(|| Finder::new("[git-chapters stored "));
/// More bytes than the markup between two texts mostly has.
const NEAR: usize = 128;

pub struct Searchable<'a> {
    pub text: &'a str,
    /// Where the front matter ends.
    pub body: usize,
    pub spans: Vec<Span>,
    /// The hashes of the artifacts that are cited here only as echoes.
    pub echoes: Vec<String>,
}

pub struct Span {
    range: Range<usize>,
    pub speaker: Option<Speaker>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    User,
    Agent,
    Tool,
    /// In the summary that it made at a compaction.
    Host,
}

impl<'a> Searchable<'a> {
    pub fn of(kind: Kind, text: &'a str) -> Self {
        let body = kind.body_start(text);
        let mut this = Self { text, body, spans: Vec::new(), echoes: Vec::new() };
        let parsed = (kind == Kind::Chapter).then(|| chapter::parse(text).ok()).flatten();
        let echoes = parsed.as_ref().map(|(chapter, _)| echo::among(&chapter.entries));
        let (echoes, mut start) = (echoes.unwrap_or_default(), 0);
        for line in text[..body].split_inclusive('\n') {
            if let Some((key, _)) = line.split_once(": ")
                && (FIELDS.contains(&key) || LABELS.contains(&key) && echoes.is_empty())
            {
                this.add(start + key.len()..start + line.len(), None);
            }
            start += line.len();
        }
        match parsed {
            Some((chapter, lines)) => this.add_entries(&chapter, &lines, &echoes),
            None => this.add(body..text.len(), None),
        }
        this
    }

    /// Each word with its offset. A word's position in the index is its place in this order.
    pub fn words(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.spans.iter().flat_map(|span| self.words_in(span))
    }

    pub fn words_in(&self, span: &Span) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let start = span.range.start;
        words::words(&self.text[span.range.clone()]).map(move |(at, word)| (start + at, word))
    }

    /// The offset of what `find` finds first. The front matter only repeats the body, so it is last.
    pub fn find(&self, only_prompts: bool, find: impl Fn(&str) -> Option<usize>) -> Option<usize> {
        let (front, body) =
            self.spans.split_at(self.spans.partition_point(|span| span.range.start < self.body));
        let mut spans = body
            .iter()
            .chain(front)
            .filter(|span| span.speaker == Some(Speaker::User) || !only_prompts);
        spans.find_map(|span| Some(span.range.start + find(&self.text[span.range.clone()])?))
    }

    pub fn speaker_at(&self, offset: usize) -> Option<Speaker> {
        self.spans.iter().find(|span| span.range.contains(&offset))?.speaker
    }

    fn add_entries(
        &mut self,
        Chapter { front, entries }: &Chapter,
        lines: &[usize],
        echoes: &HashSet<usize>,
    ) {
        let typed = tools::typed_words(&front.host, entries);
        let line_ends: Vec<_> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let end_of = |line: usize| line_ends.get(line - 1).copied().unwrap_or(self.text.len());
        let mut cited = HashSet::new();
        for (number, (entry, line)) in entries.iter().zip(lines).enumerate() {
            if echoes.contains(&number) {
                self.echoes.extend(entry.parts.iter().flat_map(hashes).map(str::to_owned));
            } else {
                cited.extend(entry.parts.iter().flat_map(hashes));
                let typed = typed.iter().filter(|(at, _)| *at == number);
                let typed = Vec::from_iter(typed.map(|(_, words)| words.as_str()));
                self.add_entry(entry, end_of(line - 1)..end_of(*line), &typed);
            }
        }
        self.echoes.retain(|hash| !cited.contains(hash.as_str()));
        self.echoes.sort();
        self.echoes.dedup();
    }

    /// A chapter holds every text byte for byte and in order, so each is found after the last.
    fn add_entry(&mut self, entry: &Entry, heading: Range<usize>, typed: &[&str]) {
        use conversation::Kind::*;
        let names_someone = matches!(entry.kind, Human | Assistant | Call | Report | Subagent);
        if let Some(label) = entry.label.as_ref().filter(|_| names_someone) {
            self.add_next(label, &mut heading.clone(), None);
        }
        let speaker = match entry.kind {
            Assistant | Reasoning | Call | Report => Some(Speaker::Agent),
            Result => Some(Speaker::Tool),
            Summary => Some(Speaker::Host),
            _ => None,
        };
        let (mut rest, mut typed) = (heading.end..self.text.len(), typed.iter().peekable());
        for part in &entry.parts {
            // An odd name is written escaped, and must not be looked for in later entries.
            if let Slot::Argument(name) | Slot::Literal(name) = &part.slot
                && name.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c))
            {
                self.add_next(name, &mut rest, speaker);
            }
            hashes(part).for_each(|hash| self.add_next(hash, &mut rest, speaker));
            let mut text = part.opening().unwrap_or_default();
            while let Some(at) = typed.peek().and_then(|words| text.find(**words))
                && let Some(words) = typed.next()
            {
                self.add_next(&text[..at], &mut rest, speaker);
                self.add_next(words, &mut rest, Some(Speaker::User));
                text = &text[at + words.len()..];
            }
            self.add_next(text, &mut rest, speaker);
        }
    }

    /// Adds the first `wanted` in `rest`, which then begins after it.
    fn add_next(&mut self, wanted: &str, rest: &mut Range<usize>, speaker: Option<Speaker>) {
        let (text, wanted) = (self.text[rest.clone()].as_bytes(), wanted.as_bytes());
        // It nearly always starts within a few bytes, and preparing a search reads all of it.
        let near = (0..text.len().min(NEAR))
            .find(|at| text[*at..].first() == wanted.first() && text[*at..].starts_with(wanted));
        if let Some(at) = near.or_else(|| memmem::find(text, wanted)) {
            self.add(rest.start + at..rest.start + at + wanted.len(), speaker);
            rest.start += at + wanted.len();
        }
    }

    fn add(&mut self, Range { start, end }: Range<usize>, speaker: Option<Speaker>) {
        for range in between_markers(&self.text[start..end]) {
            self.spans.push(Span { range: start + range.start..start + range.end, speaker });
        }
    }
}

fn hashes(part: &conversation::Part) -> impl Iterator<Item = &str> {
    let paths =
        if let Content::Cited(citation) = &part.content { &citation.paths[..] } else { &[] };
    paths.iter().map(|path| names::stem(path))
}

/// What is left of `text` without the markers for secrets and the words that open a stub.
pub fn between_markers(text: &str) -> Vec<Range<usize>> {
    let stub = STUB.find(&text.as_bytes()[..text.len().min(512)]);
    let stub = stub.and_then(|at| Some(at..at + text[at..].find(":\n")?));
    let mut markers: Vec<_> = secrets::markers(text).chain(stub).collect();
    markers.sort_by_key(|marker| marker.start);
    let (mut ranges, mut start) = (Vec::new(), 0);
    for marker in markers.into_iter().chain(std::iter::once(text.len()..text.len())) {
        ranges.extend((start < marker.start).then_some(start..marker.start));
        start = start.max(marker.end);
    }
    ranges
}
