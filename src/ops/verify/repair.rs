//! Mends the store from wherever the bytes still are: itself, the copies, the remote, the logs.
//!
//! An object is taken only if it hashes to an id that is wanted, so no source has to be trusted.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use super::survey::Check;
use super::{Damage, DamageKind, Verified, from_logs, verify};
use crate::chapter::names::FOLDER;
use crate::context::Context;
use crate::error::Result;
use crate::import::orphans;
use crate::ops::restore::{Restored, restore};
use crate::share::{self, check};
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
        mend_from_everywhere(cx, interactive)?;
    }
    let mut left = verify(cx)?;
    mended.retain(|damage| !left.damage.contains(damage));
    let is_whole = !left.damage.iter().any(|damage| damage.kind.is_in_the_store());
    let mut restored = Vec::new();
    if is_whole {
        durable::remove(&cx.store.damaged_folder())?;
        let cx = cx.reopened();
        if !mended.is_empty() {
            // Sessions that could not be read were left out of the search for relatives.
            orphans::find_new_relatives(&cx, &cx.lock()?)?;
        }
        restored = restore(&cx, &[])?;
        (left.modified, left.missing) = Default::default();
    }
    let kept = Some(cx.store.damaged_folder()).filter(|folder| folder.exists());
    Ok(Repaired { mended, restored, kept, left })
}

fn mend_from_everywhere(cx: &Context, interactive: bool) -> Result<()> {
    let mut survey = mend(&cx.store, &cx.lock()?, None)?;
    if !survey.wanted.is_empty() {
        let mend = |remote: &Store| mend(&cx.store, &cx.lock()?, Some(remote));
        match share::with_remote_copy(cx, interactive, mend) {
            Ok(after) => survey = after.unwrap_or(survey),
            Err(cause) => cx.observer.warn(&format!("the remote was no help: {cause}")),
        }
    }
    let is_uncommitted = |damage: &Damage| damage.kind == DamageKind::Uncommitted;
    if !survey.wanted.is_empty() || survey.verified.damage.iter().any(is_uncommitted) {
        from_logs::mend_from_logs(cx, survey)?;
    }
    // The search index may have passed over what it could not read.
    cx.store.advance_generation()
}

/// One object can show which others are wanted, so this goes on until nothing more is found.
pub fn mend(store: &Store, lock: &Lock, source: Option<&Store>) -> Result<Check> {
    loop {
        let survey = Check::of(store)?;
        let mut mending = store.mending(&survey.inventory, survey.wanted.clone());
        for file in survey.files.iter().filter(|file| survey.wanted.contains(&file.blob)) {
            let Ok(_) = store.copy_path(&file.path) else { continue };
            for top in store.project().worktrees() {
                if let Ok(content) = fs::read(top.join(FOLDER).join(&file.path)) {
                    mending.take_blob(&content)?;
                }
            }
        }
        mending.rebuild_trees(&survey.history)?;
        source.map_or(Ok(()), |source| mending.take_from(source))?;
        if !mending.finish(lock)? && !mend_refs(store, lock, &survey)? {
            return Ok(survey);
        }
    }
}

/// Returns whether anything changed.
fn mend_refs(store: &Store, lock: &Lock, survey: &Check) -> Result<bool> {
    let found = &survey.ref_files;
    let mut refs = found.refs.clone();
    let lost = survey.lost.iter().filter(|(_, id)| survey.inventory.holds(**id));
    let regained: HashSet<_> = lost.clone().map(|(_, id)| *id).collect();
    // A ref whose name was garbled is found again under its own.
    refs.retain(|name, id| {
        let commit = regained.contains(id).then(|| survey.inventory.commit(*id)?.ok());
        commit.flatten().is_none_or(|commit| check::reference(name, &commit.record).is_ok())
    });
    refs.extend(lost.map(|(name, id)| (name.clone(), *id)));
    let changes = refs != found.refs || !found.unreadable.is_empty();
    if changes {
        store.rewrite_refs(lock, found, &refs)?;
    }
    Ok(changes)
}
