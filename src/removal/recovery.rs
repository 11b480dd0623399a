//! What someone else removed from this user's own sessions. It is kept for a while, outside the
//! archive, and can be put back on this machine alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind as IoKind;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::sweep;
use super::tombstones::Removals;
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::{Error, IoContext, Result};
use crate::store::record::{ChapterRecord, Record, StoredFile};
use crate::store::refs::Update;
use crate::store::{Commit, Id, Lock, Reviser, Revision, Store, durable};
use crate::vault::{self, VaultEntry};

const FOLDER: &str = "removed";
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(30 * 24);

/// What one tombstone took from one session. Its files lie beside it, named by their blobs.
#[derive(Debug, Serialize, Deserialize)]
pub struct Recoverable {
    pub session: SessionKey,
    pub by: String,
    pub until: Timestamp,
    tombstone: String,
    pub(super) chapters: Vec<ChapterRecord>,
    pub(super) notices: Vec<StoredFile>,
    /// By path: the secrets of those chapters, and what was cut from any other file.
    pub(super) vault: BTreeMap<String, Vec<VaultEntry>>,
}

impl Recoverable {
    pub(super) fn new(session: SessionKey, tombstone: &str, by: &str) -> Self {
        let (chapters, notices, vault) = Default::default();
        let (by, tombstone, until) =
            (by.to_owned(), tombstone.to_owned(), Timestamp::now() + KEPT_FOR);
        Self { session, by, until, tombstone, chapters, notices, vault }
    }

