//! Exchanges the archive with the linked remote: `push`, `pull` and `sync`.

use super::exchange::{self, Request};
use super::preview::{Preview, preview};
use super::select::{self, no_chapters};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::import::{self, Options, progress};
use crate::logs::{Log, find};
use crate::removal::private::Private;
use crate::share::report::Exchange;
use crate::share::{Link, selection};
use crate::text::{counted, one_line};

/// Which way to exchange, and what.
#[derive(Debug, Default)]
pub struct Sharing {
    pub pull: bool,
    pub push: bool,
    /// The sessions to push. With none named, all go.
    pub sessions: Vec<String>,
    /// First archive what the logs hold, so that the other machine gets the newest work.
    pub archive_first: bool,
    /// Whether git may ask for a password.
    pub interactive: bool,
}

/// What was exchanged, which a failure does not undo, and how it ended.
pub fn share(cx: &Context, sharing: &Sharing) -> (Exchange, Result<()>) {
    let mut report = Exchange::default();
    let outcome = prepare(cx, sharing)
        .and_then(|(link, request)| exchange::exchange(cx, &link, &request, &mut report));
    (report, outcome)
}

/// What a push would send. Only the archiving is really done.
pub fn dry_run(cx: &Context, sharing: &Sharing) -> Result<Preview> {
    let (link, request) = prepare(cx, sharing)?;
    preview(cx, &link, &request)
}

fn prepare(cx: &Context, sharing: &Sharing) -> Result<(Link, Request)> {
    let link = Link::required(&cx.store)?;
    let named = sharing.sessions.iter().map(|name| select::session(cx, Some(name)));
    let named = named.collect::<Result<Vec<_>>>()?;
    if sharing.archive_first {
        let logs = named.iter().filter_map(|session| session.log.clone()).collect();
        archive_newest(cx, if named.is_empty() { logs_with_news(cx)? } else { logs })?;
    }
    let keys: Vec<_> = named.into_iter().map(|session| session.key).collect();
    for key in &keys {
        if cx.store.branches_of(key)?.is_empty() && !cx.store.is_forgotten(key)? {
            return Err(no_chapters(key));
        }
        if Private::of(&cx.store)?.covers(&cx.store, key)? {
            let name = one_line(&key.name());
            return Err(Error::usage(format!("{key} is private"))
                .with_hint(format!("`git chapters private {name} --off` lets it be shared")));
        }
    }
    let groups = || selection::groups_of(&cx.past_damage(), &keys);
    let only = (!keys.is_empty()).then(groups).transpose()?;
    let Sharing { pull, push, interactive, .. } = *sharing;
    Ok((link, Request { pull, push, only, interactive }))
}

fn logs_with_news(cx: &Context) -> Result<Vec<Log>> {
    let mut found = find::in_project(&cx.store)?;
    cx.warn_of(&found.warnings());
    found.logs.retain(|log| !progress::is_up_to_date(&cx.store, log));
    Ok(found.logs)
}

/// A log that cannot be read is named, and keeps nothing else from being shared.
fn archive_newest(cx: &Context, logs: Vec<Log>) -> Result<()> {
    let archived = import::archive_logs(cx, logs, &Options::default())?;
    archived.failures.iter().for_each(|failure| cx.observer.warn(&failure.to_string()));
    for session in &archived.sessions {
        if !session.chapters.is_empty() {
            let chapters = counted(session.chapters.len(), "chapter");
            cx.observer.note(&format!("Archived {chapters} of {}.", session.key));
        }
        if let Some(left) = &session.left {
            cx.observer.note(&format!("{}: left {left}, a turn that is still open", session.key));
        }
    }
    Ok(())
}
