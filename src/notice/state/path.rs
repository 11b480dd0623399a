//! Reads a path: the digest of every chapter, and the newest chapters whole.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::digest::{Digest, Event, digest};
use super::item::Place;
use super::source::{OnPath, Source};
use crate::chapter::names::{self, display_path};
use crate::error::Error;
use crate::parallel;
use crate::store::record::{Location, Record};
use crate::store::{Commit, Store};

/// Raised whenever a chapter would be digested differently.
const VERSION: u32 = 7;

/// The last steps and the conclusions come from chapters up to this size and number.
const RECENT_BYTES: usize = 300_000;
const RECENT_CHAPTERS: usize = 40;

#[derive(Default, Serialize, Deserialize)]
struct Cache {
    version: (String, u32),
    digests: HashMap<String, Digest>,
}

pub struct Path<'a> {
    pub chapters: Vec<OnPath<'a>>,
    /// The chapters that begin a session with a task list of its own.
    sessions: Vec<usize>,
    /// The first chapter after the last fork.
    pub start: usize,
}

impl<'a> Path<'a> {
    pub fn of(commits: &'a [Commit]) -> Self {
        let mut path = Self { chapters: Vec::new(), sessions: Vec::new(), start: 0 };
        for commit in commits {
            let next = path.chapters.len();
            match &commit.record {
                Record::Notice(notice) => {
                    path.sessions.push(next);
                    path.start = if notice.fork { next } else { path.start };
                }
                Record::Chapter(chapter) => {
                    let origin = chapter.origin.as_ref();
                    let left_at = origin.and_then(|origin| origin.left_at);
                    if let Some((left_at, (parent, spoken))) = left_at.zip(path.chapters.last_mut())
                    {
                        *spoken = (left_at + 1).saturating_sub(parent.from);
                    }
                    path.sessions.extend((chapter.subagent && origin.is_some()).then_some(next));
                    path.chapters.push((chapter, usize::MAX));
                }
                _ => {}
            }
        }
        path
    }

    pub fn location(&self, place: Place) -> Location {
        Location { path: self.chapters[place.chapter].0.file.path.clone(), line: place.line }
    }

    /// Every event in order, without the turns that were taken back. A chapter that cannot be read
    /// is reported to `on_damage`, and left out.
    pub fn events(&self, store: &Store, on_damage: &dyn Fn(&Error)) -> Digest {
        let Some((first, _)) = self.chapters.first() else { return Vec::new() };
        let file = format!("digests/{}.json", &names::sha256(first.file.root())[..16]);
        let version = (env!("CARGO_PKG_VERSION").to_owned(), VERSION);
        let cached = store.read_cache(&file).filter(|cache: &Cache| cache.version == version);
        let mut cache = cached.unwrap_or(Cache { version, ..Cache::default() });

        let key = |(at, (record, spoken)): (_, &OnPath<'_>)| {
            format!("{at}/{}/{spoken}", record.file.blob)
        };
        let keys: Vec<_> = self.chapters.iter().enumerate().map(key).collect();
        let new: Vec<_> =
            (0..keys.len()).filter(|at| !cache.digests.contains_key(&keys[*at])).collect();
        let digests = parallel::map_with(store, &new, |store, at| {
            digest(&Source::read(store, &self.chapters, *at)?)
        });
        for (at, digest) in new.iter().zip(digests) {
            match digest {
                Ok(digest) => drop(cache.digests.insert(keys[*at].clone(), digest)),
                Err(error) => {
                    on_damage(&error.about(display_path(&self.chapters[*at].0.file.path)))
                }
            }
        }
        if !new.is_empty() {
            store.write_cache(&file, &cache);
        }

        let mut events = Vec::new();
        for (chapter, key) in keys.iter().enumerate() {
            if self.sessions.binary_search(&chapter).is_ok() {
                events.push((Place { chapter, line: 0 }, Event::NewSession));
            }
            for (place, event) in cache.digests.remove(key).unwrap_or_default() {
                match event {
                    Event::Rewound(turns) => rewind(&mut events, turns),
                    event => events.push((place, event)),
                }
            }
        }
        events
    }

    /// The newest chapters from `start` on that can be read, oldest first.
    pub fn recent(&'a self, store: &'a Store, start: usize) -> Vec<Source<'a>> {
        let (mut first, mut bytes, end) = (self.chapters.len(), 0, self.chapters.len());
        while first > start && end - first < RECENT_CHAPTERS && bytes < RECENT_BYTES {
            first -= 1;
            bytes += self.chapters[first].0.bytes;
        }
        (first..end).flat_map(|at| Source::read(store, &self.chapters, at)).collect()
    }
}

/// Turns that were archived before the user took them back bear no mark.
fn rewind(events: &mut Digest, turns: usize) {
    let is_prompt = |event: &Event| matches!(event, Event::Prompt(_) | Event::RewoundPrompt);
    let prompts = (0..events.len()).rev().filter(|at| is_prompt(&events[*at].1));
    // A prompt that follows a call was typed during a turn, and began none.
    let begins_turn =
        |at: &usize| !matches!(events[..*at].last(), Some((_, Event::Worked { closing: None })));
    if let Some(first) = prompts.filter(begins_turn).take(turns).last() {
        events.truncate(first);
    }
}
