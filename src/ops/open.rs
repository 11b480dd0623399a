//! Finds the project's store and reads the settings, which every command does first.

use std::sync::Arc;
use std::time::Duration;

use super::install;
use crate::Environment;
use crate::chapter::names::FOLDER;
use crate::context::{Context, Observer, warning_once};
use crate::error::Result;
use crate::settings::Settings;
use crate::store::Store;
use crate::text::counted;
use crate::vault;

/// If there is no archive yet, the first operation that writes will make it.
pub fn open(environment: Environment, observer: Arc<dyn Observer>) -> Result<Context> {
    let store = Store::open(&environment)?;
    let is_first_use_here = store.exists() && !store.project().folder.exists();
    let on_damage = warning_once(Arc::clone(&observer));
    // An archive that cannot be written, or is damaged, must still open for reading and repair.
    match store.past_damage(&on_damage).attach() {
        Ok(0) => {}
        Ok(written) => {
            observer.note(&format!("Wrote {} into {FOLDER}/.", counted(written, "readable copy")))
        }
        Err(cause) => observer.warn(&format!("{FOLDER}/ is incomplete: {cause}")),
    }
    if is_first_use_here && let Err(cause) = install::restore(&store, &environment, &*observer) {
        observer.warn(&format!("this worktree's hooks are missing: {cause}"));
    }
    let shared = store.share_settings();
    let user_file = environment
        .folder("XDG_CONFIG_HOME", ".config")
        .map(|folder| folder.join("git-chapters/config.toml"));
    let files = Vec::from_iter(user_file.into_iter().chain([store.settings_file()]));
    let settings = Settings::load(&files)?;
    if let Err(cause) = shared {
        observer.warn(&format!("settings are not shared between worktrees: {cause}"));
    }
    let redactor = settings.redactor(&files)?;
    vault::load_values(&store, &redactor)?;
    Ok(Context {
        environment,
        store,
        settings: Arc::new(settings),
        redactor: Arc::new(redactor),
        observer,
        on_damage,
        lock_timeout: Duration::from_secs(600),
    })
}
