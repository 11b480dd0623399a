//! What tombstones make of one commit.

use std::collections::{BTreeMap, BTreeSet};

use super::cuts::{self, Gap};
use super::placeholder;
use super::tombstones::{Removals, place, record_place};
use crate::error::Result;
use crate::notice::forgotten::{self, ListItem};
use crate::store::record::{Record, StoredFile};
use crate::store::refs::{self, Update};
use crate::store::{Commit, Id, Lock, Reviser, Revision, Store};

/// Volumes nest far less deeply than this. A forged one could cite itself.
const DEEPEST_VOLUME: usize = 16;

/// Applies removals to each commit.
pub struct Remover<'a> {
    pub removals: &'a Removals,
    /// The files that a revision changed or dropped, as they were before.
    pub replaced: BTreeSet<StoredFile>,
}

impl Reviser for Remover<'_> {
    fn changes_history(&self) -> bool {
        self.removals.change_commits()
    }

    fn revise(
        &mut self,
        source: &Store,
        commit: &Commit,
        parents: &[Commit],
    ) -> Result<Option<Revision>> {
        let mut revision = match &commit.record {
            _ if !self.removals.change_commits() => return Ok(None),
            Record::Chapter(old) if self.removals.replaces(&old.file.path) => {
                placeholder::chapter(old)
            }
            record => self.edited(source, record, parents)?,
        };
        let before = commit.record.stored_files();
        revision.contents.retain(|path, content| {
            let blob = Id::of_blob(content.as_bytes());
            !before.iter().any(|file| file.path == *path && file.blob == blob)
        });
        let after = revision.record.stored_files();
        let is_replaced = |file: &&StoredFile| {
            revision.contents.contains_key(&file.path) || !after.contains(file)
        };
        self.replaced.extend(before.into_iter().filter(is_replaced).cloned());
        Ok((revision.record != commit.record || !revision.contents.is_empty()).then_some(revision))
    }
}

impl<'a> Remover<'a> {
    pub fn new(removals: &'a Removals) -> Self {
        Self { removals, replaced: BTreeSet::new() }
    }

    /// Pinned files follow suit. Cuts are made in them, and those go that came out of forgotten
    /// chapters: the originals of stubs, and the rules that were typed there.
    pub(super) fn revise_pins(&mut self, store: &Store, lock: &Lock) -> Result<Vec<Update>> {
        let (transaction, mut updates) = (store.begin(lock), Vec::new());
        let pins = store.pinned_files("")?;
        let is_volume = |file: &StoredFile| file.path.contains("/volumes/");
        let volumes: Vec<_> = pins.iter().filter(|file| is_volume(file)).cloned().collect();
        let replaced: Vec<Id> = self.replaced.iter().map(|file| file.blob).collect();
        let was_typed = |file: &StoredFile| -> Result<bool> {
            if self.removals.sessions().any(|session| file.path.contains(&session.digest())) {
                let rule = store.blob(file.blob)?;
                for blob in &replaced {
                    if memchr::memmem::find(&store.blob(*blob)?, rule.trim_ascii()).is_some() {
                        return Ok(true);
                    }
                }
            }
            Ok(false)
        };
        let mut gone = Vec::new();
        for file in pins {
            let content = match is_volume(&file) {
                true => Some(self.listing(store, &file, &volumes, false)?),
                false => self.cut_file(store, &file)?,
            };
            let to = match content {
                _ if was_typed(&file)? => None,
                Some(content) => Some(transaction.add_blob(content.as_bytes())?),
                None => Some(file.blob).filter(|blob| !replaced.contains(blob)),
            };
            if to != Some(file.blob) {
                let name = format!("{}{}", refs::PINNED, file.path);
                updates.push(Update { name, from: Some(file.blob), to });
                gone.push(file);
            }
        }
        self.replaced.extend(gone);
        transaction.write_objects()?;
        Ok(updates)
    }

