//! Keeps a session on this machine, or lets it be shared again.

use serde::Serialize;

use super::select;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::private::Private;
use crate::share::{link, sync_lock};
use crate::store::refs;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Marked {
    pub session: String,
    pub private: bool,
    /// Whether the remote held some of it when it was last reached.
    pub already_pushed: bool,
}

pub fn private(cx: &Context, session: &str, private: bool) -> Result<Marked> {
    let (store, key) = (&cx.store, select::session(cx, Some(session))?.key);
    // Once this returns, no push that began earlier is still under way.
    let (_sync, lock) = (sync_lock(cx)?, cx.lock()?);
    Private::edit(store, &lock, |all| {
        all.sessions.retain(|other| *other != key);
        all.sessions.extend(private.then(|| key.clone()));
    })?;
    if !private && Private::of(store)?.covers(store, &key)? {
        return Err(Error::usage(format!("{key} is a subagent of a private session"))
            .with_hint("name the session that started it"));
    }
    let group = refs::session(&key);
    let already_pushed = link::last_seen(store).keys().any(|name| name.starts_with(&group));
    Ok(Marked { session: key.name(), private, already_pushed })
}
