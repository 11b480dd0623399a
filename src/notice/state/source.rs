//! A chapter of the path, read back for quoting.

use std::borrow::Cow;

use super::item::Place;
use crate::chapter;
use crate::conversation::{Content, Entry, Kind, Slot};
use crate::error::{Error, Result};
use crate::hosts::tools;
use crate::store::Store;
use crate::store::record::ChapterRecord;

/// A larger artifact is seen only by the opening that its chapter shows.
const LARGEST_ARTIFACT: usize = 4 << 20;

/// A chapter, and how many of its spoken entries belong: a host's fork can leave in mid-chapter.
pub type OnPath<'a> = (&'a ChapterRecord, usize);

pub struct Source<'a> {
    store: &'a Store,
    path: &'a [OnPath<'a>],
    pub record: &'a ChapterRecord,
    pub entries: Vec<Entry>,
    pub places: Vec<Place>,
}

impl<'a> Source<'a> {
    /// Chapter `at` of `path`, after any calls of the chapter before it that it answers.
    pub fn read(store: &'a Store, path: &'a [OnPath<'a>], at: usize) -> Result<Self> {
        let mut source = Self::alone(store, path, at)?;
        let first = source.entries.iter().find(|entry| entry.kind.is_spoken());
        if at > 0 && first.is_some_and(|entry| entry.kind == Kind::Result) {
            let before = Self::alone(store, path, at - 1)?;
            let open = tools::exchanges(&before.entries).into_iter().rev();
            for (call, _) in open.take_while(|(_, result)| result.is_none()) {
                source.entries.insert(0, before.entries[call].clone());
                source.places.insert(0, before.places[call]);
            }
        }
        Ok(source)
    }

    fn alone(store: &'a Store, path: &'a [OnPath<'a>], at: usize) -> Result<Self> {
        let (record, spoken) = path[at];
        let (chapter, lines) = chapter::parse(&store.text(record.file.blob)?)?;
        let mut entries = chapter.entries;
        let beyond = entries.iter().enumerate().filter(|(_, it)| it.kind.is_spoken()).nth(spoken);
        entries.truncate(beyond.map_or(usize::MAX, |(end, _)| end));
        let places = lines.into_iter().map(|line| Place { chapter: at, line }).collect();
        Ok(Self { store, path, record, entries, places })
    }

    pub fn host(&self) -> &str {
        &self.record.session.host
    }

    /// For each entry that is a call, the index of its result.
    pub fn results(&self) -> Vec<Option<usize>> {
        let mut results = vec![None; self.entries.len()];
        for (call, result) in tools::exchanges(&self.entries) {
            results[call] = result;
        }
        results
    }

    /// An entry with its deferred texts back in their place.
    pub fn whole(&self, at: usize) -> Result<Cow<'_, Entry>> {
        let mut entry = Cow::Borrowed(&self.entries[at]);
        let artifacts = &self.path[self.places[at].chapter].0.artifacts;
        for (index, part) in self.entries[at].parts.iter().enumerate() {
            let Content::Cited(citation) = &part.content else { continue };
            if matches!(part.slot, Slot::Media(_) | Slot::Original) {
                continue;
            }
            entry.to_mut().parts[index].content = match &citation.paths[..] {
                [path] if citation.bytes <= LARGEST_ARTIFACT => {
                    let file = artifacts.iter().find(|file| file.path == *path);
                    let file = file.ok_or_else(|| Error::damaged(format!("{path} is missing")))?;
                    Content::from_bytes(self.store.blob(file.blob)?)
                }
                _ => Content::Text(format!("{} {}", citation.head, super::excerpt::CUT)),
            };
        }
        Ok(entry)
    }

    /// What a result printed, without the host's lines around it.
    pub fn output(&self, result: &Entry) -> String {
        let texts = result.texts().map(|text| tools::output(self.host(), text).text);
        texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
    }

    /// The exit code that a result gives. Of several, one that is not 0.
    pub fn exit_code(&self, result: &Entry) -> Option<i64> {
        let own = result.texts().next().and_then(|it| tools::output(self.host(), it).exit_code);
        let records = result.texts().filter_map(|text| tools::record(self.host(), text));
        own.into_iter().chain(records.map(|(_, code)| code)).min_by_key(|code| *code == 0)
    }

    /// How a call ended, in a word or two.
    pub fn ending(&self, result: &Entry) -> String {
        match self.exit_code(result) {
            Some(code) if code != 0 => format!("failed, exit code {code}"),
            _ if result.error => "failed".to_owned(),
            _ => "ok".to_owned(),
        }
    }
}

/// The text of the reply at `place`, if it is among `recent`.
pub fn reply_at(recent: &[Source<'_>], place: Place) -> Option<String> {
    let source = recent
        .iter()
        .find(|source| source.places.last().is_some_and(|it| it.chapter == place.chapter))?;
    let entry = source.entries.get(source.places.binary_search(&place).ok()?)?;
    Some(entry.texts().collect::<Vec<_>>().join("\n"))
}
