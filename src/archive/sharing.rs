//! Linking a remote, and exchanging the archive with it.

use super::Archive;
use super::import::Options;
use super::select::no_chapters;
use crate::error::Result;
use crate::share::exchange::{self, Caretaker, Exchange, Request};
use crate::share::link::{self, Standing};
use crate::share::{Link, family};
use crate::store::Lock;

/// Which way to exchange, and what.
#[derive(Debug, Default)]
pub struct Sharing {
    pub pull: bool,
    pub push: bool,
    /// The sessions to push. With none named, all go.
    pub sessions: Vec<String>,
    /// First archive what the logs hold, so that the other machine gets the newest work.
    pub archive_first: bool,
    /// Whether git may ask for a password.
    pub attended: bool,
}

impl Archive {
    pub(crate) fn link(&self, target: &str, key: Option<&str>, attended: bool) -> Result<()> {
        let warnings = link::link(&self.store, target, key, attended)?;
        self.warn_of(&warnings);
        Ok(())
    }

    pub(crate) fn standing(&self) -> Result<Standing> {
        link::standing(&self.store)?.ok_or_else(link::unlinked)
    }

    /// What was exchanged, which a failure does not undo, and how it ended.
    pub(crate) fn share(&self, sharing: &Sharing) -> (Exchange, Result<()>) {
        let mut report = Exchange::default();
        let outcome = self.exchange(sharing, &mut report);
        self.warn_of(&report.warnings);
        (report, outcome)
    }

    fn exchange(&self, sharing: &Sharing, report: &mut Exchange) -> Result<()> {
        let link = Link::required(&self.store)?;
        let named = sharing.sessions.iter().map(|name| self.session(Some(name)));
        let named = named.collect::<Result<Vec<_>>>()?;
        if sharing.archive_first {
            let logs = named.iter().filter_map(|session| session.log.clone()).collect();
            self.archive_newest(if named.is_empty() { self.logs_with_news() } else { logs })?;
        }
        let keys: Vec<_> = named.into_iter().map(|session| session.key).collect();
        for key in &keys {
            if self.store.lines_of(key)?.is_empty() && !self.store.is_forgotten(key)? {
                return Err(no_chapters(key));
            }
        }
        let request = Request {
            pull: sharing.pull,
            push: sharing.push,
            only: (!keys.is_empty())
                .then(|| family::groups_of(&self.past_damage(), &keys))
                .transpose()?,
            redactor: &self.redactor,
            attended: sharing.attended,
            caretaker: self,
        };
        exchange::exchange(&self.store, &link, &request, report)
    }

    /// A log that cannot be read is named, and keeps nothing else from being shared.
    fn archive_newest(&self, logs: Vec<super::import::Log>) -> Result<()> {
        let archived = self.archive_logs(logs, &Options::default())?;
        archived.failures.iter().for_each(|failure| self.observer.warn(&failure.to_string()));
        for session in &archived.sessions {
            if !session.chapters.is_empty() {
                let chapters = crate::text::counted(session.chapters.len(), "chapter");
                self.observer.note(&format!("Archived {chapters} of {}.", session.key));
            }
            if let Some(left) = &session.left {
                self.observer
                    .note(&format!("{}: left {left}, a turn that is still open", session.key));
            }
        }
        Ok(())
    }
}

impl Caretaker for Archive {
    fn before_removal(&self, lock: &Lock) -> Result<()> {
        self.verify_under(lock)?.allow_removal()
    }

    /// What a killed run left could keep the text.
    fn after_removal(&self, lock: &Lock) -> Result<()> {
        self.reopened().remove_leftovers(lock).map(drop)
    }

    fn after_pull(&self, lock: &Lock) -> Result<()> {
        self.reopened().find_new_kin(lock)
    }
}
