//! Clears removed bytes from everywhere that they still lie once no ref leads to them.
//!
//! The list of what to clear is on disk before the refs move, and goes last. Each step looks at
//! what the store holds now, so a sweep can be repeated, and does no harm if the refs never moved.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;

use super::tombstones::Removals;
use crate::chapter::names::FOLDER;
use crate::error::Result;
use crate::secrets::Redactor;
use crate::store::durable::{self, remove};
use crate::store::record::StoredFile;
use crate::store::repack::Repack;
use crate::store::repair::damaged_folder;
use crate::store::{Id, Lock, Store, packs};
use crate::text::counted;
use crate::vault::{self, injected};

const PENDING: &str = "sweep.json";

pub fn is_pending(store: &Store) -> bool {
    store.local_path(PENDING).exists()
}

pub fn schedule(store: &Store, mut replaced: BTreeSet<StoredFile>) -> Result<()> {
    replaced.extend(store.read_local::<Vec<StoredFile>>(PENDING)?.into_iter().flatten());
    store.write_local(PENDING, &replaced)
}

/// Does the sweep that is scheduled, if one is. Returns what the user should know.
pub fn finish(store: &Store, lock: &Lock) -> Result<Vec<String>> {
    let Some(mut replaced) = store.read_local::<Vec<StoredFile>>(PENDING)? else {
        return Ok(Vec::new());
    };
    let live: HashMap<String, Id> =
        store.stored_files()?.into_iter().map(|file| (file.path, file.blob)).collect();
    replaced.retain(|file| live.get(&file.path) != Some(&file.blob));
    let removals = Removals::of(store)?;
    let folders = store.project().folders();
    for StoredFile { path, .. } in &replaced {
        store.copy_path(path)?;
        let renamed = Some(removals.renamed(path)).filter(|renamed| renamed != path);
        for path in renamed.as_deref().into_iter().chain([path.as_str()]) {
            let content = live.get(path).map(|blob| store.blob(*blob)).transpose()?;
            for folder in folders.iter().filter(|folder| folder.is_dir()) {
                renew_copy(&folder.join(path), content.as_deref())?;
            }
        }
        if !live.contains_key(path) || removals.replaces(path) {
            vault::write(store, path, &[])?;
        }
    }
    let redactor = Redactor::default();
    vault::load_values(store, &redactor)?;
    injected::edit_each(store, |text| injected::take_out_removed(&redactor, text))?;
    injected::prune(store, replaced.iter().filter(|file| removals.replaces(&file.path)))?;
    remove(&store.cache_path(""))?;
    drop_unreachable_objects(store, lock)?;

    let (holds, live) = (store.contains_fn()?, HashSet::<Id>::from_iter(live.into_values()));
    let held =
        replaced.iter().filter(|file| !live.contains(&file.blob) && holds(file.blob)).count();
    let warning = (held > 0).then(|| {
        format!(
            "{} could not be dropped: a branch, tag, stash or .keep file that was made by hand in {} \
             still holds the old text; delete it and run `git chapters gc`",
            counted(held, "file"),
            store.git_dir().display()
        )
    });
    remove(&store.local_path(PENDING))?;
    Ok(warning.into_iter().collect())
}

/// Replaces or deletes a copy, edited or not, and deletes the edits of it that were set aside.
fn renew_copy(path: &Path, content: Option<&[u8]>) -> Result<()> {
    let (Some(folder), Some(stem)) = (path.parent(), path.file_stem()) else { return Ok(()) };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_edit = entry.file_name().as_encoded_bytes().starts_with(stem.as_encoded_bytes());
        if is_edit && (entry.path() != path || content.is_none()) {
            remove(&entry.path())?;
        }
    }
    match content {
        Some(content) => durable::replace_private(path, content),
        None => {
            let family = folder.ancestors().take_while(|folder| !folder.ends_with(FOLDER));
            family.take_while(|folder| fs::remove_dir(folder).is_ok()).for_each(drop);
            Ok(())
        }
    }
}

fn drop_unreachable_objects(store: &Store, lock: &Lock) -> Result<()> {
    // What git keeps for a person who ran it by hand in the store would keep old objects too.
    for leftover in ["index", "logs"] {
        remove(&store.git_dir().join(leftover))?;
    }
    remove(&damaged_folder(store))?;
    let repack = Repack::of_reachable(store, lock)?;
    repack
        .make(store, &[])
        .map_err(|cause| cause.about("the removed text is still in the store's packs"))?;
    repack.swap_in(store, lock)?;
    packs::remove_temporary_files(store, lock).map(drop)
}
