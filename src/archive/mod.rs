//! The operations. Commands, MCP tools and hooks all come through [`Archive`].

pub mod blame;
mod browse;
mod caller;
pub mod copies;
mod damage;
mod finding;
pub mod forget;
pub mod gc;
pub mod handoff;
pub mod import;
pub mod install;
mod leftovers;
pub mod live;
pub mod mention;
pub mod overview;
mod post_archive;
pub mod project_commit;
pub mod reading;
mod reveal;
pub mod rules;
pub mod select;
pub mod sharing;
pub mod show;
pub mod stub;
mod transcript;
pub mod upkeep;
pub mod verify;
mod window;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::Environment;
use crate::chapter::names::FOLDER;
use crate::error::Result;
use crate::parallel;
use crate::secrets::{Redactor, Secret};
use crate::settings::{self, Settings};
use crate::store::{Lock, OnDamage, Store, durable};
use crate::text::counted;

/// Hears what an operation has to say while it runs. The library itself prints nothing.
pub trait Observer: Send + Sync {
    /// Something was skipped, cut, changed or left undone, and the user should know.
    fn warn(&self, message: &str);

    /// A choice that was made for the user, or a step that was taken.
    fn note(&self, _message: &str) {}

    /// `done` of `total` logs are archived. Also called, with the same figures, as a long log advances.
    fn progress(&self, _done: usize, _total: usize) {}
}

/// A project's archive of conversations. Cheap to clone; each thread needs its own.
#[derive(Clone)]
pub struct Archive {
    environment: Environment,
    store: Store,
    settings: Arc<Settings>,
    /// Made even when redaction is off, because a push still scans.
    redactor: Arc<Redactor>,
    observer: Arc<dyn Observer>,
    on_damage: OnDamage,
    /// How long to wait for another writer.
    patience: Duration,
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").field("store", &self.store.git_dir()).finish_non_exhaustive()
    }
}

impl Archive {
    /// Opens the archive of the project around the environment's directory. If there is none yet,
    /// the first operation that writes will make it.
    pub fn open(environment: Environment, observer: Arc<dyn Observer>) -> Result<Self> {
        let store = Store::open(&environment)?;
        let is_first_use_here = store.exists() && !store.project().folder.exists();
        let on_damage = damage::warning_once(Arc::clone(&observer));
        // An archive that cannot be written, or is damaged, must still open for reading and repair.
        match store.past_damage(&on_damage).attach() {
            Ok(0) => {}
            Ok(written) => observer
                .note(&format!("Wrote {} into {FOLDER}/.", counted(written, "readable copy"))),
            Err(cause) => observer.warn(&format!("{FOLDER}/ is incomplete: {cause}")),
        }
        if is_first_use_here && let Err(cause) = install::restore(&store, &environment, &*observer)
        {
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
        let redactor = settings.redactor(&files)?.with_removed(store.removed_values()?);
        Ok(Self {
            environment,
            store,
            settings: Arc::new(settings),
            redactor: Arc::new(redactor),
            observer,
            on_damage,
            patience: Duration::from_secs(600),
        })
    }

    /// For a caller that must not keep the user waiting.
    pub(crate) fn waiting_at_most(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Makes the store and a settings file. Returns the file, and whether it is new.
    pub(crate) fn init(&self) -> Result<(PathBuf, bool)> {
        let _lock = self.lock()?;
        let path = self.store.settings_file();
        let is_new = !path.exists();
        if is_new {
            durable::replace(&path, settings::TEMPLATE)?;
            self.store.share_settings()?;
        }
        Ok((path, is_new))
    }

    /// A stored file's path as it opens from the top of the project.
    pub(crate) fn shown(path: &str) -> String {
        format!("{FOLDER}/{path}")
    }

    /// A path that the user gave, made absolute.
    pub(crate) fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        self.environment.directory().join(path)
    }

    fn reopened(&self) -> Self {
        Self { store: self.store.reopened(), ..self.clone() }
    }

    fn warn_of(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.observer.warn(warning));
    }

    /// Applies `work` to each item on every core. The results are in the items' order.
    fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &T) -> R + Sync,
    ) -> Vec<R> {
        parallel::map_with(self, items, work)
    }

    fn lock(&self) -> Result<Lock> {
        self.store.lock(self.patience)
    }

    fn redact(&self, text: &mut String) -> Vec<Secret> {
        if self.settings.redact_secrets { self.redactor.redact(text) } else { Vec::new() }
    }

    fn redacted(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redact(&mut text);
        text
    }
}
