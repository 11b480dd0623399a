//! The sessions that stay on this machine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::conversation::SessionKey;
use crate::error::Result;
use crate::logs::find;
use crate::store::record::{Opening, Parent};
use crate::store::{Lock, Store};

const FILE: &str = "private.json";
/// Subagents nest far less deeply than this. Forged ones could start each other.
const DEEPEST_SUBAGENT: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Private {
    pub sessions: BTreeSet<SessionKey>,
    /// Someone else forgot these, but they are this user's own, and are still archived here.
    pub continued: BTreeSet<SessionKey>,
}

impl Private {
    pub fn of(store: &Store) -> Result<Self> {
        Ok(store.read_local(FILE)?.unwrap_or_default())
    }

    pub fn edit(store: &Store, _lock: &Lock, edit: impl FnOnce(&mut Self)) -> Result<()> {
        let before = Self::of(store)?;
        let mut after = before.clone();
        edit(&mut after);
        if after == before { Ok(()) } else { store.write_local(FILE, &after) }
    }

    /// Whether `session` is private, or is a subagent of one that is.
    pub fn covers(&self, store: &Store, session: &SessionKey) -> Result<bool> {
        let mut session = session.clone();
        for _ in 0..DEEPEST_SUBAGENT {
            let top = SessionKey { agent: None, ..session.clone() };
            if self.sessions.contains(&session) || self.sessions.contains(&top) {
                return Ok(true);
            }
            match starter(store, &session)? {
                Some(starter) => session = starter,
                None => break,
            }
        }
        Ok(false)
    }

    /// How these sessions open, archived or not. A fork that names no parent opens alike.
    pub fn openings(&self, store: &Store) -> Result<Vec<Opening>> {
        let mut openings = Vec::new();
        for session in &self.sessions {
            let branches = store.branches_of(session)?;
            openings
                .extend(branches.iter().filter_map(|it| it.tip.record.chapter()?.opening.clone()));
            if let Ok(Some(log)) = find::of_session(store, session) {
                openings.extend(Opening::of(&log.header));
            }
        }
        Ok(openings)
    }
}

/// The session of which `session` is a subagent.
fn starter(store: &Store, session: &SessionKey) -> Result<Option<SessionKey>> {
    let Some(branch) = store.branches_of(session)?.pop() else { return Ok(None) };
    if branch.tip.record.chapter().is_some_and(|chapter| !chapter.subagent) {
        return Ok(None);
    }
    let chapters = store.own_chapters(&branch.tip)?;
    let first = chapters.first().and_then(|commit| commit.record.chapter());
    Ok(match first.filter(|first| first.subagent).and_then(|first| first.origin.as_ref()) {
        Some(origin) if let Parent::Session(starter) = &origin.parent => Some(starter.clone()),
        _ => None,
    })
}
