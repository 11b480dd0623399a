//! The marker that stands where a secret was: `[REDACTED:github-token]`.

use std::ops::Range;

use super::{Hit, Secret, run_end};

const OPENING: &str = "[REDACTED:";

/// The marker for a secret of `kind`. It says nothing of the value, not even its length.
pub fn marker(kind: &str) -> String {
    format!("{OPENING}{kind}]")
}

/// Where the markers in `text` stand.
pub fn markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    occurrences!(text, OPENING).filter_map(|start| {
        let kind = start + OPENING.len();
        let end = run_end(text, kind, |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        (end > kind && text[end..].starts_with(']')).then_some(start..end + 1)
    })
}

/// Puts markers in place of `hits`. Returns their secrets merged with the `earlier` ones of the
/// same text, whose markers have moved.
pub(super) fn replace(text: &mut String, hits: &[Hit], earlier: Vec<Secret>) -> Vec<Secret> {
    let mut redacted = String::with_capacity(text.len());
    let mut secrets = Vec::new();
    let mut earlier = earlier.into_iter().peekable();
    let mut copied = 0;
    for hit in hits.iter().map(Some).chain([None]) {
        let until = hit.map_or(text.len(), |hit| hit.range.start);
        while let Some(secret) = earlier.next_if(|secret| secret.at < until) {
            secrets.push(Secret { at: redacted.len() + secret.at - copied, ..secret });
        }
        redacted.push_str(&text[copied..until]);
        if let Some(Hit { kind, range }) = hit {
            let value = text[range.clone()].to_owned();
            secrets.push(Secret { kind: (*kind).to_owned(), value, at: redacted.len() });
            redacted.push_str(&marker(kind));
            copied = range.end;
        }
    }
    *text = redacted;
    secrets
}

/// Puts back what [`Redactor::redact`](super::Redactor::redact) took out.
pub fn reveal(redacted: &str, secrets: &[Secret]) -> String {
    let mut original = String::with_capacity(redacted.len());
    let mut copied = 0;
    for secret in secrets {
        let marker = marker(&secret.kind);
        let is_there = |at: &usize| {
            *at >= copied && redacted.get(*at..).is_some_and(|rest| rest.starts_with(&marker))
        };
        // Removing a value later moves the markers that follow it, but keeps their order.
        let next = || redacted[copied..].find(&marker).map(|at| copied + at);
        if let Some(at) = Some(secret.at).filter(is_there).or_else(next) {
            original.extend([&redacted[copied..at], &secret.value]);
            copied = at + marker.len();
        }
    }
    original + &redacted[copied..]
}

/// Whether `redacted` is `original` with nothing but markers in place of some of its text.
/// This holds whichever patterns were in force when it was redacted.
pub fn could_be(redacted: &str, original: &str) -> bool {
    let mut markers = markers(redacted);
    let Some(mut previous) = markers.next() else { return redacted == original };
    let Some(mut rest) = original.strip_prefix(&redacted[..previous.start]) else { return false };
    for marker in markers {
        // A marker hides at least one character. The earliest match leaves the most for the rest.
        let kept = &redacted[previous.end..marker.start];
        let mut characters = rest.chars();
        let Some((_, after)) = characters.next().and_then(|_| characters.as_str().split_once(kept))
        else {
            return false;
        };
        (rest, previous) = (after, marker);
    }
    rest.strip_suffix(&redacted[previous.end..]).is_some_and(|hidden| !hidden.is_empty())
}
