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
use crate::store::worktree::Remark;
use crate::store::worktree::settings_file::{self, SettingsFile};
use crate::text::counted;
use crate::vault;

/// If there is no archive yet, the first operation that writes will make it.
pub fn open(environment: Environment, observer: Arc<dyn Observer>) -> Result<Context> {
    let told = Arc::clone(&observer);
    let on_remark = move |remark| match remark {
        Remark::Changed(message) => told.changed(&message),
        Remark::Warning(message) => told.warn(&message),
    };
    let store = Store::open_telling(&environment, Arc::new(on_remark))?;
    let is_first_use_here = store.exists() && !store.project().folder.exists();
    let on_damage = warning_once(Arc::clone(&observer));
    // An archive that cannot be written, or is damaged, must still open for reading and repair.
    match store.past_damage(&on_damage).set_up_worktree() {
        Ok(0) => {}
        Ok(written) => {
            observer.note(&format!("Wrote {} into {FOLDER}/.", counted(written, "readable copy")))
        }
        Err(cause) => observer.warn(&format!("{FOLDER}/ is incomplete: {cause}")),
    }
    if is_first_use_here && let Err(cause) = install::restore(&store, &environment, &*observer) {
        observer.warn(&format!("this worktree's hooks are missing: {cause}"));
    }
    let user_file = environment.folder("XDG_CONFIG_HOME", ".config").map(|folder| SettingsFile {
        path: folder.join("git-chapters/config.toml"),
        is_made_here: true,
    });
    let project_files = settings_file::to_load(store.project(), &environment);
    let files = Vec::from_iter(user_file.into_iter().chain(project_files));
    let settings = Settings::load(&files, |warning| observer.warn(warning))?;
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
