//! One pass over refs, objects and copies: what is wrong, and what a repair would need.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;

use super::{Damage, DamageKind, Verified, contents, lost};
use crate::chapter::names::{self, display_path};
use crate::error::{IoContext, Result};
use crate::removal::sweep;
use crate::share::check;
use crate::store::record::StoredFile;
use crate::store::repair::{History, ObjectScan, RefFiles};
use crate::store::{CopyState, Id, Journal, Refs, Store, refs};

pub struct Check {
    pub verified: Verified,
    pub objects: ObjectScan,
    pub ref_files: RefFiles,
    /// The refs that are not where they were last moved to, and that place.
    pub lost: Refs,
    /// Of the lost refs too.
    pub history: History,
    pub files: BTreeSet<StoredFile>,
    /// The objects that are needed, and that git cannot find.
    pub wanted: BTreeSet<Id>,
    /// The files among the copies that neither a commit nor a crash accounts for.
    pub strays: Vec<(StoredFile, PathBuf)>,
}

impl Check {
    pub fn of(store: &Store) -> Result<Self> {
        // In the reverse of a writer's order, so that each holds all that the one before names.
        let (journal, ref_files) = (Journal::read(store.git_dir())?, RefFiles::of(store)?);
        let objects = ObjectScan::of(store)?;
        let lost = lost::by_journal(&journal, &ref_files.refs, &objects);
        let check = Self::with(store, ref_files, objects, lost)?;
        if check.strays.is_empty() {
            return Ok(check);
        }
        let Self { ref_files, objects, mut lost, strays, .. } = check;
        let refs = ref_files.refs.clone().into_iter().chain(lost.clone()).collect();
        let strays = strays.iter().map(|(file, _)| file).collect();
        // A missing commit's ancestors are out of reach too, but they have lost no ref.
        if check.history.missing.is_empty() {
            lost.extend(lost::by_copies(&strays, &refs, &objects));
        }
        Self::with(store, ref_files, objects, lost)
    }

    fn with(store: &Store, ref_files: RefFiles, objects: ObjectScan, lost: Refs) -> Result<Self> {
        let mut refs = ref_files.refs.clone();
        refs.extend(lost.clone());
        let shared = refs.iter().filter(|(name, _)| name.starts_with(refs::SHARED));
        let history = History::of(&objects, shared.map(|(_, id)| *id));
        let pinned = refs.iter().filter_map(|(name, blob)| {
            Some(StoredFile { path: name.strip_prefix(refs::PINNED)?.to_owned(), blob: *blob })
        });
        let committed = history.commits.iter().flat_map(|commit| commit.record.stored_files());
        let files: BTreeSet<_> = committed.cloned().chain(pinned).collect();
        let verified =
            Verified { commits: history.commits.len(), files: files.len(), ..Verified::default() };
        let (wanted, strays) = Default::default();
        let mut check = Self { verified, objects, ref_files, lost, history, files, wanted, strays };
        check.check_refs(&refs);
        check.check_objects(store)?;
        check.verified.damage.extend(contents::check(&check.objects, &check.history));
        check.check_copies(store)?;
        check.verified.damage.sort();
        check.verified.damage.dedup();
        Ok(check)
    }

    fn check_refs(&mut self, refs: &Refs) {
        let unreadable = self.ref_files.unreadable.iter();
        let mut faults: Vec<_> = unreadable.map(|name| format!("{name} is unreadable")).collect();
        let commits: HashMap<_, _> =
            self.history.commits.iter().map(|commit| (commit.id, &commit.record)).collect();
        for (name, id) in refs.iter().filter(|(name, _)| name.starts_with("refs/chapters")) {
            let record = commits.get(id);
            let session = record.and_then(|record| record.session());
            let named = session.map_or_else(|| name.clone(), |key| format!("{name} ({key})"));
            if self.lost.contains_key(name) {
                faults.push(match self.ref_files.refs.get(name) {
                    None => format!("{named} is lost; it was at {id}"),
                    Some(now) => format!("{named} is at {now}, but was last moved to {id}"),
                });
            } else if self.history.missing.contains(id) {
                faults.push(format!("{name} points at commit {id}, which is missing"));
            } else if let Some(Err(cause)) = record.map(|record| check::reference(name, record)) {
                faults.push(format!("{named}: {cause}"));
            }
        }
        faults.into_iter().for_each(|fault| self.verified.add(DamageKind::Ref, fault));
    }

    fn check_objects(&mut self, store: &Store) -> Result<()> {
        let Self { verified, objects, history, files, wanted, .. } = self;
        for (path, fault) in objects.faults() {
            verified.add(DamageKind::Corrupt, format!("{} {fault}", path.display()));
        }
        let mut need = |id: Id, what: &dyn Fn() -> String| {
            let (kind, message) = match objects.hidden_in(id) {
                Some(pack) => (DamageKind::Corrupt, format!("{} has no index", pack.display())),
                None if objects.holds(id) => return,
                None => (DamageKind::Missing, format!("{} is missing or corrupt", what())),
            };
            wanted.insert(id);
            verified.add(kind, message);
        };
        let commits = history.commits.iter().map(|commit| &commit.id);
        commits.chain(&history.missing).for_each(|id| need(*id, &|| format!("commit {id}")));
        for StoredFile { path, blob } in files.iter() {
            need(*blob, &|| format!("blob {blob} of {}", display_path(path)));
        }
        let untrue = history.rebuild_trees(store, |commit, id, _| {
            need(id, &|| format!("tree {id} of commit {}", commit.id));
            Ok(())
        })?;
        let untrue = untrue.iter().map(|id| format!("the tree of commit {id} belies its record"));
        for fault in untrue.chain(history.malformed.iter().map(ToString::to_string)) {
            verified.add(DamageKind::Malformed, fault);
        }
        Ok(())
    }

    fn check_copies(&mut self, store: &Store) -> Result<()> {
        let Self { verified, files, history, strays, .. } = self;
        for file in files.iter() {
            if let Err(cause) = store.copy_path(&file.path) {
                verified.add(DamageKind::Malformed, cause.to_string());
                continue;
            }
            match store.copy_state(file)? {
                CopyState::Intact => {}
                CopyState::Modified => verified.modified.push(display_path(&file.path)),
                CopyState::Missing => verified.missing.push(display_path(&file.path)),
            }
        }
        let held: BTreeSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let copies = store.copies_in(&store.project().folder)?;
        // Read last, so that it knows of every copy that was listed.
        let journal = Journal::read(store.git_dir())?;
        for (path, file) in copies.iter().filter(|(path, _)| !held.contains(path.as_str())) {
            let content = match fs::read(file) {
                Err(_) if !file.exists() => continue,
                read => read.or_cannot("read", file)?,
            };
            let is_ours = names::is_true_to(path, &content);
            let is_left = journal.has_copy(path, &content) || is_ours && sweep::is_pending(store);
            // It may belong to a commit that is missing.
            if is_left && history.missing.is_empty() {
                verified.leftovers.push(display_path(path));
                continue;
            }
            let stray = StoredFile { path: path.clone(), blob: Id::of_blob(&content) };
            strays.push((stray, file.clone()));
            if is_ours {
                let fault = format!("{} is a copy that no commit holds", display_path(path));
                verified.add(DamageKind::Uncommitted, fault);
            }
        }
        Ok(())
    }
}

impl Verified {
    fn add(&mut self, kind: DamageKind, message: String) {
        self.damage.push(Damage { kind, message });
    }
}
