//! A second witness to what writers did, by which damage is told from what a crash leaves.
//!
//! A commit that no ref reaches looks the same whether its ref was lost or never moved. So a ref is
//! noted after it moves, and a copy before it is written. Notes are not synced: a journal that is
//! behind only knows less.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Id, durable};
use crate::chapter::names;
use crate::error::{IoContext, Result};

const FILE: &str = "journal";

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

    pub fn read(git_dir: &Path) -> Result<Self> {
        let bytes = durable::read(&git_dir.join(FILE))?.unwrap_or_default();
        let mut journal = Self::default();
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
}

pub(super) fn restart(git_dir: &Path, refs: impl Iterator<Item = (String, Id)>) -> Result<()> {
    let notes: String = refs.map(|(name, id)| ref_note(&name, id)).collect();
    durable::replace(&git_dir.join(FILE), notes)
}

pub(super) fn note_copy(notes: &Notes, path: &str, content: &[u8]) -> Result<()> {
    let (path, content) = copy_note(path, content);
    notes.add(&format!("\ncopy {path} {content}"))
}

/// Before the refs move, and synced, so that a repair never brings back what was removed.
pub(super) fn note_deletions<'a>(
    git_dir: &Path,
    names: impl Iterator<Item = &'a String>,
) -> Result<()> {
    let notes: String = names.map(|name| format!("\ndeleted {name}")).collect();
    if notes.is_empty() {
        return Ok(());
    }
    let journal = Notes::open(git_dir)?;
    journal.add(&notes)?;
    journal.file.sync_all().or_cannot("write", &journal.path)
}

/// The work is done by now, so a failure here is not one.
pub(super) fn note_moves<'a>(git_dir: &Path, moves: impl Iterator<Item = (&'a str, Id)>) {
    let notes: String = moves.map(|(name, id)| ref_note(name, id)).collect();
    Notes::open(git_dir).and_then(|journal| journal.add(&notes)).ok();
}

/// The journal, open for adding to.
pub(super) struct Notes {
    file: File,
    path: PathBuf,
}

impl Notes {
    pub fn open(git_dir: &Path) -> Result<Self> {
        let path = git_dir.join(FILE);
        Ok(Self { file: durable::open_to_append(&path).or_cannot("write", &path)?, path })
    }

    /// Each note starts with a newline, so that a torn one cannot spoil the next.
    fn add(&self, notes: &str) -> Result<()> {
        (&self.file).write_all(notes.as_bytes()).or_cannot("write", &self.path)
    }
}

fn ref_note(name: &str, id: Id) -> String {
    format!("\nref {name} {id}")
}

/// A path holds words of a title, which must not outlast `forget` here.
fn copy_note(path: &str, content: &[u8]) -> (String, String) {
    (names::sha256(path)[..16].to_owned(), format!("{:08x}", crc32fast::hash(content)))
}
