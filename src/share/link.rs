//! Which remote this archive is linked to, and what that remote held when it was last reached.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::lock::{LOCK_TIMEOUT, sync_lock};
use super::project::{self, ProjectName};
use super::remote::{Listing, Remote};
use super::report::Tally;
use super::selection;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{Error, Result};
use crate::removal::recovery::Recoverable;
use crate::store::address::Address;
use crate::store::git::without_credentials;
use crate::store::{Refs, Store, shared_refs};

const LINK: &str = "link.json";
const LAST_SEEN: &str = "remote-refs.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// As it was given, so it may hold a password.
    pub url: String,
    pub project: ProjectName,
}

impl Link {
    pub fn of(store: &Store) -> Result<Option<Self>> {
        store.read_local(LINK)
    }

    pub fn required(store: &Store) -> Result<Self> {
        Self::of(store)?.ok_or_else(unlinked)
    }

    /// Only if `interactive` may git ask for a password. The caller holds the [`sync_lock`].
    pub fn remote<'a>(&'a self, store: &'a Store, interactive: bool) -> Remote<'a> {
        Remote::new(store, &self.url, &self.project.key, interactive)
    }

    /// What follows `Project:` in a notice.
    pub fn project_line(&self) -> String {
        format!("{} · {}", self.project.slug, self.project.key)
    }
}

pub fn unlinked() -> Error {
    Error::usage("no remote is linked").with_hint("run `git chapters link URL`")
}

/// The link as it is shown, with what has changed here since the remote was last reached.
#[derive(Debug, Serialize)]
pub struct RemoteStatus {
    pub remote: String,
    pub project: ProjectName,
    pub unpushed: Tally,
    /// The sessions that stay here, being private or continuing one that is.
    pub private: BTreeSet<String>,
    pub recoverable: Vec<Removed>,
}

/// One of this user's sessions from which someone else removed something.
#[derive(Debug, Serialize)]
pub struct Removed {
    pub session: String,
    pub by: String,
    pub until: Timestamp,
}

/// `None` if no remote is linked. It asks nothing of the network.
pub fn remote_status(store: &Store) -> Result<Option<RemoteStatus>> {
    let Some(Link { url, project }) = Link::of(store)? else { return Ok(None) };
    let theirs = last_seen(store);
    let unsent = selection::unsent(&shared_refs(store)?, &theirs);
    let withheld = selection::withheld(store, store.git_dir(), theirs.into_values(), &unsent)?;
    let unpushed = Tally::of(unsent.keys().filter(|name| !withheld.contains_key(*name)));
    let private = withheld.values().flatten().map(SessionKey::name).collect();
    let removed =
        |Recoverable { session, by, until, .. }| Removed { session: session.name(), by, until };
    let recoverable = Recoverable::all(store)?.into_iter().map(removed).collect();
    let remote = without_credentials(&url);
    Ok(Some(RemoteStatus { remote, project, unpushed, private, recoverable }))
}

/// Links `target`, an address or the name of one of the project's remotes, in place of any other.
/// A remote that cannot be reached now is linked all the same, with a warning.
pub fn link(
    cx: &Context,
    target: &str,
    key: Option<&str>,
    interactive: bool,
) -> Result<Vec<String>> {
    let store = &cx.store;
    if target.is_empty() || target.starts_with('-') || target.contains(char::is_control) {
        return Err(Error::usage(format!("{target:?} is not the address of a remote")));
    }
    let (remotes, worktree) = (project::remotes(store), &store.project().worktree);
    let (url, base) = match remotes.iter().find(|(name, _)| name == target) {
        Some((_, url)) => (url.as_str(), worktree.as_path()),
        None => (target, store.environment().directory()),
    };
    let address = Address::parse(url, base);
    let url = match &address {
        Address::Local(path) if !path.exists() && !url.contains(['/', '\\', '.']) => {
            return Err(Error::usage(format!("the project has no remote called {url}"))
                .with_hint("give a URL, a path, or a name that `git remote` lists"));
        }
        // Later commands may run in any directory.
        Address::Local(path) if !url.contains("://") => path.to_string_lossy().into_owned(),
        _ => url.to_owned(),
    };
    let mut warnings = Vec::new();
    if remotes
        .iter()
        .any(|(_, own)| Address::parse(own, worktree).normalised() == address.normalised())
    {
        warnings.push("this is the project's own remote: whoever can read the code will be able to read the conversations".to_owned());
    }
    let mut project = ProjectName::of(store).unwrap_or_else(|| {
        warnings.extend(key.is_none().then(|| {
            "the project has no remote and no commit to be known by, so it shares one archive with \
             any other such project on this remote; --project keeps it apart"
                .to_owned()
        }));
        ProjectName::nameless(&address)
    });
    if let Some(key) = key {
        project = project.with_key(key)?;
    }

    let link = Link { url, project };
    drop(store.lock(LOCK_TIMEOUT)?);
    let _sync = sync_lock(store, &*cx.observer)?;
    let remote = link.remote(store, interactive);
    let listing = remote.list().unwrap_or_else(|error| {
        warnings.push(format!("the remote cannot be reached now: {error}"));
        Listing::default()
    });
    if listing.refs.is_empty() && !listing.others.is_empty() {
        warnings.push(format!(
            "the remote has no archive of this project yet, only of {}; if one of those is this \
             project under another address, link again with --project KEY",
            Vec::from_iter(listing.others).join(", ")
        ));
    }
    remember(store, &listing.refs)?;
    store.write_local(LINK, &link)?;
    Ok(warnings)
}

/// It only informs `status`, and the next exchange writes it again, so damage counts as nothing.
pub fn last_seen(store: &Store) -> Refs {
    store.read_local(LAST_SEEN).ok().flatten().unwrap_or_default()
}

pub fn remember(store: &Store, remote_refs: &Refs) -> Result<()> {
    if last_seen(store) == *remote_refs {
        Ok(())
    } else {
        store.write_local(LAST_SEEN, remote_refs)
    }
}
