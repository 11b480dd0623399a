//! Makes the store and a settings file.

use std::path::PathBuf;

use crate::context::Context;
use crate::error::Result;
use crate::store::durable;
use crate::store::worktree::settings_file;

/// Returns the settings file, and whether it is new.
pub fn init(cx: &Context) -> Result<(PathBuf, bool)> {
    let path = settings_file::path(cx.store.project());
    let is_new = !path.exists();
    let _lock = cx.lock()?;
    // In a repository, making the store has made it.
    if !path.exists() {
        durable::replace_private(&path, settings_file::TEMPLATE)?;
    }
    Ok((path, is_new))
}
