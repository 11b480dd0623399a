//! The logs that a run has yet to archive, with the parents and subagents that they bring.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::session::SessionResult;
use crate::context::Context;
use crate::conversation::{Copied, Header};
use crate::error::{Error, Result};
use crate::hosts::Source;
use crate::logs::{Log, find};
use crate::text::counted;

/// One transaction takes about this much log, so that other writers get their turn in a long import.
const BATCH_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub struct Queue {
    pub logs: Vec<Log>,
    /// Every log that has been queued.
    known: HashSet<Source>,
}

impl Queue {
    pub fn new(cx: &Context, logs: Vec<Log>, failures: &mut Vec<Error>) -> Result<Self> {
        let mut queue = Self::default();
        logs.into_iter().for_each(|log| queue.push(log));
        queue.add_parents(cx, failures)?;
        // Where a session has several files, the last holds what the others do.
        queue.logs.sort_by_key(|log| (log.header.started, Reverse(log.source.path.clone())));
        Ok(queue)
    }

    /// Takes the logs that depend on no other in the queue: parents go before their children, and
    /// an older log before one that may repeat it.
    pub fn next_batch(&mut self) -> Vec<Log> {
        let keys: HashSet<_> = self.logs.iter().map(|log| log.header.key.clone()).collect();
        let (mut sessions, mut openings, mut bytes) = (HashSet::new(), HashSet::new(), 0);
        let is_ready = |log: &mut Log| {
            let is_first = sessions.insert(log.header.key.clone())
                & match &log.header.copied {
                    Copied::Unmarked { opening } => openings.insert(opening.clone()),
                    _ => true,
                };
            let is_ready = is_first
                && bytes < BATCH_BYTES
                && log.header.parent.as_ref().is_none_or(|parent| !keys.contains(parent));
            bytes += if is_ready { log.revision.bytes } else { 0 };
            is_ready
        };
        let mut batch: Vec<_> = self.logs.extract_if(.., is_ready).collect();
        // The largest first, so that no core is left alone with one at the end.
        batch.sort_by_key(|log| Reverse(log.revision.bytes));
        // Logs that name each other as parents would otherwise wait for ever.
        if batch.is_empty() { vec![self.logs.remove(0)] } else { batch }
    }

    /// Queues the subagents that a session's chapters cite. One that runs in the background
    /// outlives the chapter that started it, so old citations are followed too, unless `quick`.
    pub fn add_subagents(
        &mut self,
        cx: &Context,
        done: &SessionResult,
        quick: bool,
        failures: &mut Vec<Error>,
    ) -> Result<()> {
        let SessionResult { log, report, base, new_subagents, .. } = done;
        let old = base.as_ref().filter(|tip| !quick && tip.record.session() == Some(&report.key));
        let commits = old.map(|tip| cx.store.own_chapters(tip)).transpose()?.unwrap_or_default();
        let chapters = commits.iter().filter_map(|commit| commit.record.chapter());
        let names = chapters.flat_map(|chapter| &chapter.subagents).chain(new_subagents);
        let mut absent: HashSet<_> = new_subagents.iter().collect();
        for name in names {
            let Some(source) = log.host.find_subagent(&log.source, name) else { continue };
            absent.remove(name);
            if !self.known.contains(&source) {
                match Log::of(log.host, source.clone()) {
                    Ok(mut child) => {
                        let Header { key, parent, .. } = &mut child.header;
                        // It has its parent's id, so it needs the same tag.
                        for key in parent.iter_mut().chain([key]) {
                            key.tag.clone_from(&log.header.key.tag);
                        }
                        self.push(child);
                    }
                    Err(error) => failures.push(error),
                }
                self.known.insert(source);
            }
        }
        if !absent.is_empty() {
            let absent = counted(absent.len(), "subagent");
            cx.observer.warn(&format!(
                "{}: found no log beside it for {absent} that it started",
                report.key
            ));
        }
        Ok(())
    }

    /// A new child needs its parent's chapters to hang from.
    fn add_parents(&mut self, cx: &Context, failures: &mut Vec<Error>) -> Result<()> {
        let mut keys: HashSet<_> = self.logs.iter().map(|log| log.header.key.clone()).collect();
        let (store, mut next) = (cx.past_damage(), 0);
        while let Some(Header { key, parent, .. }) =
            self.logs.get(next).map(|log| log.header.clone())
        {
            next += 1;
            if let Some(parent) = parent.filter(|parent| keys.insert(parent.clone()))
                && store.branches_of(&key)?.is_empty()
            {
                match find::of_session(&store, &parent) {
                    Ok(log) => log.into_iter().for_each(|log| self.push(log)),
                    Err(error) => failures.push(error),
                }
            }
        }
        Ok(())
    }

    fn push(&mut self, log: Log) {
        if self.known.insert(log.source.clone()) {
            self.logs.push(log);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::SessionKey;
    use crate::import::testing::log;

    fn child(id: &str, parent: &str) -> Log {
        let mut log = log(id);
        log.header.parent = Some(SessionKey::new(&log.header.key.host, parent));
        log
    }

    fn sized(id: &str, bytes: u64) -> Log {
        let mut log = log(id);
        log.revision.bytes = bytes;
        log
    }

    fn batches(logs: impl IntoIterator<Item = Log>) -> Vec<String> {
        let mut queue = Queue { logs: Vec::from_iter(logs), ..Queue::default() };
        let ids = |batch: Vec<Log>| batch.into_iter().map(|log| log.header.key.id).collect();
        std::iter::from_fn(|| (!queue.logs.is_empty()).then(|| ids(queue.next_batch()))).collect()
    }

    #[test]
    fn parents_go_before_their_children() {
        let logs = [child("c", "b"), child("b", "a"), log("a"), child("d", "absent")];
        assert_eq!(batches(logs), ["ad", "b", "c"]);
    }

    #[test]
    fn logs_that_name_each_other_as_parents_are_both_taken() {
        assert_eq!(batches([child("a", "b"), child("b", "a")]), ["a", "b"]);
    }

    #[test]
    fn logs_that_may_repeat_each_other_go_in_turn() {
        let fork = |id| {
            let mut log = log(id);
            log.header.copied = Copied::Unmarked { opening: "first".to_owned() };
            log
        };
        assert_eq!(batches([fork("a"), fork("b"), log("c"), log("c")]), ["ac", "bc"]);
    }

    #[test]
    fn a_batch_is_bounded_and_starts_with_its_largest_log() {
        assert_eq!(batches([sized("a", 1), sized("b", BATCH_BYTES), sized("c", 2)]), ["ba", "c"]);
    }
}
