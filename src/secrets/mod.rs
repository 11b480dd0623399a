//! Finds secrets in text and replaces them with markers, before anything is committed.
//!
//! A redactor is made in every run of a hook, so the built-in detectors are tables and plain code
//! with nothing to compile. Only the user's own patterns are regular expressions.

/// Where a literal occurs in a text. Most texts are short, so the searcher is built only once.
macro_rules! occurrences {
    ($text:expr, $literal:expr) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($literal));
        FINDER.find_iter($text.as_bytes())
    }};
}

mod assignments;
mod colours;
mod commands;
mod encoded;
mod extent;
mod known;
mod marker;
mod names;
mod openings;
mod positions;
mod private_keys;
mod prompts;
mod providers;
mod randomness;
#[cfg(test)]
mod tests;
mod urls;
mod values;
mod words;

use std::ops::Range;
use std::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use regex::Regex;

use self::colours::Uncoloured;
pub use self::known::Fingerprint;
use self::known::Fingerprints;
pub use self::marker::{could_be, marker, markers, reveal};
use self::openings::AnyOpening;
use crate::error::{Error, ErrorKind, Result};

static OPENINGS: AnyOpening =
    AnyOpening::of([&providers::OPENINGS, &names::OPENINGS, &positions::OPENINGS]);

/// An address in the query of another has its own query encoded twice.
const MOST_ENCODINGS: usize = 2;

/// The kinds of a value that is found for having been caught, or removed, before.
pub const KNOWN: &str = "known";
pub const REMOVED: &str = "removed";

/// A secret that was taken out of a text.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Secret {
    pub kind: String,
    pub value: String,
    /// The byte offset of its marker in the redacted text.
    pub at: usize,
}

/// Where a secret stands in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hit {
    pub kind: &'static str,
    pub range: Range<usize>,
}

/// The built-in detectors with the user's patterns and allow-list.
#[derive(Default)]
pub struct Redactor {
    patterns: Vec<Regex>,
    allowed: Vec<Regex>,
    values: RwLock<Values>,
}

/// The values that go wherever they stand.
#[derive(Default)]
struct Values {
    /// Caught before, and too strong to be anything else.
    known: Fingerprints,
    /// Removed from the archive by hand.
    removed: Fingerprints,
    /// Those of `known` that are not saved yet.
    learned: Vec<Fingerprint>,
}

impl Redactor {
    /// `patterns` are the user's own regular expressions; a value matching one of `allowed` stays.
    /// Of a pattern with a group named `secret`, only that group is taken out.
    pub fn new(patterns: &[String], allowed: &[String]) -> Result<Self> {
        Ok(Self { patterns: compile(patterns)?, allowed: compile(allowed)?, ..Self::default() })
    }

    pub fn add_fingerprints(
        &self,
        known: impl IntoIterator<Item = Fingerprint>,
        removed: impl IntoIterator<Item = Fingerprint>,
    ) {
        let mut values = self.values_mut();
        known.into_iter().for_each(|value| _ = values.known.insert(value));
        removed.into_iter().for_each(|value| _ = values.removed.insert(value));
    }

    /// From now on, a strong `value` is found wherever it stands.
    pub fn learn(&self, value: &str) {
        let plain = Uncoloured::of(value).map(|plain| plain.text);
        let plain = extent::unwrapped(plain.as_deref().unwrap_or(value));
        if values::is_strong(&plain) {
            let (value, mut values) = (Fingerprint::of(extent::trimmed(&plain)), self.values_mut());
            if values.known.insert(value.clone()) {
                values.learned.push(value);
            }
        }
    }

    /// What was learned since the last call.
    pub fn take_learned(&self) -> Vec<Fingerprint> {
        std::mem::take(&mut self.values_mut().learned)
    }

    /// How many values are found wherever they stand. It only grows.
    pub fn known_count(&self) -> usize {
        let values = self.values();
        values.known.len() + values.removed.len()
    }

    pub fn holds_removed(&self, text: &str) -> bool {
        !self.values().removed.find(text).is_empty()
    }

