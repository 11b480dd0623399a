//! What an operation is given: the store, the settings, and someone to tell.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::Environment;
use crate::error::Result;
use crate::parallel;
use crate::secrets::{Redactor, Secret};
use crate::settings::Settings;
use crate::store::{Lock, OnDamage, Store};

/// Hears what an operation has to say while it runs. The library itself prints nothing.
pub trait Observer: Send + Sync {
    /// Something was skipped, cut, changed or left undone, and the user should know.
    fn warn(&self, message: &str);

    /// A choice that was made for the user, or a step that was taken.
    fn note(&self, _message: &str) {}

    /// A file of the project's was changed, which the user must hear even if notes are not shown.
    fn changed(&self, message: &str) {
        self.note(message);
    }

    /// `done` of `total` logs are archived. Also called, with the same figures, as a long log advances.
    fn progress(&self, _done: usize, _total: usize) {}
}

/// Cheap to clone; each thread needs its own.
#[derive(Clone)]
pub struct Context {
    pub environment: Environment,
    pub store: Store,
    pub settings: Arc<Settings>,
    /// Made even when redaction is off, because a push still scans.
    pub redactor: Arc<Redactor>,
    pub observer: Arc<dyn Observer>,
    pub on_damage: OnDamage,
    /// How long to wait for another writer.
    pub lock_timeout: Duration,
}

impl Context {
    /// A path that the user gave, made absolute.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        self.environment.directory().join(path)
    }

    /// The same, with no memory of which packs the store had.
    pub fn reopened(&self) -> Self {
        Self { store: self.store.reopened(), ..self.clone() }
    }

    /// The store, for a walk that warns of damage and goes on.
    pub fn past_damage(&self) -> Store {
        self.store.past_damage(&self.on_damage)
    }

    pub fn warn_of(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.observer.warn(warning));
    }

    /// Applies `work` to each item on every core. The results are in the items' order.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&Self, &T) -> R + Sync,
    ) -> Vec<R> {
        parallel::map_with(self, items, work)
    }

    pub fn lock(&self) -> Result<Lock> {
        self.store.lock(self.lock_timeout)
    }

    pub fn redact(&self, text: &mut String) -> Vec<Secret> {
        if self.settings.redact_secrets { self.redactor.redact(text) } else { Vec::new() }
    }

    pub fn redacted(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redact(&mut text);
        text
    }
}

/// One operation may walk past the same fault many times.
pub fn warning_once(observer: Arc<dyn Observer>) -> OnDamage {
    let told = Mutex::new(HashSet::new());
    Arc::new(move |error| {
        if told.lock().expect("inserting cannot panic").insert(error.to_string()) {
            observer.warn(&format!("part of the archive is left out: {}", error.in_full()));
        }
    })
}
