//! Chooses the remote.

use crate::context::Context;
use crate::error::Result;
use crate::share::link::{self, Standing};

pub fn link(cx: &Context, target: &str, key: Option<&str>, interactive: bool) -> Result<()> {
    let warnings = link::link(&cx.store, target, key, interactive)?;
    cx.warn_of(&warnings);
    Ok(())
}

pub fn standing(cx: &Context) -> Result<Standing> {
    link::standing(&cx.store)?.ok_or_else(link::unlinked)
}