    /// Those that have not expired.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        let now = Timestamp::now();
        Ok(Self::on_disk(store)?.into_iter().filter(|kept| kept.until > now).collect())
    }

    fn on_disk(store: &Store) -> Result<Vec<Self>> {
        let (folder, mut all) = (store.local_path(FOLDER), Vec::<Self>::new());
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == IoKind::NotFound => return Ok(all),
            entries => entries.or_cannot("read", &folder)?,
        };
        for entry in entries {
            let name = entry.or_cannot("read", &folder)?.file_name();
            all.extend(store.read_local(&format!("{FOLDER}/{}/removal.json", name.display()))?);
        }
        all.sort_by_key(|kept| kept.until);
        Ok(all)
    }

    /// Deletes those that have expired, or that `is_unwanted`.
    pub fn delete(store: &Store, is_unwanted: impl Fn(&Self) -> bool) -> Result<()> {
        let (now, all) = (Timestamp::now(), Self::on_disk(store)?);
        let mut gone = all.iter().filter(|kept| kept.until <= now || is_unwanted(kept));
        gone.try_for_each(|kept| durable::remove(&store.local_path(&kept.folder())))
    }

    /// Whether the session was forgotten, rather than a value taken out of it.
    pub fn is_whole(&self) -> bool {
        !(self.chapters.is_empty() && self.notices.is_empty())
    }

    pub fn holds(&self, store: &Store, value: &str) -> Result<bool> {
        for file in self.files() {
            if memchr::memmem::find(&self.read(store, file)?, value.as_bytes()).is_some() {
                return Ok(true);
            }
        }
        let mut secrets = self.vault.values().flatten().flat_map(|saved| &saved.secrets);
        Ok(secrets.any(|secret| secret.value.contains(value)))
    }

    fn folder(&self) -> String {
        format!("{FOLDER}/{}-{}", self.session.digest(), &names::sha256(&self.tombstone)[..8])
    }

    fn files(&self) -> impl Iterator<Item = &StoredFile> {
        self.chapters.iter().flat_map(ChapterRecord::stored_files).chain(&self.notices)
    }

    fn read(&self, store: &Store, file: &StoredFile) -> Result<Vec<u8>> {
        let path = store.local_path(&format!("{}/{}", self.folder(), file.blob));
        let content = fs::read(&path).or_cannot("read", &path)?;
        if Id::of_blob(&content) == file.blob {
            return Ok(content);
        }
        Err(Error::input(format!("{} is not what was kept of {}", path.display(), file.path)))
    }

    pub(super) fn save(&self, store: &Store) -> Result<()> {
        for file in self.files() {
            let path = store.local_path(&format!("{}/{}", self.folder(), file.blob));
            durable::replace_private(&path, store.blob(file.blob)?)?;
        }
        store.write_local(&format!("{}/removal.json", self.folder()), self)
    }

    /// Puts chapters back in the place of their placeholders, on the branches of `sessions`, and
    /// values back in the vault. Returns the paths that now hold them. A [`sweep`] must follow.
    pub fn restore(
        all: &[Self],
        store: &Store,
        lock: &Lock,
        sessions: &[SessionKey],
    ) -> Result<Vec<String>> {
        let (removals, transaction) = (Removals::of(store)?, store.begin(lock));
        let (pins, mut restorer) = (store.begin(lock), Restorer::default());
        let mut paths = BTreeMap::new();
        for kept in all {
            for chapter in &kept.chapters {
                let mut record = Record::Chapter(Box::new(chapter.clone()));
                let placeholder = removals.renamed(&chapter.file.path).into_owned();
                for file in record.stored_files_mut() {
                    let content = kept.read(store, file)?;
                    let path = kept.new_path(chapter, file, &content);
                    transaction.add_blob(&content)?;
                    store.write_copy(&path, &content)?;
                    paths.insert(std::mem::replace(&mut file.path, path.clone()), path);
                }
                restorer.records.insert(placeholder, record);
            }
            for notice in &kept.notices {
                let path = recovered_notice(&notice.path);
                store.pin(&pins, &path, &kept.read(store, notice)?)?;
                paths.insert(notice.path.clone(), path);
            }
        }
        for record in restorer.records.values_mut() {
            let Record::Chapter(chapter) = record else { continue };
            for request in chapter.unfinished.iter_mut().flat_map(|turn| &mut turn.requests) {
                request.path = paths.get(&request.path).unwrap_or(&request.path).clone();
            }
        }
        for (path, saved) in all.iter().flat_map(|kept| &kept.vault) {
            let path =
                paths.entry(path.clone()).or_insert_with(|| removals.renamed(path).into_owned());
            vault::add(store, path, saved)?;
        }
        transaction.write_objects()?;
        pins.finish(store)?;

        let (store, mut branches) = (&store.reopened(), Vec::new());
        for session in sessions {
            branches.extend(store.branches_of(session)?);
        }
        let tips = Vec::from_iter(branches.iter().map(|branch| branch.tip.id));
        let outcomes = store.replay(lock, store, &tips, &mut restorer)?;
        let mut updates = Vec::new();
        for branch in branches {
            let (from, to) = (Some(branch.tip.id), Some(outcomes[&branch.tip.id].clone()?));
            updates.extend((from != to).then_some(Update { name: branch.name, from, to }));
        }
        if !updates.is_empty() {
            sweep::schedule(store, restorer.replaced)?;
            store.move_refs(lock, &updates)?;
        }
        Ok(paths.into_values().collect())
    }

    /// A tombstone names a file by its path, so one that comes back needs another.
    fn new_path(&self, chapter: &ChapterRecord, file: &StoredFile, content: &[u8]) -> String {
        let title = format!("recovered {}", &names::sha256(&self.tombstone)[..4]);
        let (root, content) = (file.root(), String::from_utf8_lossy(content));
        if *file == chapter.file {
            names::chapter(root, chapter.depth.chapters, &title, &content)
        } else if chapter.proposals().any(|(.., document)| document == file) {
            names::plan(root, chapter.depth.plans, &title, &content)
        } else {
            file.path.clone()
        }
    }
}

/// Where the notice at `path` is pinned when it comes back.
pub(super) fn recovered_notice(path: &str) -> String {
    path.replace("/notices/", "/notices/recovered-")
}

#[derive(Default)]
struct Restorer {
    /// By the path of the placeholder.
    records: BTreeMap<String, Record>,
    replaced: BTreeSet<StoredFile>,
}

impl Reviser for Restorer {
    fn changes_history(&self) -> bool {
        true
    }

    fn revise(
        &mut self,
        _: &Store,
        commit: &Commit,
        _: &[Commit],
        _: bool,
    ) -> Result<Option<Revision>> {
        let placeholder = commit.record.chapter().filter(|chapter| chapter.forgotten);
        let Some(record) = placeholder.and_then(|chapter| self.records.get(&chapter.file.path))
        else {
            return Ok(None);
        };
        self.replaced.extend(commit.record.stored_files().into_iter().cloned());
        Ok(Some(Revision { record: record.clone(), contents: BTreeMap::new() }))
    }
}
