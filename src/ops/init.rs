//! Makes the store and a settings file.

use std::path::PathBuf;

use crate::context::Context;
use crate::error::Result;
use crate::settings;
use crate::store::durable;

/// Returns the settings file, and whether it is new.
pub fn init(cx: &Context) -> Result<(PathBuf, bool)> {
    let _lock = cx.lock()?;
    let path = cx.store.settings_file();
    let is_new = !path.exists();
    if is_new {
        durable::replace(&path, settings::TEMPLATE)?;
        cx.store.share_settings()?;
    }
    Ok((path, is_new))
}
