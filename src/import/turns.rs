//! Follows the open turn from chapter to chapter, so that a notice can point at its request.

use crate::context::Context;
use crate::conversation::{Entry, Outcome, Step};
use crate::error::Result;
use crate::store::Commit;
use crate::store::record::{ChapterRecord, Location, Unfinished};
use crate::transcript;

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
    pub fn recall(&mut self, cx: &Context, tip: &Commit) -> Result<()> {
        self.request = self
            .requests
            .first()
            .map(|request| transcript::entry_at(&cx.store, tip, request))
            .transpose()?
            .flatten();
        Ok(())
    }

    /// Goes through a chapter, and describes its last turn unless that was completed.
    pub fn follow<'a>(
        &mut self,
        cx: &Context,
        path: &str,
        entries: impl Iterator<Item = (&'a Step, &'a Entry, usize)>,
    ) -> Option<Unfinished> {
        let mut unfinished = None;
        for (step, entry, line) in entries {
            if entry.is_request() {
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
                unfinished = unfinished.and_then(|turn| ended(cx, turn, outcome));
                *self = Self::default();
            }
        }
        unfinished
    }
}

/// What is left to say of a turn once it has ended so.
pub fn ended(cx: &Context, turn: Unfinished, outcome: &Outcome) -> Option<Unfinished> {
    Some(Unfinished { stopped: Some(cx.redacted(&outcome.why_it_stopped()?)), ..turn })
}
