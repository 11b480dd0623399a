//! The last resort of a repair: making objects again from the logs that they were made of.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use super::check::Check;
use super::repair;
use super::scratch::{self, Outline};
use crate::chapter::{self, FrontMatter};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{ErrorKind, Result};
use crate::import::{self, Options};
use crate::logs::{Log, find};
use crate::share::{group, sync_lock};
use crate::store::record::{Parent, Record};
use crate::store::{Commit, Journal, Lock, refs};

/// How a session may have been archived.
#[derive(Clone, Copy)]
enum Attempt {
    InOneRun,
    AsOutlined,
    /// Before its parent, to which it was joined later.
    AsAnOrphan,
}

pub fn recover_from_logs(cx: &Context, mut check: Check) -> Result<()> {
    let (turn, lock) = (sync_lock(cx)?, cx.lock()?);
    // A child comes out right only once its parent is mended.
    let mut before = None;
    while before.replace(check.wanted.clone()).as_ref() != Some(&check.wanted) {
        for attempt in [Attempt::InOneRun, Attempt::AsOutlined, Attempt::AsAnOrphan] {
            if !check.wanted.is_empty() {
                check = try_logs(cx, &lock, &check, attempt)?;
            }
        }
    }
    let logs = set_back_headless_lines(cx, &lock, &check)?;
    drop((lock, turn));
    if !logs.is_empty() {
        let archived = import::archive_logs(&cx.reopened(), logs, &Options::default())?;
        archived.failures.iter().for_each(|failure| cx.observer.warn(&failure.to_string()));
    }
    Ok(())
}

fn try_logs(cx: &Context, lock: &Lock, check: &Check, attempt: Attempt) -> Result<Check> {
    let mut logs = logs_under(cx, &hurt_sessions(check))?;
    logs.sort_by_key(|log| (log.header.subagent, log.header.started));
    let own = Vec::from_iter(logs.iter().map(|log| refs::session(&log.header.key)));
    let refs = check.ref_files.refs.clone().into_iter().filter(|(name, id)| match attempt {
        Attempt::AsAnOrphan => name.starts_with(refs::PINNED),
        _ => check.objects.holds(*id) && !own.iter().any(|own| name.starts_with(own)),
    });
    let quarantine = cx.store.quarantine()?;
    let scratch = cx.store.scratch(&quarantine, refs)?;
    for log in &logs {
        let outlines = match attempt {
            Attempt::InOneRun => Vec::new(),
            _ => outlines(check, &log.header.key),
        };
        // A log that no longer fits is one more place where the bytes are not. A full disk is news.
        if let Err(cause) = scratch::rebuild(cx, lock, &scratch, log, &outlines)
            && cause.kind() == ErrorKind::Io
        {
            cx.observer.warn(&format!("the log of {} was no help: {cause}", log.header.key));
        }
    }
    repair::recover(&cx.store, lock, Some(&scratch.reopened()))
}

/// A line whose last commit cannot be made again goes back to the last that is there, if its log
/// can give the rest anew. Returns those logs, and those of copies that no commit holds.
fn set_back_headless_lines(cx: &Context, lock: &Lock, check: &Check) -> Result<Vec<Log>> {
    let (found, journal) = (&check.ref_files, Journal::read(cx.store.git_dir())?);
    let (mut refs, mut lost, mut logs) = (found.refs.clone(), check.lost.clone(), Vec::new());
    let lines = found.refs.iter().chain(&check.lost);
    for (name, id) in lines.filter(|(_, id)| check.history.missing.contains(id)) {
        let Some(log) = logs_under(cx, &[group(name).to_owned()].into())?.pop() else { continue };
        match journal.values_of(name).iter().rfind(|id| check.objects.holds(**id)) {
            Some(earlier) => refs.insert(name.clone(), *earlier),
            None => refs.remove(name),
        };
        lost.remove(name);
        let key = &log.header.key;
        cx.observer.warn(&format!("commit {id} is gone, so the end of {key} is archived anew"));
        logs.push(log);
    }
    if !logs.is_empty() {
        found.replace(&cx.store, lock, &refs)?;
        // A copy that the log does not give again must not pass for a crash's leftover.
        cx.store.restart_journal(lock, lost.into_iter().collect())?;
    }
    if check.history.missing.is_empty() {
        let strays: HashSet<_> = stray_chapters(check)
            .map(|chapter| (chapter.front.host, chapter.front.session))
            .collect();
        logs.extend(logs_where(cx, |key| strays.contains(&(key.host.clone(), key.name())))?);
    }
    Ok(logs)
}

/// The logs of the sessions whose refs start with one of `prefixes`.
fn logs_under(cx: &Context, prefixes: &HashSet<String>) -> Result<Vec<Log>> {
    logs_where(cx, |key| prefixes.contains(&refs::session(key)))
}

fn logs_where(cx: &Context, is_wanted: impl Fn(&SessionKey) -> bool) -> Result<Vec<Log>> {
    let logs = find::in_project(&cx.store)?.logs.into_iter();
    Ok(logs.filter(|log| is_wanted(&log.header.key)).collect())
}

/// The prefixes of the sessions that a wanted object may belong to.
fn hurt_sessions(check: &Check) -> HashSet<String> {
    let lines = check.ref_files.refs.iter().chain(&check.lost);
    let headless = lines.filter(|(_, id)| check.wanted.contains(id));
    let is_hurt = |commit: &&Commit| {
        let blobs = commit.record.stored_files().into_iter().map(|file| &file.blob);
        blobs.chain(&commit.parents).any(|id| check.wanted.contains(id))
    };
    let keys = check.history.commits.iter().filter(is_hurt).flat_map(|commit| {
        let parent = match &commit.record {
            Record::Notice(notice) => Some(&notice.parent),
            record => record.chapter().and_then(|chapter| match &chapter.origin.as_ref()?.parent {
                Parent::Session(parent) => Some(parent),
                Parent::Notice(_) => None,
            }),
        };
        commit.record.session().into_iter().chain(parent)
    });
    keys.map(refs::session).chain(headless.map(|(name, _)| group(name).to_owned())).collect()
}

/// A session's chapters in order, as far as its commits and stray copies tell.
fn outlines(check: &Check, key: &SessionKey) -> Vec<Outline> {
    let mut outlines = BTreeMap::new();
    for chapter::Chapter { front, entries } in stray_chapters(check) {
        if (&front.host, &front.session) == (&key.host, &key.name()) {
            let entries = entries.iter().filter(|entry| entry.kind.is_spoken()).count();
            let FrontMatter { chapter, title, summary, .. } = front;
            outlines.insert(chapter, Outline { entries, title, summary });
        }
    }
    let chapters = check.history.commits.iter().filter_map(|commit| commit.record.chapter());
    for chapter in chapters.filter(|chapter| chapter.session == *key) {
        let (title, summary) = (chapter.title.clone(), chapter.summary.clone());
        let entries = chapter.to.saturating_add(1).saturating_sub(chapter.from);
        outlines.insert(chapter.depth.chapters, Outline { entries, title, summary });
    }
    outlines.into_values().collect()
}

fn stray_chapters(check: &Check) -> impl Iterator<Item = chapter::Chapter> {
    let copies = check.strays.iter().filter(|(file, _)| file.path.contains("/chapters/"));
    copies.filter_map(|(_, copy)| Some(chapter::parse(&fs::read_to_string(copy).ok()?).ok()?.0))
}
