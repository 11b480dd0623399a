//! Rebuilds a session's conversation from the store.

use crate::chapter::names::display_path;
use crate::chapter::{self, Chapter};
use crate::conversation::{Content, Entry, Slot};
use crate::error::{Error, Result};
use crate::store::record::{ChapterRecord, Location, Record, StoredFile};
use crate::store::{Commit, Store};

/// The newest chapter at or before `tip`.
pub fn last_chapter(store: &Store, tip: &Commit) -> Result<Option<Box<ChapterRecord>>> {
    for commit in store.back_from(tip) {
        if let Record::Chapter(chapter) = commit?.record {
            return Ok(Some(chapter));
        }
    }
    Ok(None)
}

/// The entry that begins at `location`, which is at or before `tip`.
pub fn entry_at(store: &Store, tip: &Commit, location: &Location) -> Result<Option<Entry>> {
    for commit in store.back_from(tip) {
        if let Some(record) = commit?.record.chapter().filter(|it| it.file.path == location.path) {
            let (mut chapter, lines) = parsed(store, record)?;
            return Ok(lines
                .binary_search(&location.line)
                .ok()
                .map(|at| chapter.entries.remove(at)));
        }
    }
    Ok(None)
}

/// A chapter, as far as it belongs to a conversation.
pub struct ChapterSlice {
    pub commit: Commit,
    /// The number of the last spoken entry that belongs. A host's fork can leave in mid-chapter.
    pub until: usize,
}

impl ChapterSlice {
    pub fn chapter(&self) -> &ChapterRecord {
        self.commit.record.chapter().expect("a slice is made only of a chapter")
    }

    /// Drops the entries that come after the point where a fork left.
    pub fn trim(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        let mut spoken = entries.iter().enumerate().filter(|(_, entry)| entry.kind.is_spoken());
        if let Some((end, _)) = spoken.nth(self.until.saturating_sub(self.chapter().from - 1)) {
            entries.truncate(end);
        }
        entries
    }
}

/// What a session's log held: the history that it copied from its parents, then its own chapters.
pub fn slices(store: &Store, tip: &Commit) -> Result<Vec<ChapterSlice>> {
    let (mut slices, mut next) = (Vec::new(), Some((tip.clone(), usize::MAX)));
    while let Some((tip, until)) = next.take() {
        let own = store.own_chapters(&tip)?;
        if let Some(first) = own.first()
            && let Some(left_at) =
                first.record.chapter().and_then(|chapter| chapter.origin.as_ref()?.left_at)
            && let Some(parent) = first.parents.first()
        {
            next = Some((store.commit(*parent)?, left_at));
        }
        let own = own.into_iter().rev().map(|commit| ChapterSlice { commit, until });
        slices.extend(own.filter(|slice| slice.chapter().from <= until));
    }
    slices.reverse();
    Ok(slices)
}

/// A chapter as committed, with the line of each entry.
pub fn parsed(store: &Store, record: &ChapterRecord) -> Result<(Chapter, Vec<usize>)> {
    chapter::parse(&store.text(record.file.blob)?)
        .map_err(|cause| cause.about(display_path(&record.file.path)))
}

/// A chapter's entries, with every artifact back in its place.
pub fn expanded(store: &Store, record: &ChapterRecord) -> Result<Vec<Entry>> {
    expanded_from(record, |file| store.blob(file.blob))
}

/// The same, from the files as `read` gives them.
pub fn expanded_from(
    record: &ChapterRecord,
    read: impl Fn(&StoredFile) -> Result<Vec<u8>>,
) -> Result<Vec<Entry>> {
    let parsed = chapter::parse(&String::from_utf8_lossy(&read(&record.file)?));
    let shown = display_path(&record.file.path);
    let mut entries = parsed.map_err(|cause| cause.about(&shown))?.0.entries;
    for part in entries.iter_mut().flat_map(|entry| &mut entry.parts) {
        let Content::Cited(citation) = &part.content else { continue };
        let mut bytes = Vec::new();
        for path in &citation.paths {
            let artifact = record.artifacts.iter().find(|artifact| artifact.path == *path);
            let lack = || format!("{shown} cites {path}, which its commit lacks");
            bytes.extend(read(artifact.ok_or_else(|| Error::damaged(lack()))?)?);
        }
        part.content = match part.slot {
            Slot::Media(_) => Content::Bytes(bytes),
            _ => Content::from_bytes(bytes),
        };
    }
    Ok(entries)
}
