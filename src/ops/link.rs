//! Chooses the remote.

use crate::context::Context;
use crate::error::Result;
use crate::logs::projects;
use crate::share::link::{self, RemoteStatus};

pub fn link(cx: &Context, target: &str, key: Option<&str>, interactive: bool) -> Result<()> {
    let warnings = link::link(cx, target, key, interactive)?;
    cx.warn_of(&warnings);
    // What is pulled is in no log on this machine.
    if let Err(cause) = projects::add(&cx.store) {
        cx.observer.warn(&format!("`--everywhere` will not find this project: {cause}"));
    }
    Ok(())
}

pub fn remote_status(cx: &Context) -> Result<RemoteStatus> {
    link::remote_status(&cx.store)?.ok_or_else(link::unlinked)
}
