//! Archiving: from logs to commits.
//!
//! A [`feed`] turns a log into steps. [`start`] finds where the store left off, [`session`] decides
//! how far to go and where to cut, and [`scribe`] commits each chapter.

mod artifacts;
mod bookmark;
mod feed;
mod forgotten;
mod frontier;
mod gather;
mod kin;
mod matching;
mod plans;
mod prepare;
mod ranges;
mod rehearsal;
mod report;
mod request;
mod scribe;
mod seen;
mod session;
mod start;
mod titles;
mod turns;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use self::gather::Log;
pub use self::ranges::Range;
pub use self::rehearsal::Outline;
pub use self::report::{Archived, ArchivedChapter, ArchivedSession, Left};
use self::session::Done;
use super::Archive;
use crate::conversation::Copied;
use crate::error::{Error, ErrorKind, Result};

/// One transaction takes about this much log, so that other writers get their turn in a long import.
const WAVE_BYTES: u64 = 256 << 20;

/// How much of a log to take.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// Only chapters that are full. The rest waits for more.
    FullChapters,
    /// Up to the last turn that finished, failed or was interrupted.
    #[default]
    FinishedTurns,
    /// Also the open turn, up to its last complete result.
    OpenTurn,
    /// All that the log holds.
    Everything,
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub reach: Reach,
    /// Trusts that a log has only grown since it was last read, and looks only at new subagents.
    pub quick: bool,
    /// The chapters to make of the first log, in place of our own cuts.
    pub ranges: Option<Vec<Range>>,
}

impl Archive {
    /// Archives what is new in some logs, or in the folders of logs, at `paths`.
    /// A log that fails is listed in the result, and costs the others nothing.
    pub fn archive(&self, paths: &[PathBuf], reach: Reach) -> Result<Archived> {
        let (logs, failures) = self.logs_at(paths);
        let mut archived = self.archive_logs(logs, &Options { reach, ..Options::default() })?;
        archived.failures.splice(..0, failures);
        Ok(archived)
    }

    /// Archives `logs`, with their subagents, and any parents that can be found.
    pub(crate) fn archive_logs(
        &self,
        mut waiting: Vec<Log>,
        options: &Options,
    ) -> Result<Archived> {
        let mut archived = Archived::default();
        if options.quick && options.reach == Reach::FullChapters {
            waiting.retain(|log| log.header.subagent || !self.is_short_of_a_chapter(log));
        }
        let ranged = waiting.first().map(|log| log.source.clone());
        let mut known = HashSet::new();
        waiting.retain(|log| known.insert(log.source.clone()));
        self.add_parents(&mut waiting, &mut known)?;
        // Where a session has several files, the last holds what the others do.
        waiting.sort_by_key(|log| (log.header.started, Reverse(log.source.path.clone())));
        let mut finished = 0;
        while !waiting.is_empty() {
            let mut wave = next_wave(&mut waiting);
            // The largest first, so that no core is left alone with one at the end.
            wave.sort_by_key(|log| Reverse(log.bytes));
            let total = finished + wave.len() + waiting.len();
            let lock = self.lock()?;
            let wave = self.unforgotten(wave, &mut archived)?;
            let transaction = self.store.begin(&lock);
            let (kin, done) = (kin::Openings::default(), AtomicUsize::new(finished));
            let observer = &self.observer;
            let results = self.in_parallel(&wave, |archive, log| {
                let ranges =
                    options.ranges.as_deref().filter(|_| Some(&log.source) == ranged.as_ref());
                let tick = || observer.progress(done.load(Ordering::Relaxed), total);
                let job = session::Job {
                    log,
                    options,
                    ranges,
                    transaction: &transaction,
                    openings: &kin,
                    earlier: &archived,
                    tick: &tick,
                };
                let result = archive.archive_session(&job);
                done.fetch_add(1, Ordering::Relaxed);
                tick();
                result
            });
            finished += wave.len();
            let (mut sessions, failures) = sort_out(&wave, results)?;
            sessions.sort_by_key(|done| done.log.header.started);
            self.note_kin(&sessions, &kin)?;
            transaction.finish(&self.store)?;
            if !options.quick || sessions.iter().any(|done| done.is_new) {
                self.join_orphans(&lock)?;
            }
            archived.failures.extend(failures);
            let past_damage = self.past_damage();
            for done in sessions {
                self.keep_bookmark(&done);
                let subagents =
                    self.subagents_of(&done, options.quick, &mut known, &mut archived.failures);
                waiting.extend(past_damage.unless_damaged(subagents)?.unwrap_or_default());
                archived.sessions.push(done.report);
            }
        }
        self.run_post_archive(&archived);
        Ok(archived)
    }
}

/// Takes the logs that depend on no other waiting log: parents go before their children, and an
/// older log before one that may repeat it.
fn next_wave(waiting: &mut Vec<Log>) -> Vec<Log> {
    let keys: HashSet<_> = waiting.iter().map(|log| log.header.key.clone()).collect();
    let (mut sessions, mut openings, mut bytes) = (HashSet::new(), HashSet::new(), 0);
    let is_ready = |log: &mut Log| {
        let is_first = sessions.insert(log.header.key.clone())
            & match &log.header.copied {
                Copied::Unmarked { opening } => openings.insert(opening.clone()),
                _ => true,
            };
        let is_ready = is_first
            && bytes < WAVE_BYTES
            && log.header.parent.as_ref().is_none_or(|parent| !keys.contains(parent));
        bytes += if is_ready { log.bytes } else { 0 };
        is_ready
    };
    let wave: Vec<_> = waiting.extract_if(.., is_ready).collect();
    // Logs that name each other as parents would otherwise wait for ever.
    if wave.is_empty() { vec![waiting.remove(0)] } else { wave }
}

/// One bad log is named and the rest go on. Wrong usage stops everything before it is written.
fn sort_out(wave: &[Log], results: Vec<Result<Done>>) -> Result<(Vec<Done>, Vec<Error>)> {
    let (mut sessions, mut failures) = (Vec::new(), Vec::new());
    for (log, result) in wave.iter().zip(results) {
        let path = log.source.path.display().to_string();
        match result {
            Ok(done) => sessions.push(done),
            Err(error) if error.kind() == ErrorKind::Usage => return Err(error),
            Err(error) if error.to_string().contains(&path) => failures.push(error),
            Err(error) => failures.push(error.about(path)),
        }
    }
    Ok((sessions, failures))
}
