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
mod extent;
mod fingerprint;
mod marker;
mod names;
mod openings;
mod private_keys;
mod providers;
mod randomness;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use std::ops::Range;

use regex::Regex;

use self::colours::Uncoloured;
pub use self::fingerprint::Fingerprint;
pub use self::marker::{could_be, marker, markers, reveal};
use self::openings::AnyOpening;
use crate::error::{Error, ErrorKind, Result};

static OPENINGS: AnyOpening = AnyOpening::of(&providers::OPENINGS, &names::OPENINGS);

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
    removed: Vec<Fingerprint>,
}

impl Redactor {
    /// `patterns` are the user's own regular expressions; a value matching one of `allowed` stays.
    /// Of a pattern with a group named `secret`, only that group is taken out.
    pub fn new(patterns: &[String], allowed: &[String]) -> Result<Self> {
        Ok(Self { patterns: compile(patterns)?, allowed: compile(allowed)?, removed: Vec::new() })
    }

    /// Also finds the values that were removed from the archive by hand.
    pub fn with_removed(self, removed: Vec<Fingerprint>) -> Self {
        Self { removed, ..self }
    }

    /// Replaces each secret in `text` with a marker, and returns them in order.
    pub fn redact(&self, text: &mut String) -> Vec<Secret> {
        self.redact_field("", text)
    }

    /// The same for the value of a field, whose name (`password`) may be the only clue.
    pub fn redact_field(&self, name: &str, text: &mut String) -> Vec<Secret> {
        let mut secrets = Vec::new();
        // A marker changes what its neighbours stand next to, which can uncover another secret.
        loop {
            let hits = self.find_in_field(name, text);
            if hits.is_empty() {
                // What was removed by hand is not to be kept anywhere.
                let is_removed =
                    |text: &str| self.removed.iter().any(|value| value.find(text).next().is_some());
                secrets.retain(|secret: &Secret| !is_removed(&secret.value));
                return secrets;
            }
            secrets = marker::replace(text, &hits, secrets);
        }
    }

    /// The secrets in `text`, in order and apart from each other and from any marker.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        self.find_in_field("", text)
    }

    fn find_in_field(&self, name: &str, text: &str) -> Vec<Hit> {
        let mut hits = match Uncoloured::of(text) {
            None => self.candidates(name, text),
            Some(plain) => {
                let locate = |hit: Hit| Hit { range: plain.locate(hit.range), ..hit };
                // A code may also be all that parts a key from the word before it.
                let mut hits =
                    Vec::from_iter(self.candidates(name, &plain.text).into_iter().map(locate));
                providers::find(text, &OPENINGS.places(text), &mut hits);
                hits
            }
        };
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
        // Of two hits with one start the earlier names the kind, so the most telling come first.
        let mut hits = Vec::new();
        private_keys::find(text, &mut hits);
        let places = OPENINGS.places(text);
        providers::find(text, &places, &mut hits);
        urls::find(text, &mut hits);
        assignments::find(text, &places, &mut hits);
        commands::find(text, &mut hits);
        assignments::find_in_field(name, text, &mut hits);
        for found in self.patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
            let secret = found.name("secret").or(found.get(0)).filter(|part| !part.is_empty());
            hits.extend(secret.map(|part| Hit { kind: "custom", range: part.range() }));
        }
        let removed = self.removed.iter().flat_map(|value| value.find(text));
        hits.extend(removed.map(|range| Hit { kind: "removed", range }));
        hits
    }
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