    fn values(&self) -> RwLockReadGuard<'_, Values> {
        self.values.read().expect("adding a value cannot panic")
    }

    fn values_mut(&self) -> RwLockWriteGuard<'_, Values> {
        self.values.write().expect("adding a value cannot panic")
    }

    /// Replaces each secret in `text` with a marker, and returns them in order.
    pub fn redact(&self, text: &mut String) -> Vec<Secret> {
        let mut secrets = Vec::new();
        self.redact_field("", text, &mut secrets);
        secrets
    }

    /// The same for the value of a field, whose name (`password`) may be the only clue. It adds to
    /// the `secrets` that were taken out of `text` before.
    pub fn redact_field(&self, name: &str, text: &mut String, secrets: &mut Vec<Secret>) {
        // A marker changes what its neighbours stand next to, and a value may be repeated.
        while let hits = self.find_in_field(name, text)
            && !hits.is_empty()
        {
            let caught = hits.iter().filter(|hit| ![KNOWN, REMOVED].contains(&hit.kind));
            caught.for_each(|hit| self.learn(&text[hit.range.clone()]));
            *secrets = marker::replace(text, &hits, std::mem::take(secrets));
        }
        // What was removed by hand is not to be kept anywhere.
        secrets.retain(|secret| !self.holds_removed(&secret.value));
    }

    /// Where only the values that were caught or removed before stand in `text`.
    pub fn find_known(&self, text: &str) -> Vec<Hit> {
        self.settled(text, through_colours(text, |text| self.known_candidates(text)))
    }

    /// The secrets in `text`, in order and apart from each other and from any marker.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        self.find_in_field("", text)
    }

    fn find_in_field(&self, name: &str, text: &str) -> Vec<Hit> {
        let mut hits = through_colours(text, |text| self.candidates(name, text));
        // A code may also be all that parts a key from the word before it.
        if text.contains('\x1b') {
            providers::find(text, &OPENINGS.places(text), &mut hits);
        }
        self.settled(text, hits)
    }

    /// Puts `hits` in order and apart, less those that touch a marker or are allowed.
    fn settled(&self, text: &str, mut hits: Vec<Hit>) -> Vec<Hit> {
        if hits.is_empty() {
            return hits;
        }

        let markers: Vec<_> = markers(text).collect();
        hits.retain(|Hit { range, .. }| {
            let next = markers.partition_point(|marker| marker.end <= range.start);
            markers.get(next).is_none_or(|marker| marker.start >= range.end)
                && !self.allowed.iter().any(|allowed| allowed.is_match(&text[range.clone()]))
        });
        hits.sort_by_key(|hit| hit.range.start);
        hits.dedup_by(|next, kept| {
            let overlaps = next.range.start < kept.range.end;
            if overlaps {
                kept.range.end = kept.range.end.max(next.range.end);
            }
            overlaps
        });
        hits
    }

    fn candidates(&self, name: &str, text: &str) -> Vec<Hit> {
        let mut hits = built_in(text, MOST_ENCODINGS);
        assignments::find_in_field(name, text, &mut hits);
        for found in self.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let secret = found.name("secret").or(found.get(0)).filter(|part| !part.is_empty());
            hits.extend(secret.map(|part| Hit { kind: "custom", range: part.range() }));
        }
        hits.extend(self.known_candidates(text));
        hits
    }

    fn known_candidates(&self, text: &str) -> Vec<Hit> {
        let values = self.values();
        let hits = |(kind, set): (_, &Fingerprints)| {
            set.find(text).into_iter().map(move |range| Hit { kind, range })
        };
        [(REMOVED, &values.removed), (KNOWN, &values.known)].into_iter().flat_map(hits).collect()
    }
}

/// What the built-in detectors find, also in words that are URL-encoded up to `encodings` times.
fn built_in(text: &str, encodings: usize) -> Vec<Hit> {
    // Of two hits with one start the earlier names the kind, so the most telling come first.
    let mut hits = Vec::new();
    private_keys::find(text, &mut hits);
    let places = OPENINGS.places(text);
    providers::find(text, &places, &mut hits);
    urls::find(text, &mut hits);
    assignments::find(text, &places, &mut hits);
    commands::find(text, &mut hits);
    positions::find(text, &places, &mut hits);
    prompts::find(text, &mut hits);
    if encodings > 0 {
        hits.extend(encoded::find(text, |word| built_in(word, encodings - 1)));
    }
    hits
}

/// What `find` finds in `text` as a terminal shows it.
fn through_colours(text: &str, find: impl Fn(&str) -> Vec<Hit>) -> Vec<Hit> {
    let Some(plain) = Uncoloured::of(text) else { return find(text) };
    let locate = |hit: Hit| Hit { range: plain.locate(hit.range), ..hit };
    find(&plain.text).into_iter().map(locate).collect()
}

fn compile(patterns: &[String]) -> Result<Vec<Regex>> {
    let compile_one = |pattern: &String| {
        Regex::new(pattern).map_err(|cause| {
            Error::new(ErrorKind::Settings, format!("`{pattern}` is not a valid pattern: {cause}"))
                .with_hint("correct the regular expression in config.toml")
        })
    };
    patterns.iter().map(compile_one).collect()
}

/// Where the run of bytes that `belongs` accepts, starting at `from`, ends.
fn run_end(text: &str, from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + text.as_bytes()[from..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// Where the run of bytes that `belongs` accepts, ending at `to`, starts.
fn run_start(text: &str, to: usize, belongs: impl Fn(u8) -> bool) -> usize {
    to - text.as_bytes()[..to].iter().rev().take_while(|&&byte| belongs(byte)).count()
}
