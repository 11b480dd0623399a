//! Keeps a notice waiting for the next `/clear` in its parent.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{HandOff, HandedOff};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::ops::install::is_installed;
use crate::ops::select::{self, Session};
use crate::store::Store;

/// Older notices stop waiting.
const MOST_WAITING: usize = 8;

/// A notice that waits for a `/clear`.
#[derive(Debug, Clone, Copy)]
pub enum Clear {
    Ready,
    /// `install` was never run, though the user may have set the hooks up by hand.
    NeedsHooks,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Clears {
    pub last_heard: Option<String>,
    pub waiting: Vec<Waiting>,
}

#[derive(Serialize, Deserialize)]
pub struct Waiting {
    pub parent: SessionKey,
    /// How many of the parent's entries had been archived.
    pub entries: usize,
    pub notice: String,
    /// Where the notice's paths open from.
    pub directory: PathBuf,
    pub worktree: PathBuf,
}

/// By notice: how to build it again, for a host's cap or for another directory. Titles and notes
/// are in here, so it lies in the cache, which every removal empties.
type Requests = HashMap<String, HandOff>;

pub fn await_clear(
    cx: &Context,
    parent: &Session,
    request: &HandOff,
    handed: &HandedOff,
) -> Result<Option<Clear>> {
    let can_clear =
        |host: &&dyn Host| host.integration().is_some_and(|host| host.conventions().clears);
    let log = parent.log.as_ref().filter(|log| !request.fork && !log.header.subagent);
    let Some((host, notice)) = log.map(|log| log.host).filter(can_clear).zip(handed.id.clone())
    else {
        return Ok(None);
    };
    let redacted = |text: &Option<String>| text.as_deref().map(|text| cx.redacted(text));
    let mut clears = clears(cx, host);
    clears.waiting.retain(|waiting| waiting.parent != parent.key);
    clears.waiting.truncate(MOST_WAITING - 1);
    let mut requests = requests(&cx.store, host);
    requests.retain(|id, _| clears.waiting.iter().any(|waiting| waiting.notice == *id));
    let (title, note) = (redacted(&request.title), redacted(&request.note));
    requests.insert(notice.clone(), HandOff { title, note, ..request.clone() });
    cx.store.write_cache(&file_of(host), &requests);
    clears.waiting.insert(
        0,
        Waiting {
            parent: parent.key.clone(),
            entries: select::tip_of(cx, parent)?.record.chapter().map_or(0, |chapter| chapter.to),
            notice,
            directory: cx.environment.directory().to_owned(),
            worktree: cx.store.project().worktree.clone(),
        },
    );
    clears.last_heard = Some(parent.key.id.clone());
    cx.store.write_local(&file_of(host), &clears)?;
    Ok(Some(if is_installed(&cx.store, host) { Clear::Ready } else { Clear::NeedsHooks }))
}

/// Every hook reads this first, so damage here must not keep it from archiving.
pub fn clears(cx: &Context, host: &dyn Host) -> Clears {
    let warn = |error: &Error| cx.observer.warn(&error.in_full());
    cx.store.read_local(&file_of(host)).inspect_err(warn).ok().flatten().unwrap_or_default()
}

pub fn requests(store: &Store, host: &dyn Host) -> Requests {
    store.read_cache(&file_of(host)).unwrap_or_default()
}

pub fn file_of(host: &dyn Host) -> String {
    format!("clears/{}.json", host.name())
}
