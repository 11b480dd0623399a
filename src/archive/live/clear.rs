//! After a `continue`, the next `/clear` in the parent starts from the notice, once.
//!
//! No host says which session a new one has replaced. It is taken to be the last that a hook heard.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Hook;
use crate::archive::Archive;
use crate::archive::handoff::{HandOff, HandedOff};
use crate::archive::import::Reach;
use crate::archive::install::is_installed;
use crate::archive::select::Session;
use crate::conversation::{Entry, Kind, SessionKey};
use crate::error::{Error, Result};
use crate::hosts::Host;
use crate::hosts::integration::Moment;
use crate::store::record::Record;

const CLEAR: &str = "/clear";

/// Older notices stop waiting.
const MOST_WAITING: usize = 8;

/// A notice that waits for a `/clear`.
#[derive(Debug, Clone, Copy)]
pub enum Clear {
    Ready,
    /// `install` was never run, though the user may have set the hooks up by hand.
    NeedsHooks,
}

#[derive(Default, Serialize, Deserialize)]
struct Clears {
    last_heard: Option<String>,
    waiting: Vec<Waiting>,
}

#[derive(Serialize, Deserialize)]
struct Waiting {
    parent: SessionKey,
    /// How many of the parent's entries had been archived.
    entries: usize,
    notice: String,
    /// Where the notice's paths open from.
    directory: PathBuf,
    worktree: PathBuf,
}

/// By notice: how to build it again, for a host's cap or for another directory. Titles and notes
/// are in here, so it lies in the cache, which every removal empties.
type Requests = HashMap<String, HandOff>;

impl Archive {
    pub(super) fn await_clear(
        &self,
        parent: &Session,
        request: &HandOff,
        handed: &HandedOff,
    ) -> Result<Option<Clear>> {
        let clears = |host: &&dyn Host| host.integration().is_some_and(|host| host.clears());
        let log = parent.log.as_ref().filter(|log| !request.fork && !log.header.subagent);
        let Some((host, notice)) = log.map(|log| log.host).filter(clears).zip(handed.id.clone())
        else {
            return Ok(None);
        };
        let redacted = |text: &Option<String>| text.as_deref().map(|text| self.redacted(text));
        let mut clears = self.clears(host);
        clears.waiting.retain(|waiting| waiting.parent != parent.key);
        clears.waiting.truncate(MOST_WAITING - 1);
        let mut requests = self.requests(host);
        requests.retain(|id, _| clears.waiting.iter().any(|waiting| waiting.notice == *id));
        let (title, note) = (redacted(&request.title), redacted(&request.note));
        requests.insert(notice.clone(), HandOff { title, note, ..request.clone() });
        self.store.write_cache(&file_of(host), &requests);
        clears.waiting.insert(
            0,
            Waiting {
                parent: parent.key.clone(),
                entries: self.tip_of(parent)?.record.chapter().map_or(0, |chapter| chapter.to),
                notice,
                directory: self.environment.directory().to_owned(),
                worktree: self.store.project().worktree.clone(),
            },
        );
        clears.last_heard = Some(parent.key.id.clone());
        self.store.write_local(&file_of(host), &clears)?;
        Ok(Some(if is_installed(&self.store, host) { Clear::Ready } else { Clear::NeedsHooks }))
    }

    /// Costs one failed open unless a notice has waited.
    pub(super) fn note_who_may_clear(&self, hook: &Hook) -> Result<()> {
        let mut clears = self.clears(hook.host);
        let (before, session) =
            ((clears.last_heard.clone(), clears.waiting.len()), &hook.call.session);
        match hook.call.moment {
            _ if clears.waiting.is_empty() => {}
            Moment::Cleared | Moment::Other => {}
            Moment::Ended => drop(clears.last_heard.take_if(|last| last == session)),
            _ => clears.last_heard = Some(session.clone()),
        }
        if hook.call.moment == Moment::Prompted && hook.call.payload["prompt"] != CLEAR {
            clears.waiting.retain(|waiting| waiting.parent.id != *session);
        }
        if (clears.last_heard.clone(), clears.waiting.len()) == before {
            return Ok(());
        }
        self.store.write_local(&file_of(hook.host), &clears)
    }