    fn edited(&self, source: &Store, old: &Record, parents: &[Commit]) -> Result<Revision> {
        let (mut record, mut contents) = (old.clone(), BTreeMap::new());
        if let Some(gaps) = self.removals.gaps.get(&record_place(old)) {
            let mut first_line = 0;
            for text in record.prose_mut() {
                *text = cut_lines(text, first_line, gaps);
                first_line += text.split('\n').count();
            }
        }
        let parent = parents.first().map(|parent| &parent.record);
        let follows_forgotten = parent.is_some_and(|parent| match parent {
            Record::Chapter(chapter) => self.removals.replaces(&chapter.file.path),
            _ => parent.session().is_some_and(|key| self.removals.sessions.contains(key)),
        });
        for file in old.stored_files() {
            let content = match old {
                Record::Notice(notice) if self.removals.replaces(&file.path) => {
                    Some(placeholder::notice(notice))
                }
                Record::Notice(notice) => {
                    let has_forgotten_title = follows_forgotten && *file == notice.file;
                    Some(self.listing(source, file, &notice.volumes, has_forgotten_title)?)
                }
                _ => self.cut_file(source, file)?,
            };
            contents.extend(content.map(|content| (file.path.clone(), content)));
        }
        match &mut record {
            Record::Notice(notice) if follows_forgotten => {
                notice.title = forgotten::TITLE.to_owned()
            }
            Record::Join(join) if follows_forgotten => join.title = forgotten::TITLE.to_owned(),
            _ => {}
        }
        Ok(Revision { record, contents })
    }

    fn cut_file(&self, source: &Store, file: &StoredFile) -> Result<Option<String>> {
        let Some(gaps) = self.removals.gaps.get(&place(&file.path)) else { return Ok(None) };
        Ok(String::from_utf8(source.blob(file.blob)?).ok().map(|text| cut_lines(&text, 0, gaps)))
    }

    /// A notice or volume, with its cuts made and without what it took from forgotten chapters.
    fn listing(
        &self,
        source: &Store,
        file: &StoredFile,
        volumes: &[StoredFile],
        has_forgotten_title: bool,
    ) -> Result<String> {
        let old = source.text(file.blob)?;
        let cut = self.cut_file(source, file)?;
        let mut lines = Vec::new();
        for (old, cut) in old.split('\n').zip(cut.as_deref().unwrap_or(&old).split('\n')) {
            lines.push(match self.forgotten_line(source, old, volumes, DEEPEST_VOLUME)? {
                _ if has_forgotten_title && lines.is_empty() => forgotten::heading(),
                Some(line) => line,
                None => cut.to_owned(),
            });
        }
        Ok(lines.join("\n"))
    }

    /// What becomes of a line that took its words from forgotten text. A volume's line takes them
    /// from the first line in that volume.
    fn forgotten_line(
        &self,
        source: &Store,
        line: &str,
        volumes: &[StoredFile],
        depth: usize,
    ) -> Result<Option<String>> {
        let Some(item) = ListItem::parse(line).filter(|_| depth > 0) else { return Ok(None) };
        for (citation, path) in item.citations() {
            let is_forgotten = match volumes.iter().find(|volume| volume.path == path) {
                None => self.removals.replaces(path),
                Some(volume) => {
                    let text = source.text(volume.blob)?;
                    let first = text.lines().find(|line| ListItem::parse(line).is_some());
                    self.forgotten_line(source, first.unwrap_or_default(), volumes, depth - 1)?
                        .is_some()
                }
            };
            if is_forgotten {
                return Ok(Some(item.forgotten(citation)));
            }
        }
        Ok(None)
    }
}

fn cut_lines(text: &str, first_line: usize, gaps: &BTreeMap<usize, Vec<Gap>>) -> String {
    let cut = |(number, line): (usize, &str)| {
        gaps.get(&number)
            .and_then(|gaps| cuts::apply(line, gaps))
            .unwrap_or_else(|| line.to_owned())
    };
    (first_line..).zip(text.split('\n')).map(cut).collect::<Vec<_>>().join("\n")
}
