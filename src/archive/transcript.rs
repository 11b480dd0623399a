//! Rebuilds a session's conversation from the store.

use super::Archive;
use crate::chapter::{self, Chapter};
use crate::conversation::{Content, Entry, Slot};
use crate::error::{Error, Result};
use crate::store::Commit;
use crate::store::record::ChapterRecord;

/// A chapter, as far as it belongs to a conversation.
pub struct Stretch {
    pub commit: Commit,
    /// The number of the last spoken entry that belongs. A host's fork can leave in mid-chapter.
    pub until: usize,
}

impl Stretch {
    pub fn chapter(&self) -> &ChapterRecord {
        self.commit.record.chapter().expect("a stretch is made only of a chapter")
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

impl Archive {
    /// What a session's log held: the history that it copied from its parents, then its own chapters.
    pub(super) fn stretches(&self, tip: &Commit) -> Result<Vec<Stretch>> {
        let (mut stretches, mut next) = (Vec::new(), Some((tip.clone(), usize::MAX)));
        while let Some((tip, until)) = next.take() {
            let own = self.store.own_chapters(&tip)?;
            if let Some(first) = own.first()
                && let Some(left_at) =
                    first.record.chapter().and_then(|chapter| chapter.origin.as_ref()?.left_at)
                && let Some(parent) = first.parents.first()
            {
                next = Some((self.store.commit(*parent)?, left_at));
            }
            let own = own.into_iter().rev().map(|commit| Stretch { commit, until });
            stretches.extend(own.filter(|stretch| stretch.chapter().from <= until));
        }
        stretches.reverse();
        Ok(stretches)
    }

    /// A chapter as committed, with the line of each entry.
    pub(super) fn parsed(&self, record: &ChapterRecord) -> Result<(Chapter, Vec<usize>)> {
        chapter::parse(&self.store.text(record.file.blob)?)
            .map_err(|cause| cause.about(Self::shown(&record.file.path)))
    }

    /// A chapter's entries, with every artifact back in its place.
    pub(super) fn expanded(&self, record: &ChapterRecord) -> Result<Vec<Entry>> {
        let mut entries = self.parsed(record)?.0.entries;
        for part in entries.iter_mut().flat_map(|entry| &mut entry.parts) {
            let Content::Cited(citation) = &part.content else { continue };
            let mut bytes = Vec::new();
            for path in &citation.paths {
                let artifact = record.artifacts.iter().find(|artifact| artifact.path == *path);
                let dead = || {
                    Error::damaged(format!(
                        "{} cites {path}, which its commit lacks",
                        Self::shown(&record.file.path)
                    ))
                };
                bytes.extend(self.store.blob(artifact.ok_or_else(dead)?.blob)?);
            }
            part.content = if matches!(part.slot, Slot::Media(_)) {
                Content::Bytes(bytes)
            } else {
                Content::from_bytes(bytes)
            };
        }
        Ok(entries)
    }
}
