//! What `forget`, `redact` and a pulled removal all do.

use super::gc::leftovers::remove_leftovers;
use super::verify::refuse_if_damaged;
use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::import::waiting::Waiting;
use crate::removal::value::Redaction;
use crate::removal::{Rewrite, repeats, sweep};
use crate::secrets::REMOVED;
use crate::share::sync_lock;
use crate::store::Lock;
use crate::store::record::TombstoneRecord;
use crate::text::counted;
use crate::vault;

/// The plan that is carried out is made under the lock, so that it misses nothing.
pub fn remove<P>(
    cx: &Context,
    for_real: bool,
    plan: impl FnOnce() -> Result<P>,
    begin: impl FnOnce(&P, &Lock) -> Result<Vec<TombstoneRecord>>,
) -> Result<P> {
    if !for_real {
        return plan();
    }
    exclusively(cx, |lock| {
        let plan = plan()?;
        Rewrite::of(&cx.store, lock, begin(&plan, lock)?)?.commit(&cx.store, lock)?;
        Ok(plan)
    })
}

/// Runs what rewrites history while nothing else does, and clears up after it.
pub fn exclusively<T>(cx: &Context, rewrite: impl FnOnce(&Lock) -> Result<T>) -> Result<T> {
    let (_sync, lock) = (sync_lock(cx)?, cx.lock()?);
    refuse_if_damaged(cx, &lock)?;
    // What a killed pull left could keep the text.
    cx.store.remove_quarantine()?;
    // As chapters, they are within the plan's reach.
    commit_waiting(cx, &lock)?;
    let outcome = rewrite(&lock)?;
    finish(cx, &lock).map(|()| outcome)
}

/// Takes the values that were caught or removed on this machine out of wherever else they stand.
/// Returns whether any did. The caller holds the sync lock.
pub fn remove_repeats(cx: &Context) -> Result<bool> {
    let cx = &cx.reopened();
    let repeats = repeats::find(&cx.past_damage(), &cx.redactor)?;
    if repeats.is_empty() {
        return Ok(false);
    }
    let (lock, mut has_removed) = (cx.lock()?, false);
    refuse_if_damaged(cx, &lock)?;
    // The vault is to keep what was caught. What was removed by hand is kept nowhere.
    let (removed, caught): (Vec<_>, _) = repeats.into_iter().partition(|it| it.kind == REMOVED);
    let kinds = [(removed, false), (caught, true)];
    for (found, automatic) in kinds.into_iter().filter(|(found, _)| !found.is_empty()) {
        let values = found.into_iter().map(|finding| finding.value).collect();
        let store = &cx.store.reopened();
        let plan = match Redaction::plan(store, values, automatic) {
            // The scan before a push still refuses it.
            Err(cause) if cause.kind() == ErrorKind::Usage => {
                cx.observer.warn(&format!("a secret that was caught or removed stays: {cause}"));
                continue;
            }
            plan => plan?,
        };
        let Some(tombstone) = plan.tombstone() else { continue };
        Rewrite::of(store, &lock, vec![tombstone])?.commit(store, &lock)?;
        has_removed = true;
        cx.observer.note(&format!(
            "Took {} out of {} where it was repeated.",
            if automatic { "a secret that was caught" } else { "a value that was redacted" },
            counted(plan.files.len(), "file"),
        ));
    }
    finish(cx, &lock).map(|()| has_removed)
}

/// Clears the removed bytes away, also from what a killed run left.
pub fn finish(cx: &Context, lock: &Lock) -> Result<()> {
    cx.warn_of(&sweep::finish(&cx.store.reopened(), lock)?);
    // Only now, so that they cannot hang from the old history. They are redacted as they go in.
    commit_waiting(&cx.reopened(), lock)?;
    remove_leftovers(&cx.reopened(), lock).map(drop)
}

fn commit_waiting(cx: &Context, lock: &Lock) -> Result<()> {
    vault::load_values(&cx.store, &cx.redactor)?;
    Waiting::all(cx).into_iter().try_for_each(|waiting| waiting.commit(cx, lock).map(drop))
}
