//! Follows the open turn from chapter to chapter, so that a notice can point at its request.

use crate::archive::Archive;
use crate::conversation::{Entry, Kind, Outcome, Step};
use crate::error::Result;
use crate::store::Commit;
use crate::store::record::{ChapterRecord, Location, Unfinished};

#[derive(Default)]
pub struct OpenTurn {
    /// Its first prompt and, if more were typed, its last.
    requests: Vec<Location>,
    /// The first prompt itself.
    pub request: Option<Entry>,
}

impl OpenTurn {
    pub fn after(previous: Option<&ChapterRecord>) -> Self {
        let open = previous
            .and_then(|previous| previous.unfinished.clone())
            .filter(|turn| turn.stopped.is_none());
        Self { requests: open.map(|turn| turn.requests).unwrap_or_default(), request: None }
    }

    /// Reads the request from the chapter that holds it.
    pub fn recall(&mut self, archive: &Archive, tip: &Commit) -> Result<()> {
        self.request = self
            .requests
            .first()
            .map(|request| archive.entry_at(tip, request))
            .transpose()?
            .flatten();
        Ok(())
    }

    /// Goes through a chapter, and describes its last turn unless that was completed.
    pub fn follow<'a>(
        &mut self,
        archive: &Archive,
        path: &str,
        entries: impl Iterator<Item = (&'a Step, &'a Entry, usize)>,
    ) -> Option<Unfinished> {
        let mut unfinished = None;
        for (step, entry, line) in entries {
            if entry.kind == Kind::Human {
                self.request.get_or_insert_with(|| entry.clone());
                self.requests.truncate(1);
                self.requests.push(Location { path: path.to_owned(), line });
            }
            if entry.kind.is_spoken() {
                unfinished = Some(Unfinished {
                    stopped: None,
                    requests: self.requests.clone(),
                    last_step: line,
                });
            }
            if let Some(outcome) = &step.ends_turn {
                unfinished = unfinished.and_then(|turn| archive.ended(turn, outcome));
                *self = Self::default();
            }
        }
        unfinished
    }
}

impl Archive {
    /// What is left to say of a turn once it has ended so.
    pub(in crate::archive) fn ended(
        &self,
        turn: Unfinished,
        outcome: &Outcome,
    ) -> Option<Unfinished> {
        Some(Unfinished { stopped: Some(self.redacted(&outcome.why_it_stopped()?)), ..turn })
    }

    /// The entry that begins at `location`, which is at or before `tip`.
    pub(in crate::archive) fn entry_at(
        &self,
        tip: &Commit,
        location: &Location,
    ) -> Result<Option<Entry>> {
        for commit in self.store.back_from(tip) {
            if let Some(record) =
                commit?.record.chapter().filter(|record| record.file.path == location.path)
            {
                let (chapter, lines) = self.parsed(record)?;
                return Ok(chapter
                    .entries
                    .into_iter()
                    .zip(lines)
                    .find(|(_, line)| *line == location.line)
                    .map(|(entry, _)| entry));
            }
        }
        Ok(None)
    }
}
