//! Which remote this archive is linked to, and what that remote held when it was last reached.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::project::ProjectName;
use super::report::Tally;
use super::selection;
use crate::conversation::SessionKey;
use crate::error::{Error, Result};
use crate::removal::recovery::Recoverable;
use crate::store::git::without_credentials;
use crate::store::{Refs, Store, shared_refs};

const LINK: &str = "link.json";
const LAST_SEEN: &str = "remote-refs.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    /// As it was given, so it may hold a password.
    pub url: String,
    /// The `pushurl`s of the project's remote that was linked. With any, nothing is pushed to `url`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub push_urls: Vec<String>,
    pub project: ProjectName,
}

impl Link {
    pub fn of(store: &Store) -> Result<Option<Self>> {
        store.read_local(LINK)
    }

    pub fn required(store: &Store) -> Result<Self> {
        Self::of(store)?.ok_or_else(unlinked)
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.write_local(LINK, self)
    }

    /// Where a push goes. There is at least one.
    pub fn destinations(&self) -> &[String] {
        if self.push_urls.is_empty() { std::slice::from_ref(&self.url) } else { &self.push_urls }
    }

    /// The same, fit to be shown.
    pub fn shown_destinations(&self) -> String {
        without_credentials(&self.destinations().join(", "))
    }

    /// What follows `Project:` in a notice.
    pub fn project_line(&self) -> String {
        format!("{} · {}", self.project.slug, self.project.key)
    }
}

pub fn unlinked() -> Error {
    Error::usage("no remote is linked").with_hint(
        "run `git chapters link URL`, or `git chapters link` if the project's remote holds an archive",
    )
}

/// The link as it is shown, with what has changed here since the remote was last reached.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteStatus {
    pub remote: String,
    pub push_remote: String,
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
    let Some(link) = Link::of(store)? else { return Ok(None) };
    let theirs = last_seen(store);
    let unsent = selection::unsent(&shared_refs(store)?, &theirs);
    let withheld = selection::withheld(store, store.git_dir(), theirs.into_values(), &unsent)?;
    let unpushed = Tally::of(unsent.keys().filter(|name| !withheld.contains_key(*name)));
    let private = withheld.values().flatten().map(SessionKey::name).collect();
    let removed =
        |Recoverable { session, by, until, .. }| Removed { session: session.name(), by, until };
    let recoverable = Recoverable::all(store)?.into_iter().map(removed).collect();
    let (remote, push_remote) = (without_credentials(&link.url), link.shown_destinations());
    let project = link.project;
    Ok(Some(RemoteStatus { remote, push_remote, project, unpushed, private, recoverable }))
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
