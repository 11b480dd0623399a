//! Which remote this archive is linked to, and what that remote held when it was last reached.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::project::ProjectName;
use crate::error::{Error, Result};
use crate::store::{Id, Store, refs};

const LINK: &str = "link.json";
const LAST_SEEN: &str = "remote-refs.json";

/// Refs by their names in the store.
pub type Refs = BTreeMap<String, Id>;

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
        Self::of(store)?.ok_or_else(|| {
            Error::usage("no remote is linked").with_hint("run `git chapters link URL`")
        })
    }

    pub(super) fn save(&self, store: &Store, remote_refs: &Refs) -> Result<()> {
        remember(store, remote_refs)?;
        store.write_local(LINK, self)
    }
}

pub(super) fn local_refs(store: &Store) -> Result<Refs> {
    Ok(store.refs(refs::SHARED)?.into_iter().collect())
}

/// It only informs `status`, and the next exchange writes it again, so damage counts as nothing.
pub(super) fn last_seen(store: &Store) -> Refs {
    store.read_local(LAST_SEEN).ok().flatten().unwrap_or_default()
}

pub(super) fn remember(store: &Store, remote_refs: &Refs) -> Result<()> {
    if last_seen(store) == *remote_refs {
        Ok(())
    } else {
        store.write_local(LAST_SEEN, remote_refs)
    }
}
