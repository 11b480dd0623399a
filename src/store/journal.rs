//! A second witness to what writers did, by which damage is told from what a crash leaves.
//!
//! A commit that no ref reaches looks the same whether its ref was lost or never moved. So a ref is
//! noted after it moves, and a copy before it is written. Notes are not synced: a journal that is
//! behind only knows less.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{ErrorKind as IoKind, Write};
use std::path::PathBuf;

use super::refs::Update;
use super::{Id, Lock, Store, durable};
use crate::chapter::names;
use crate::error::{IoContext, Result};

#[derive(Default)]
pub struct Journal {
    /// Each ref's values, oldest first.
    refs: BTreeMap<String, Vec<Id>>,
    /// Digests of a path, each with a checksum of what was to be written there.
    copies: HashMap<String, String>,
}

impl Journal {
    /// Each ref that should exist, and where it was last moved to.
    pub fn refs(&self) -> impl Iterator<Item = (&String, Id)> {
        self.refs.iter().filter_map(|(name, values)| Some((name, *values.last()?)))
    }

    pub fn values_of(&self, name: &str) -> &[Id] {
        self.refs.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether a writer set out to put just this at `path`, or was stopped before the first byte.
    pub fn has_copy(&self, path: &str, content: &[u8]) -> bool {
        let (path, checksum) = copy_note(path, content);
        self.copies.get(&path).is_some_and(|noted| *noted == checksum || content.is_empty())
    }
}

impl Store {
    pub fn journal(&self) -> Result<Journal> {
        let path = self.journal_file();
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == IoKind::NotFound => Vec::new(),
            read => read.or_cannot("read", &path)?,
        };
        let mut journal = Journal::default();
        for line in String::from_utf8_lossy(&bytes).lines() {
            match Vec::from_iter(line.split(' '))[..] {
                ["ref", name, id] if let Ok(id) = id.parse() => {
                    journal.refs.entry(name.to_owned()).or_default().push(id);
                }
                ["deleted", name] => drop(journal.refs.remove(name)),
                ["copy", path, content] => {
                    journal.copies.insert(path.to_owned(), content.to_owned());
                }
                _ => {}
            }
        }
        Ok(journal)
    }

    /// Starts afresh from the refs as they are, and those that are still `lost`.
    pub fn restart_journal(&self, _lock: &Lock, lost: Vec<(String, Id)>) -> Result<()> {
        let refs = self.refs("refs/chapters")?.into_iter().chain(lost);
        let notes: String = refs.map(|(name, id)| ref_note(&name, id)).collect();
        durable::replace(&self.journal_file(), notes)
    }

    pub(super) fn note_copy(&self, path: &str, content: &[u8]) -> Result<()> {
        let (path, content) = copy_note(path, content);
        self.note(&format!("\ncopy {path} {content}")).map(drop)
    }

    /// Before the refs move, and synced, so that a repair never brings back what was removed.
    pub(super) fn note_deletions(&self, updates: &[Update]) -> Result<()> {
        let deleted = updates.iter().filter(|update| update.to.is_none());
        let notes: String = deleted.map(|update| format!("\ndeleted {}", update.name)).collect();
        if notes.is_empty() {
            return Ok(());
        }
        self.note(&notes)?.sync_all().or_cannot("write", &self.journal_file())
    }

    /// The work is done by now, so a failure here is not one.
    pub(super) fn note_moves(&self, updates: &[Update]) {
        let moved = updates.iter().filter_map(|update| Some(ref_note(&update.name, update.to?)));
        self.note(&moved.collect::<String>()).ok();
    }

    /// Each note starts with a newline, so that a torn one cannot spoil the next.
    fn note(&self, notes: &str) -> Result<File> {
        let path = self.journal_file();
        let file = File::options().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(notes.as_bytes()).map(|()| file))
            .or_cannot("write", &path)
    }

    fn journal_file(&self) -> PathBuf {
        self.git_dir().join("journal")
    }
}

fn ref_note(name: &str, id: Id) -> String {
    format!("\nref {name} {id}")
}

/// A path holds words of a title, which must not outlast `forget` here.
fn copy_note(path: &str, content: &[u8]) -> (String, String) {
    (names::sha256(path)[..16].to_owned(), format!("{:08x}", crc32fast::hash(content)))
}
