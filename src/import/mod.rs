//! Archiving: from logs to commits.
//!
//! A [`reader`] turns a log into steps. [`start`] finds where the store left off, [`session`] decides
//! how far to go and where to cut, and [`writer`] commits each chapter.

mod artifacts;
pub mod attach;
mod forgotten;
mod matching;
mod pending;
mod plans;
mod post_archive;
mod prepare;
pub mod ranges;
mod redact;
pub mod relatives;
mod report;
pub mod resume;
pub mod session;
mod steps;
mod titles;
pub mod turns;
pub mod writer;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use self::ranges::Range;
pub use self::report::{Archived, ArchivedChapter, ArchivedSession, Unarchived};
use self::session::SessionResult;
use crate::context::Context;
use crate::conversation::{Copied, Header};
use crate::error::{Error, ErrorKind, Result};
use crate::hosts::Source;
use crate::logs::Log;
use crate::text::counted;

/// A new child needs its parent's chapters to hang from.
fn add_parents(cx: &Context, logs: &mut Vec<Log>, known: &mut HashSet<Source>) -> Result<()> {
    let mut keys: HashSet<_> = logs.iter().map(|log| log.header.key.clone()).collect();
    let (store, mut next) = (cx.past_damage(), 0);
    while let Some(Header { key, parent, .. }) = logs.get(next).map(|log| log.header.clone()) {
        next += 1;
        if let Some(parent) = parent.filter(|parent| keys.insert(parent.clone()))
            && store.branches_of(&key)?.is_empty()
        {
            logs.extend(resume::log_of(cx, &parent).filter(|log| known.insert(log.source.clone())));
        }
    }
    Ok(())
}

/// The logs of the subagents that a session's chapters cite. One that runs in the background
/// outlives the chapter that started it, so old citations are followed too, unless `quick`.
fn subagents_of(
    cx: &Context,
    done: &SessionResult,
    quick: bool,
    known: &mut HashSet<Source>,
    failures: &mut Vec<Error>,
) -> Result<Vec<Log>> {
    let SessionResult { log, report, new_subagents, .. } = done;
    let names =
        match report.tip.as_ref().filter(|tip| !quick && tip.record.session() == Some(&report.key))
        {
            Some(tip) => cx
                .store
                .own_chapters(tip)?
                .iter()
                .filter_map(|commit| commit.record.chapter())
                .flat_map(|chapter| chapter.subagents.clone())
                .collect(),
            None => new_subagents.clone(),
        };
    let (mut logs, mut absent) = (Vec::new(), 0);
    for name in names {
        match log.host.find_subagent(&log.source, &name).map(|source| Log::of(log.host, source)) {
            Some(Ok(child)) if known.insert(child.source.clone()) => logs.push(child),
            Some(Ok(_)) => {}
            Some(Err(error)) => failures.push(error),
            None => absent += usize::from(new_subagents.contains(&name)),
        }
    }
    if absent > 0 {
        cx.observer.warn(&format!(
            "{}: found no log beside it for {} that it started",
            report.key,
            counted(absent, "subagent")
        ));
    }
    Ok(logs)
}

/// One transaction takes about this much log, so that other writers get their turn in a long import.
const BATCH_BYTES: u64 = 256 << 20;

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

/// Archives `logs`, with their subagents, and any parents that can be found.
pub fn archive_logs(cx: &Context, mut waiting: Vec<Log>, options: &Options) -> Result<Archived> {
    let mut archived = Archived::default();
    if options.quick && options.reach == Reach::FullChapters {
        waiting.retain(|log| log.header.subagent || !pending::is_short_of_a_chapter(cx, log));
    }
    let ranged = waiting.first().map(|log| log.source.clone());
    let mut known = HashSet::new();
    waiting.retain(|log| known.insert(log.source.clone()));
    add_parents(cx, &mut waiting, &mut known)?;
    // Where a session has several files, the last holds what the others do.
    waiting.sort_by_key(|log| (log.header.started, Reverse(log.source.path.clone())));
    let mut finished = 0;
    while !waiting.is_empty() {
        let mut batch = next_batch(&mut waiting);
        // The largest first, so that no core is left alone with one at the end.
        batch.sort_by_key(|log| Reverse(log.bytes));
        let total = finished + batch.len() + waiting.len();
        let lock = cx.lock()?;
        let batch = forgotten::unforgotten(cx, batch, &mut archived)?;
        let transaction = cx.store.begin(&lock);
        let (relatives, done) = (relatives::Openings::default(), AtomicUsize::new(finished));
        let observer = &cx.observer;
        let results = cx.in_parallel(&batch, |cx, log| {
            let ranges = options.ranges.as_deref().filter(|_| Some(&log.source) == ranged.as_ref());
            let tick = || observer.progress(done.load(Ordering::Relaxed), total);
            let job = session::Job {
                log,
                options,
                ranges,
                transaction: &transaction,
                openings: &relatives,
                earlier: &archived,
                tick: &tick,
            };
            let result = session::archive_session(cx, &job);
            done.fetch_add(1, Ordering::Relaxed);
            tick();
            result
        });
        finished += batch.len();
        let (mut sessions, failures) = sort_out(&batch, results)?;
        sessions.sort_by_key(|done| done.log.header.started);
        relatives::note_relatives(cx, &sessions, &relatives)?;
        transaction.finish(&cx.store)?;
        if !options.quick || sessions.iter().any(|done| done.is_new) {
            relatives::join_orphans(cx, &lock)?;
        }
        archived.failures.extend(failures);
        let past_damage = cx.past_damage();
        for done in sessions {
            resume::keep_bookmark(&cx.store, &done);
            let subagents =
                subagents_of(cx, &done, options.quick, &mut known, &mut archived.failures);
            waiting.extend(past_damage.unless_damaged(subagents)?.unwrap_or_default());
            archived.sessions.push(done.report);
        }
    }
    post_archive::run_post_archive(cx, &archived);
    Ok(archived)
}

/// Takes the logs that depend on no other waiting log: parents go before their children, and an
/// older log before one that may repeat it.
fn next_batch(waiting: &mut Vec<Log>) -> Vec<Log> {
    let keys: HashSet<_> = waiting.iter().map(|log| log.header.key.clone()).collect();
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
        bytes += if is_ready { log.bytes } else { 0 };
        is_ready
    };
    let batch: Vec<_> = waiting.extract_if(.., is_ready).collect();
    // Logs that name each other as parents would otherwise wait for ever.
    if batch.is_empty() { vec![waiting.remove(0)] } else { batch }
}

/// One bad log is named and the rest go on. Wrong usage stops everything before it is written.
fn sort_out(
    batch: &[Log],
    results: Vec<Result<SessionResult>>,
) -> Result<(Vec<SessionResult>, Vec<Error>)> {
    let (mut sessions, mut failures) = (Vec::new(), Vec::new());
    for (log, result) in batch.iter().zip(results) {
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
