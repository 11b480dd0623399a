//! A full check of the archive. No fault stops it, and only a repair writes.

mod check;
mod contents;
mod from_logs;
mod lost;
pub mod repair;
mod scratch;

use serde::Serialize;

use self::check::Check;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::store::Lock;

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub commits: usize,
    pub files: usize,
    pub damage: Vec<Damage>,
    /// Copies that differ from their commits. That is not damage: the commits are the truth.
    pub modified: Vec<String>,
    pub missing: Vec<String>,
    /// Copies that an interrupted run wrote and never committed.
    pub leftovers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Damage {
    pub kind: DamageKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DamageKind {
    /// A pack, its index or a loose object is corrupt.
    Corrupt,
    /// A commit, tree or blob is nowhere in the store.
    Missing,
    /// A ref is lost, unreadable or wrong.
    Ref,
    /// A commit or a chapter is not what it says.
    Malformed,
    DeadCitation,
    /// A session's chapters have a gap or an overlap.
    Coverage,
    /// A copy is all that is left of a file.
    Uncommitted,
}

impl DamageKind {
    /// Whether git would stumble over it, or take something that is needed for rubbish.
    pub fn is_in_the_store(self) -> bool {
        matches!(self, Self::Corrupt | Self::Missing | Self::Ref)
    }
}

pub fn verify(cx: &Context) -> Result<Verified> {
    let verified = Check::of(&cx.store)?.verified;
    if verified.damage.is_empty() || !cx.store.exists() {
        return Ok(verified);
    }
    // A writer at work can look like damage. Only then is it worth keeping writers waiting.
    match cx.lock() {
        Ok(_lock) => Ok(Check::of(&cx.store)?.verified),
        Err(cause) if cause.kind() == ErrorKind::Io => Ok(verified),
        Err(cause) => Err(cause),
    }
}

/// A removal drops every object that no ref reaches, and a repair may need those.
pub fn refuse_if_damaged(cx: &Context, _lock: &Lock) -> Result<()> {
    Check::of(&cx.store)?.verified.allow_removal()
}

impl Verified {
    /// What looks like rubbish in a damaged store may be what a repair needs.
    pub fn allow_removal(&self) -> Result<()> {
        let Some(damage) = self.damage.iter().find(|damage| damage.kind.is_in_the_store()) else {
            return Ok(());
        };
        let cause = &damage.message;
        Err(Error::damaged(format!("the archive is damaged, so nothing was removed: {cause}")))
    }
}
