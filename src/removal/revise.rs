//! What tombstones make of one commit.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::cuts::{self, Gap, Taken};
use super::placeholder;
use super::tombstones::Removals;
use crate::chapter::names;
use crate::error::Result;
use crate::notice::forgotten::{self, ListItem};
use crate::notice::state::without_state;
use crate::store::record::{JoinRecord, NoticeRecord, Record, StoredFile};
use crate::store::refs::{self, Update};
use crate::store::{Commit, Id, Lock, Reviser, Revision, Store};

/// Volumes nest far less deeply than this. A forged one could cite itself.
const DEEPEST_VOLUME: usize = 16;

/// Applies removals to each commit.
pub struct Remover<'a> {
    pub removals: &'a Removals,
    pub(super) changes: Changes,
}

/// What the revisions took away.
#[derive(Default)]
pub(super) struct Changes {
    /// The files that were changed, renamed or dropped, as they were before.
    pub replaced: BTreeSet<StoredFile>,
    /// The chapters and notices that became placeholders.
    pub forgotten: Vec<Record>,
    /// By path and tombstone.
    pub cuts: BTreeMap<(String, String), CutText>,
}

/// What one tombstone cut from one file.
#[derive(Default)]
pub(super) struct CutText {
    /// `None` for a pinned file.
    pub holder: Option<Commit>,
    /// What each marker stands for, in order.
    pub pieces: Vec<String>,
    /// Those that are whole values.
    pub values: BTreeSet<String>,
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
        parents_changed: bool,
    ) -> Result<Option<Revision>> {
        let mut revision = match &commit.record {
            _ if !self.removals.change_commits() => return Ok(None),
            Record::Chapter(old) if self.removals.replaces(&old.file.path) => {
                self.changes.forgotten.extend((!old.forgotten).then(|| commit.record.clone()));
                placeholder::chapter(old)
            }
            _ => self.edited(source, commit, parents, parents_changed)?,
        };
        if self.removals.renames_any() {
            revision = self.with_new_names(source, revision)?;
        }
        let before = commit.record.stored_files();
        revision.contents.retain(|path, content| {
            let blob = Id::of_blob(content.as_bytes());
            !before.iter().any(|file| file.path == *path && file.blob == blob)
        });
        let after = revision.record.stored_files();
        let is_replaced = |file: &&StoredFile| {
            revision.contents.contains_key(&file.path) || !after.contains(file)
        };
        self.changes.replaced.extend(before.into_iter().filter(is_replaced).cloned());
        Ok((revision.record != commit.record || !revision.contents.is_empty()).then_some(revision))
    }
}

impl<'a> Remover<'a> {
    pub fn new(removals: &'a Removals) -> Self {
        Self { removals, changes: Changes::default() }
    }

    /// Pinned files follow suit. Cuts are made in them, and those go that came out of forgotten
    /// chapters: the originals of stubs, recovered notices, and the rules that were typed there.
    pub(super) fn revise_pins(&mut self, store: &Store, lock: &Lock) -> Result<Vec<Update>> {
        let (transaction, mut updates) = (store.begin(lock), Vec::new());
        let pins = store.pinned_files("")?;
        let is_volume = |file: &StoredFile| file.path.contains("/volumes/");
        let volumes: Vec<_> = pins.iter().filter(|file| is_volume(file)).cloned().collect();
        let replaced: Vec<Id> = self.changes.replaced.iter().map(|file| file.blob).collect();
        let removals = self.removals;
        let was_typed = |file: &StoredFile| -> Result<bool> {
            if removals.sessions().any(|session| file.path.contains(&session.digest())) {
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
            let mut content = self.cut_file(store, &file, None)?;
            if is_volume(&file) {
                content = Some(self.listing(store, &file, content, &volumes, false)?);
            }
            let content = self.citing_new_names(store, &file, content)?;
            let to = match content {
                _ if removals.replaces(&file.path) || was_typed(&file)? => None,
                Some(content) => Some(transaction.add_blob(content.as_bytes())?),
                None => Some(file.blob).filter(|blob| !replaced.contains(blob)),
            };
            if to != Some(file.blob) {
                let name = format!("{}{}", refs::PINNED, file.path);
                updates.push(Update { name, from: Some(file.blob), to });
                gone.push(file);
            }
        }
        self.changes.replaced.extend(gone);
        transaction.write_objects()?;
        Ok(updates)
    }

    fn edited(
        &mut self,
        source: &Store,
        commit: &Commit,
        parents: &[Commit],
        parents_changed: bool,
    ) -> Result<Revision> {
        let old = &commit.record;
        let (mut record, mut contents) = (old.clone(), BTreeMap::new());
        if let Some(gaps) = self.removals.gaps.get(&self.removals.record_place(old)) {
            let mut first_line = 0;
            for text in record.prose_mut() {
                *text = cut_lines(text, first_line, gaps).0;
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
                    let placeholder = placeholder::notice(notice);
                    let is_new = Id::of_blob(placeholder.as_bytes()) != file.blob;
                    self.changes.forgotten.extend(is_new.then(|| old.clone()));
                    Some(placeholder)
                }
                Record::Notice(notice) => {
                    let is_main = *file == notice.file;
                    let cut = self.cut_file(source, file, Some(commit))?;
                    let loses_title = is_main && follows_forgotten;
                    let text = self.listing(source, file, cut, &notice.volumes, loses_title)?;
                    Some(if is_main && parents_changed { without_state(&text) } else { text })
                }
                _ => self.cut_file(source, file, Some(commit))?,
            };
            contents.extend(content.map(|content| (file.path.clone(), content)));
        }
        if let Record::Notice(notice) = &mut record
            && self.removals.replaces(&notice.file.path)
        {
            notice.checkout = None;
        }
        if let Record::Notice(NoticeRecord { title, .. }) | Record::Join(JoinRecord { title, .. }) =
            &mut record
            && follows_forgotten
        {
            *title = forgotten::TITLE.to_owned();
        }
        Ok(Revision { record, contents })
    }

