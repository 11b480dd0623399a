//! What `forget`, `redact` and a pulled removal all do.

use super::gc::leftovers::remove_leftovers;
use super::verify::verify_under;
use crate::context::Context;
use crate::error::Result;
use crate::import::waiting::Waiting;
use crate::removal::{Rewrite, sweep};
use crate::share::sync_lock;
use crate::store::Lock;
use crate::store::record::TombstoneRecord;

/// The plan that is carried out is made under the lock, so that it misses nothing.
pub fn remove<P>(
    cx: &Context,
    for_real: bool,
    plan: impl FnOnce() -> Result<P>,
    tombstones: impl FnOnce(&P) -> Result<Vec<TombstoneRecord>>,
) -> Result<P> {
    if !for_real {
        return plan();
    }
    drop(cx.lock()?);
    let (_sync, lock) = (sync_lock(&cx.store, &*cx.observer)?, cx.lock()?);
    refuse_if_damaged(cx, &lock)?;
    // What a killed pull left could keep the text.
    cx.store.remove_quarantine()?;
    // As chapters, they are within the plan's reach.
    for waiting in Waiting::all(cx) {
        waiting.commit(cx, &lock)?;
    }
    let plan = plan()?;
    Rewrite::of(&cx.store, &lock, tombstones(&plan)?)?.commit(&cx.store, &lock)?;
    finish(cx, &lock)?;
    Ok(plan)
}

/// A removal drops every object that no ref reaches, and a repair may need those.
pub fn refuse_if_damaged(cx: &Context, lock: &Lock) -> Result<()> {
    verify_under(&cx.store, lock)?.allow_removal()
}

/// Clears the removed bytes away, also from what a killed run left.
pub fn finish(cx: &Context, lock: &Lock) -> Result<()> {
    cx.warn_of(&sweep::finish(&cx.store.reopened(), lock)?);
    remove_leftovers(&cx.reopened(), lock).map(drop)
}
