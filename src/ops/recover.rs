//! Gets back what someone else removed from one of this user's own sessions.

use serde::Serialize;

use super::{removal, select};
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::family::{all_commits, with_subagents};
use crate::removal::private::Private;
use crate::removal::recovery::Recoverable;

#[derive(Debug, Serialize)]
pub struct Recovered {
    pub session: String,
    /// Whether it had been forgotten, and is now private. If not, only values came back.
    pub private: bool,
    pub files: Vec<String>,
}

pub fn recover(cx: &Context, session: &str) -> Result<Recovered> {
    let key = select::session(cx, Some(session))?.key;
    removal::exclusively(cx, |lock| {
        let sessions = with_subagents(&all_commits(&cx.store)?, &key);
        let is_meant = |kept: &Recoverable| sessions.contains(&kept.session);
        let kept = Vec::from_iter(Recoverable::all(&cx.store)?.into_iter().filter(is_meant));
        if kept.is_empty() {
            return Err(Error::not_found(format!(
                "nothing that was removed from {key} is kept here"
            ))
            .with_hint("only what someone else removed from your own sessions is, for 30 days"));
        }
        let whole =
            Vec::from_iter(kept.iter().filter(|it| it.is_whole()).map(|it| it.session.clone()));
        Private::edit(&cx.store, lock, |private| private.sessions.extend(whole.iter().cloned()))?;
        let files = Recoverable::restore(&kept, &cx.store, lock, &whole)?;
        Recoverable::delete(&cx.store, is_meant)?;
        let files = files.iter().map(|path| display_path(path)).collect();
        Ok(Recovered { session: key.name(), private: !whole.is_empty(), files })
    })
}