    pub(super) fn notice_after_clear(&self, hook: &Hook) -> Result<Option<String>> {
        let mut clears = self.clears(hook.host);
        let is_due = |waiting: &Waiting| {
            Some(&waiting.parent.id) == clears.last_heard.as_ref()
                && waiting.worktree == self.store.project().worktree
        };
        let Some(due) = clears.waiting.iter().position(is_due) else { return Ok(None) };
        let waiting = clears.waiting.remove(due);
        self.store.write_local(&file_of(hook.host), &clears)?;
        if self.store.is_forgotten(&waiting.parent)? {
            self.observer.warn("the last session was forgotten, so this one starts empty");
            return Ok(None);
        }

        let parent =
            Session { log: self.log_of(&waiting.parent), key: waiting.parent.clone(), line: None };
        // The notice is committed, so a store that is busy must not keep it from the child.
        let went_on = self.went_on(&parent, waiting.entries).unwrap_or_else(|error| {
            self.observer.warn(&format!("the notice may be out of date: {error}"));
            false
        });
        if went_on {
            self.observer
                .warn("the last session went on after its handoff, so this one starts empty");
            return Ok(None);
        }
        self.notice_under_cap(&parent, &waiting, hook).map(Some)
    }

    /// The turn that handed off may finish. A new request or a changed file is further work.
    fn went_on(&self, parent: &Session, entries: usize) -> Result<bool> {
        self.archive_quickly(parent.log.iter().cloned().collect(), Reach::OpenTurn)?;
        let commits = self.store.own_chapters(&self.tip_of(parent)?)?;
        let chapters = commits.iter().filter_map(|commit| commit.record.chapter());
        for chapter in chapters.filter(|chapter| chapter.from > entries) {
            if !chapter.files.is_empty() || self.expanded(chapter)?.iter().any(is_request) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn notice_under_cap(&self, parent: &Session, waiting: &Waiting, hook: &Hook) -> Result<String> {
        let cap = hook.cap;
        let Some(Record::Notice(record)) =
            self.store.notice(&waiting.notice)?.map(|commit| commit.record)
        else {
            return Err(Error::not_found(format!(
                "notice {} is no longer in the archive",
                waiting.notice
            )));
        };
        let (mut text, mut path) =
            (self.store.text(record.file.blob)?, Self::shown(&record.file.path));
        let project = self.store.project();
        let moved = project.folder_from(&waiting.directory)
            != project.folder_from(self.environment.directory());
        if moved || cap.is_some_and(|cap| text.len() > cap) {
            let request = self.requests(hook.host).remove(&waiting.notice).ok_or_else(|| {
                Error::not_found("its title and note went with the cache, as at any removal")
            });
            let again =
                |request| self.hand_off_session(parent, &HandOff { fold: true, cap, ..request });
            match request.and_then(again) {
                Ok(folded) => (text, path) = (folded.notice, folded.path.unwrap_or(path)),
                Err(error) => self
                    .observer
                    .warn(&format!("the notice could not be fitted to this session: {error}")),
            }
        }
        Ok(match cap.filter(|&cap| text.len() > cap) {
            Some(cap) => self.cite("notice", text.len(), cap, &path),
            None => text,
        })
    }

    /// Every hook reads this first, so damage here must not keep it from archiving.
    fn clears(&self, host: &dyn Host) -> Clears {
        let warn = |error: &Error| self.observer.warn(&error.in_full());
        self.store.read_local(&file_of(host)).inspect_err(warn).ok().flatten().unwrap_or_default()
    }

    fn requests(&self, host: &dyn Host) -> Requests {
        self.store.read_cache(&file_of(host)).unwrap_or_default()
    }
}

/// Hosts log a typed command once it has run, so the handoff itself can come after the notice.
fn is_request(entry: &Entry) -> bool {
    let hands_over =
        |text: &str| text == CLEAR || text.starts_with('!') && text.contains("chapters");
    entry.kind == Kind::Human && !entry.texts().any(hands_over)
}

fn file_of(host: &dyn Host) -> String {
    format!("clears/{}.json", host.name())
}
