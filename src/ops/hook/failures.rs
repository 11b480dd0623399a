//! A hook must not stop the user, so its failures are kept for `status` and `doctor` to show.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Hook;
use crate::Environment;
use crate::error::Result;
use crate::hosts::integration::HookEvent;
use crate::store::Store;

const FILE: &str = "hook-failures.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HookFailure {
    /// Unknown if the hook's input could not be read.
    pub host: Option<String>,
    pub event: Option<String>,
    pub time: Timestamp,
    pub message: String,
}

impl fmt::Display for HookFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.host.iter().chain(&self.event);
        let name: String = words.map(|word| format!("{word} ")).collect();
        let time = self.time.strftime("%Y-%m-%d %H:%M UTC");
        write!(f, "the {name}hook failed at {time}: {}", self.message)
    }
}

/// Keeps the latest failure of each hook. It needs no open archive, since opening may be what failed.
pub fn record_failure(environment: &Environment, failure: HookFailure) -> Result<()> {
    let store = Store::open(environment)?;
    let mut failures = hook_failures(&store).unwrap_or_default();
    failures.retain(|other| (&other.host, &other.event) != (&failure.host, &failure.event));
    failures.push(failure);
    store.write_local(FILE, &failures)
}

/// The failures that no later hook has made good.
pub fn hook_failures(store: &Store) -> Result<Vec<HookFailure>> {
    Ok(store.read_local(FILE)?.unwrap_or_default())
}

/// A hook's success mends its own failure, and catching up mends all of its host's.
pub fn forget_failures_mended_by(store: &Store, hook: &Hook) -> Result<()> {
    let caught_up = matches!(hook.call.event, HookEvent::Started | HookEvent::Cleared);
    let is_mended = |failure: &HookFailure| {
        failure.host.as_ref().is_none_or(|host| host == hook.host.name())
            && (caught_up || failure.event.as_ref() == Some(&hook.call.name))
    };
    let (mended, open): (Vec<_>, Vec<_>) = hook_failures(store)?.into_iter().partition(is_mended);
    if mended.is_empty() { Ok(()) } else { store.write_local(FILE, &open) }
}
