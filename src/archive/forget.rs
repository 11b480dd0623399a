//! Removal on request. Each operation says what it would remove, and removes it only if told to.

use super::Archive;
use crate::error::{Error, Result};
use crate::share::exchange::Caretaker;
use crate::share::removal::session::Forgetting;
use crate::share::removal::value::Redaction;
use crate::share::{scan, take_turn};
use crate::store::Lock;

/// Anything shorter would match text that has nothing to do with it.
const SHORTEST_VALUE: usize = 4;

impl Archive {
    pub(crate) fn forget(&self, session: &str, for_real: bool) -> Result<Forgetting> {
        let session = self.session(Some(session))?;
        if session.line.is_some() {
            return Err(Error::usage("a session is forgotten with all of its lines")
                .with_hint("name it without the @"));
        }
        self.remove(
            for_real,
            || Forgetting::plan(&self.store, &session.key),
            |plan, lock| plan.carry_out(&self.store, lock),
        )
    }

    /// Takes `value` out of all that is archived or, without one, what today's patterns find.
    pub(crate) fn redact_archived(&self, value: Option<&str>, for_real: bool) -> Result<Redaction> {
        if value.is_some_and(|value| value.trim().chars().count() < SHORTEST_VALUE) {
            return Err(Error::usage(format!(
                "a value needs at least {SHORTEST_VALUE} characters"
            ))
            .with_hint("give the whole secret"));
        }
        let plan = || {
            let values = match value {
                Some(value) => vec![value.to_owned()],
                None => {
                    let findings = scan::everything(&self.store, &self.redactor)?;
                    for finding in &findings {
                        self.observer
                            .note(&format!("Found {} in {}.", finding.kind, finding.place));
                    }
                    findings.into_iter().map(|finding| finding.value).collect()
                }
            };
            Redaction::plan(&self.store, values)
        };
        self.remove(for_real, plan, |plan, lock| plan.carry_out(&self.store, lock))
    }

    /// The plan that is carried out is made under the lock, so that it misses nothing.
    fn remove<P>(
        &self,
        for_real: bool,
        plan: impl FnOnce() -> Result<P>,
        carry_out: impl FnOnce(&P, &Lock) -> Result<Vec<String>>,
    ) -> Result<P> {
        if !for_real {
            return plan();
        }
        drop(self.lock()?);
        // In the order in which an exchange takes them.
        let (_turn, lock) = (take_turn(&self.store)?, self.lock()?);
        self.before_removal(&lock)?;
        // What a killed pull left could keep the text.
        self.store.remove_aside()?;
        let plan = plan()?;
        self.warn_of(&carry_out(&plan, &lock)?);
        self.after_removal(&lock)?;
        Ok(plan)
    }
}
