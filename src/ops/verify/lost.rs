//! Finds the refs that are lost, by two witnesses: the journal, and the copies.

use std::collections::{BTreeMap, BTreeSet};

use crate::store::record::{Record, StoredFile};
use crate::store::repair::{History, ObjectScan};
use crate::store::{Commit, Id, Journal, Refs, refs};

/// A ref may be ahead of the journal, after a crash. It may not be gone, garbled or behind.
pub fn by_journal(journal: &Journal, refs: &Refs, objects: &ObjectScan) -> Refs {
    let is_lost = |(name, noted): &(&String, Id)| match refs.get(*name) {
        None => true,
        Some(id) if id == noted => false,
        Some(id) if !objects.holds(*id) => objects.holds(*noted),
        Some(id) => History::of(objects, [*noted]).commits.iter().any(|commit| commit.id == *id),
    };
    journal.refs().filter(is_lost).map(|(name, id)| (name.clone(), id)).collect()
}

/// The refs that would lead to the commits of `strays`: copies that no crash accounts for.
pub fn by_copies(strays: &BTreeSet<&StoredFile>, refs: &Refs, objects: &ObjectScan) -> Refs {
    let is_stray = |commit: &Commit| {
        commit.record.stored_files().first().is_some_and(|own| strays.contains(own))
    };
    let orphans = objects.commits().filter(is_stray).map(|commit| commit.id);
    let mut names: BTreeMap<Id, String> =
        refs.iter().map(|(name, id)| (*id, name.clone())).collect();
    let mut lost = Refs::new();
    for commit in History::of(objects, orphans).commits.into_iter().filter(is_stray) {
        let name = match &commit.record {
            Record::Chapter(chapter) => {
                // It extends its parent's line, unless a sibling has done so.
                let prefix = refs::session(&chapter.session);
                let is_own = |id: &&Id| names.get(id).is_some_and(|name| name.starts_with(&prefix));
                let parent = commit.parents.first().filter(is_own);
                parent
                    .and_then(|parent| names.remove(parent))
                    .unwrap_or_else(|| refs::branch(&chapter.session, &chapter.file.path))
            }
            Record::Notice(notice) => refs::notice(&notice.id),
            Record::Rule(rule) => format!("{}{}", refs::RULES, rule.id),
            Record::Join(_) | Record::Tombstone(_) => continue,
        };
        names.insert(commit.id, name.clone());
        lost.insert(name, commit.id);
    }
    lost
}
