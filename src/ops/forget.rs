//! Removes a session.

use super::{removal, select, waiting};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::session::Forgetting;

pub fn forget(cx: &Context, session: &str, for_real: bool) -> Result<Forgetting> {
    let session = select::session(cx, Some(session))?;
    if session.branch.is_some() {
        return Err(Error::usage("a session is forgotten with all of its branches")
            .with_hint("name it without the @"));
    }
    if !for_real {
        waiting::warn_of(cx, |source| source.session.as_ref() == Some(&session.key));
    }
    let plan = || Forgetting::plan(&cx.store, &session.key);
    removal::remove(cx, for_real, plan, |plan, lock| plan.begin(&cx.store, lock))
}
