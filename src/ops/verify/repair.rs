//! Repairs the store from wherever the bytes still are: itself, the copies, the remote, the logs.
//!
//! An object is taken only if it hashes to an id that is wanted, so no source has to be trusted.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use super::check::Check;
use super::{Damage, DamageKind, Verified, from_logs, verify};
use crate::context::Context;
use crate::error::Result;
use crate::import::orphans;
use crate::ops::restore::{Restored, restore};
use crate::share::{self, check};
use crate::store::repair::{Recovery, damaged_folder};
use crate::store::{Lock, Store, durable};

#[derive(Debug, Default, Serialize)]
pub struct Repaired {
    pub mended: Vec<Damage>,
    pub restored: Vec<Restored>,
    /// Where the damaged files are kept, if something in them could not be mended.
    pub kept: Option<PathBuf>,
    /// The archive as it is now.
    #[serde(flatten)]
    pub left: Verified,
}

/// Only if `interactive` may git ask for a password.
pub fn repair(cx: &Context, interactive: bool) -> Result<Repaired> {
    let mut mended = verify(cx)?.damage;
    if !mended.is_empty() {
        recover_from_everywhere(cx, interactive)?;
    }
    let mut left = verify(cx)?;
    mended.retain(|damage| !left.damage.contains(damage));
    let is_whole = !left.damage.iter().any(|damage| damage.kind.is_in_the_store());
    let mut restored = Vec::new();
    if is_whole {
        durable::remove(&damaged_folder(&cx.store))?;
        let cx = cx.reopened();
        if !mended.is_empty() {
            // Sessions that could not be read were left out of the search for relatives.
            orphans::find_new_relatives(&cx, &cx.lock()?)?;
        }
        restored = restore(&cx, &[])?;
        (left.modified, left.missing) = Default::default();
    }
    let kept = Some(damaged_folder(&cx.store)).filter(|folder| folder.exists());
    Ok(Repaired { mended, restored, kept, left })
}

fn recover_from_everywhere(cx: &Context, interactive: bool) -> Result<()> {
    let mut check = recover(&cx.store, &cx.lock()?, None)?;
    if !check.wanted.is_empty() {
        let mend = |remote: &Store| recover(&cx.store, &cx.lock()?, Some(remote));
        match share::with_remote_copy(cx, interactive, mend) {
            Ok(after) => check = after.unwrap_or(check),
            Err(cause) => cx.observer.warn(&format!("the remote was no help: {cause}")),
        }
    }
    let is_uncommitted = |damage: &Damage| damage.kind == DamageKind::Uncommitted;
    if !check.wanted.is_empty() || check.verified.damage.iter().any(is_uncommitted) {
        from_logs::recover_from_logs(cx, check)?;
    }
    // The search index may have passed over what it could not read.
    cx.store.advance_generation()
}

/// One object can show which others are wanted, so this goes on until nothing more is found.
pub fn recover(store: &Store, lock: &Lock, source: Option<&Store>) -> Result<Check> {
    loop {
        let check = Check::of(store)?;
        let mut recovery = Recovery::new(store, &check.objects, check.wanted.clone());
        for file in check.files.iter().filter(|file| check.wanted.contains(&file.blob)) {
            let Ok(_) = store.copy_path(&file.path) else { continue };
            for folder in store.project().folders() {
                if let Ok(content) = fs::read(folder.join(&file.path)) {
                    recovery.take_blob(&content)?;
                }
            }
        }
        recovery.rebuild_trees(&check.history)?;
        source.map_or(Ok(()), |source| recovery.take_from(source))?;
        if !recovery.finish(lock)? && !recover_refs(store, lock, &check)? {
            return Ok(check);
        }
    }
}

/// Returns whether anything changed.
fn recover_refs(store: &Store, lock: &Lock, check: &Check) -> Result<bool> {
    let found = &check.ref_files;
    let mut refs = found.refs.clone();
    let lost = check.lost.iter().filter(|(_, id)| check.objects.holds(**id));
    let regained: HashSet<_> = lost.clone().map(|(_, id)| *id).collect();
    // A ref whose name was garbled is found again under its own.
    refs.retain(|name, id| {
        let commit = regained.contains(id).then(|| check.objects.commit(*id)?.ok());
        commit.flatten().is_none_or(|commit| check::reference(name, &commit.record).is_ok())
    });
    refs.extend(lost.map(|(name, id)| (name.clone(), *id)));
    let changes = refs != found.refs || !found.unreadable.is_empty();
    if changes {
        found.replace(store, lock, &refs)?;
    }
    Ok(changes)
}
