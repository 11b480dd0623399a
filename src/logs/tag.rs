//! Tells apart conversations that have no id but their file's name, by how they open.

use super::Log;
use crate::chapter::names;
use crate::conversation::{Entry, Event, SessionKey};
use crate::error::Result;
use crate::store::{Store, refs};
use crate::{secrets, transcript};

const DIGITS: usize = 6;

/// Gives `log` the key that its conversation has in the store, or else a new one.
pub(super) fn tagged(store: &Store, mut log: Log) -> Result<Log> {
    if log.host.integration().is_some() && !log.header.is_named_by_file {
        return Ok(log);
    }
    let (opening, plain) = (opening(&log)?, &log.header.key);
    // It may have been archived before it had a reply.
    let keys = [&opening[..], &opening[..opening.len().min(1)]]
        .map(|entries| SessionKey { tag: Some(tag(entries)), ..plain.clone() });
    for key in &keys {
        if !store.refs(&refs::session(key))?.is_empty() || store.is_forgotten(key)? {
            log.header.key = key.clone();
            return Ok(log);
        }
    }
    if log.header.is_named_by_file && !has_no_tag(store, plain, &opening)? {
        [log.header.key, _] = keys;
    }
    Ok(log)
}

/// The first two things that were said, as the readers of format 1 saw them.
fn opening(log: &Log) -> Result<Vec<Entry>> {
    let (mut reader, mut events, mut entries) =
        (log.host.open(&log.source, None)?, Vec::new(), Vec::new());
    while entries.len() < 2 && reader.read(&mut events)? {
        for event in events.drain(..) {
            match event {
                Event::Entry(entry) | Event::Repeat(entry) if entry.kind.is_spoken() => {
                    entries.push(entry)
                }
                Event::NewlyRead => drop(entries.pop()),
                _ => {}
            }
        }
    }
    entries.truncate(2);
    Ok(entries)
}

/// The tag is shared, so a word that could be a secret counts only by its ends.
fn tag(entries: &[Entry]) -> String {
    let mut text = String::new();
    for word in entries.iter().flat_map(Entry::texts).flat_map(str::split_whitespace) {
        let is_plain =
            word.chars().all(|character| character.is_alphabetic() || !character.is_ascii());
        let ends = word.chars().take(1).chain(word.chars().next_back());
        if is_plain { text.push_str(word) } else { text.extend(ends) }
    }
    names::sha256(text)[..DIGITS].to_owned()
}

/// Whether this conversation was archived in format 1, which has no tags.
fn has_no_tag(store: &Store, key: &SessionKey, opening: &[Entry]) -> Result<bool> {
    let text = |entry: &Entry| entry.texts().collect::<String>();
    for branch in store.branches_of(key)? {
        let chapters = store.own_chapters(&branch.tip)?;
        let Some(first) = chapters.first().and_then(|commit| commit.record.chapter()) else {
            continue;
        };
        let stored = transcript::expanded(store, first)?;
        let mut pairs = stored.iter().filter(|entry| entry.kind.is_spoken()).zip(opening);
        if pairs.all(|(stored, fresh)| secrets::could_be(&text(stored), &text(fresh))) {
            return Ok(true);
        }
    }
    store.is_forgotten(key)
}
