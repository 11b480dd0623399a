//! Chooses the remote.

use crate::context::Context;
use crate::error::Result;
use crate::share::link::{self, RemoteStatus};

pub fn link(cx: &Context, target: &str, key: Option<&str>, interactive: bool) -> Result<()> {
    let warnings = link::link(cx, target, key, interactive)?;
    cx.warn_of(&warnings);
    Ok(())
}

pub fn remote_status(cx: &Context) -> Result<RemoteStatus> {
    link::remote_status(&cx.store)?.ok_or_else(link::unlinked)
}
