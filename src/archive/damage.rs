//! Damage in one session stops no reading of the others, and stops all that drops objects.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use super::verify::Verified;
use super::{Archive, Observer};
use crate::error::{Error, Result};
use crate::store::{OnDamage, Store};

/// One operation may walk past the same fault many times.
pub fn warning_once(observer: Arc<dyn Observer>) -> OnDamage {
    let told = Mutex::new(HashSet::new());
    Arc::new(move |error| {
        if told.lock().expect("inserting cannot panic").insert(error.to_string()) {
            observer.warn(&format!("part of the archive is left out: {}", error.in_full()));
        }
    })
}

impl Archive {
    /// The store, for a walk that warns of damage and goes on.
    pub(super) fn past_damage(&self) -> Store {
        self.store.past_damage(&self.on_damage)
    }
}

impl Verified {
    /// What looks like rubbish in a damaged store may be what a repair needs.
    pub(super) fn allow_removal(&self) -> Result<()> {
        match self.damage.iter().find(|damage| damage.kind.is_in_the_store()) {
            None => Ok(()),
            Some(damage) => Err(Error::damaged(format!(
                "the archive is damaged, so nothing was removed: {}",
                damage.message
            ))),
        }
    }
}