    fn with_new_names(
        &self,
        source: &Store,
        Revision { record, contents }: Revision,
    ) -> Result<Revision> {
        let mut renamed = BTreeMap::new();
        for file in record.stored_files() {
            let content = self.citing_new_names(source, file, contents.get(&file.path).cloned())?;
            renamed.extend(
                content.map(|content| (self.removals.renamed(&file.path).into_owned(), content)),
            );
        }
        // Any field may hold a path.
        let fields = serde_json::json!(record).to_string();
        let record = serde_json::from_str(&self.removals.renamed(&fields)).unwrap_or(record);
        Ok(Revision { record, contents: renamed })
    }

    /// The content that `file` is to have, if not the one that it has.
    fn citing_new_names(
        &self,
        source: &Store,
        file: &StoredFile,
        edited: Option<String>,
    ) -> Result<Option<String>> {
        if edited.is_some() || !self.removals.renames_any() || names::is_media(&file.path) {
            return Ok(edited.map(|text| self.removals.renamed(&text).into_owned()));
        }
        let Ok(old) = String::from_utf8(source.blob(file.blob)?) else { return Ok(None) };
        match self.removals.renamed(&old) {
            Cow::Owned(text) => Ok(Some(text)),
            Cow::Borrowed(_) => Ok(None),
        }
    }

    fn cut_file(
        &mut self,
        source: &Store,
        file: &StoredFile,
        holder: Option<&Commit>,
    ) -> Result<Option<String>> {
        let Some(gaps) = self.removals.gaps.get(&self.removals.place(&file.path)) else {
            return Ok(None);
        };
        let Ok(old) = String::from_utf8(source.blob(file.blob)?) else { return Ok(None) };
        let ((text, taken), mut cuts) = (cut_lines(&old, 0, gaps), BTreeMap::new());
        for (gap, piece) in taken {
            let new = || CutText { holder: holder.cloned(), ..CutText::default() };
            let cut = cuts.entry((file.path.clone(), gap.tombstone.clone())).or_insert_with(new);
            cut.pieces.push(piece.to_owned());
            cut.values.extend(gap.is_whole.then(|| piece.to_owned()));
        }
        self.changes.cuts.extend(cuts);
        Ok(Some(text))
    }

    /// A notice or volume as it was `cut`, without what it took from forgotten chapters.
    fn listing(
        &self,
        source: &Store,
        file: &StoredFile,
        cut: Option<String>,
        volumes: &[StoredFile],
        has_forgotten_title: bool,
    ) -> Result<String> {
        let old = source.text(file.blob)?;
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

fn cut_lines<'a>(
    text: &'a str,
    first_line: usize,
    gaps: &'a BTreeMap<usize, Vec<Gap>>,
) -> (String, Taken<'a>) {
    let (mut lines, mut all_taken) = (Vec::new(), Taken::new());
    for (number, line) in (first_line..).zip(text.split('\n')) {
        let cut = gaps.get(&number).and_then(|gaps| cuts::apply(line, gaps));
        let (line, taken) = cut.unwrap_or_else(|| (line.to_owned(), Taken::new()));
        lines.push(line);
        all_taken.extend(taken);
    }
    (lines.join("\n"), all_taken)
}
