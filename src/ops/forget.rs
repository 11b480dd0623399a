//! Removal on request. Each operation says what it would remove, and removes it only if told to.

use super::select;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::share::exchange::Caretaker;
use crate::share::removal::session::Forgetting;
use crate::share::take_turn;
use crate::store::Lock;

pub fn forget(cx: &Context, session: &str, for_real: bool) -> Result<Forgetting> {
    let session = select::session(cx, Some(session))?;
    if session.line.is_some() {
        return Err(Error::usage("a session is forgotten with all of its lines")
            .with_hint("name it without the @"));
    }
    remove(
        cx,
        for_real,
        || Forgetting::plan(&cx.store, &session.key),
        |plan, lock| plan.carry_out(&cx.store, lock),
    )
}

/// The plan that is carried out is made under the lock, so that it misses nothing.
pub fn remove<P>(
    cx: &Context,
    for_real: bool,
    plan: impl FnOnce() -> Result<P>,
    carry_out: impl FnOnce(&P, &Lock) -> Result<Vec<String>>,
) -> Result<P> {
    if !for_real {
        return plan();
    }
    drop(cx.lock()?);
    // In the order in which an exchange takes them.
    let (_turn, lock) = (take_turn(&cx.store)?, cx.lock()?);
    cx.before_removal(&lock)?;
    // What a killed pull left could keep the text.
    cx.store.remove_quarantine()?;
    let plan = plan()?;
    cx.warn_of(&carry_out(&plan, &lock)?);
    cx.after_removal(&lock)?;
    Ok(plan)
}
