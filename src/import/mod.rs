//! Archiving: from logs to commits.
//!
//! [`steps`] reads a log, [`attach`] finds where the store left off, [`cutting`] decides where
//! chapters end, and [`writer`] commits each one.

mod artifacts;
pub mod attach;
mod cutting;
mod forgotten;
pub mod job;
mod matching;
mod options;
pub mod orphans;
mod plans;
mod point;
mod post_archive;
mod prepare;
pub mod progress;
mod queue;
mod ranges;
mod redact;
pub mod relatives;
mod report;
pub mod session;
mod steps;
#[cfg(test)]
mod testing;
mod titles;
pub mod turns;
pub mod waiting;
pub mod writer;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use self::job::Job;
pub use self::options::{Options, Range, Reach};
use self::queue::Queue;
use self::relatives::Relatives;
pub use self::report::{Archived, ArchivedChapter, ArchivedSession, Unarchived};
use self::session::SessionResult;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::logs::{Log, find, projects};
use crate::window;

/// Archives `logs`, with their subagents, and any parents that can be found. Unless it is after
/// a turn, it also takes the turns that were kept from logs that are now gone.
pub fn archive_logs(cx: &Context, mut logs: Vec<Log>, options: &Options) -> Result<Archived> {
    if options.quick && options.reach == Reach::FullChapters {
        logs.retain(|log| log.header.subagent || !progress::is_short_of_a_chapter(cx, log));
    }
    let ranged = logs.first().map(|log| log.source.clone());
    let (mut archived, mut unfinished) = (Archived::default(), HashSet::new());
    if options.reach != Reach::FullChapters {
        archived.sessions = waiting::commit_without_logs(cx)?;
    }
    let (mut queue, read) = (Queue::new(cx, logs, &mut archived.failures)?, AtomicUsize::new(0));
    let mut latest = Vec::new();
    while !queue.logs.is_empty() {
        let total = read.load(Ordering::Relaxed) + queue.logs.len();
        let lock = cx.lock()?;
        let batch = forgotten::unforgotten(cx, queue.next_batch(), &mut archived)?;
        for log in &batch {
            // Reading the log, which comes next, names any fault of its own.
            if let Ok(Some(waiting)) = session::dropped_by(cx, log, options.quick) {
                archived.sessions.extend(waiting.commit(cx, &lock)?);
            }
        }
        let (transaction, relatives) = (cx.store.begin(&lock), Relatives::default());
        let results = cx.in_parallel(&batch, |cx, log| {
            let observer = &cx.observer;
            let job = Job {
                log,
                options,
                ranges: options.ranges.as_deref().filter(|_| Some(&log.source) == ranged.as_ref()),
                transaction: &transaction,
                relatives: &relatives,
                unfinished: &unfinished,
                tick: &|| observer.progress(read.load(Ordering::Relaxed), total),
            };
            let result = session::archive_session(cx, &job);
            observer.progress(read.fetch_add(1, Ordering::Relaxed) + 1, total);
            result
        });
        let (mut sessions, failures) = sort_out(&batch, results)?;
        archived.failures.extend(failures);
        sessions.sort_by_key(|done| done.log.header.started);
        let new = sessions.iter().filter(|done| done.is_new);
        let new = Vec::from_iter(new.filter_map(|done| done.report.tip.as_ref()?.record.chapter()));
        orphans::note(cx, &new, &relatives)?;
        // A hook that merely goes on in a log has nothing to record.
        let unrecorded = sessions.iter().filter(|done| !options.quick || !done.was_resumed);
        find::register(&cx.store, &lock, unrecorded.map(|done| &done.log))?;
        transaction.finish(&cx.store)?;
        if !options.quick || !new.is_empty() {
            orphans::join(cx, &lock)?;
        }
        for mut done in sessions {
            archived.failures.extend(done.keep_the_rest(&cx.store).err());
            let (log, report) = (&done.log, &done.report);
            if log.source.path.to_str().is_none() {
                cx.observer.warn(&format!(
                    "{} is not UTF-8, and cannot be remembered; name it again to archive more of it",
                    log.source.path.display()
                ));
            }
            if done.progress.is_some() && !log.header.subagent {
                latest.push((log.revision.written, log.host.name(), report.facts.clone()));
            }
            let added = queue.add_subagents(cx, &done, options.quick, &mut archived.failures);
            cx.past_damage().unless_damaged(added)?;
            unfinished.extend(report.left.as_ref().map(|_| report.key.clone()));
            archived.sessions.push(done.report);
        }
    }
    // A hook would say this at every turn.
    if read.into_inner() > 0
        && let Err(cause) = projects::add(&cx.store)
        && !options.quick
    {
        cx.observer.warn(&format!("`--everywhere` will not find this project: {cause}"));
    }
    latest.sort_by_key(|(written, host, _)| (*host, Reverse(*written)));
    latest.dedup_by_key(|(_, host, _)| *host);
    for (written, host, facts) in latest {
        window::remember_window(&cx.store, host, &facts, written);
    }
    post_archive::run_post_archive(cx, &archived);
    Ok(archived)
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
