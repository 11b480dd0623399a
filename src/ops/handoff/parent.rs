//! The session that is handing off, archived up to date.

use std::path::PathBuf;
use std::thread;

use jiff::Timestamp;

use super::HandOff;
use crate::context::Context;
use crate::conversation::{Facts, SessionKey};
use crate::error::{Error, ErrorKind, Result, fail_if_any};
use crate::hosts;
use crate::import::turns::ended;
use crate::import::{self, Archived, Options, Reach, Unarchived, waiting};
use crate::logs::Log;
use crate::ops::select::{self, Session};
use crate::ops::show::chapter_on;
use crate::store::Commit;
use crate::store::record::{ChapterRecord, NoticeRecord, Record, Unfinished};
use crate::text::counted;

pub struct Parent {
    pub key: SessionKey,
    /// From the root to the commit that the child will hang from.
    pub path: Vec<Commit>,
    /// The committed notice that the child is to start from, if one was named.
    pub notice: Option<NoticeRecord>,
    /// Its log is on this machine, and the path ends where that does.
    pub is_live: bool,
    /// Where it ran, if it is live.
    pub directory: Option<PathBuf>,
    pub facts: Facts,
    pub stop: Option<Unfinished>,
    pub left: Option<Unarchived>,
    pub archived: Archived,
}

impl Parent {
    pub fn base(&self) -> &Commit {
        self.path.last().expect("a path holds at least its tip")
    }

    pub fn chapters(&self) -> impl DoubleEndedIterator<Item = &ChapterRecord> {
        self.path.iter().filter_map(|commit| commit.record.chapter())
    }

    pub fn plot(&self) -> Option<&str> {
        self.chapters().rev().find_map(|chapter| chapter.plot.as_deref())
    }
}

pub fn parent(cx: &Context, session: &Session, request: &HandOff) -> Result<Parent> {
    // Loading takes longer than all the rest, so it starts first, beside it.
    let tokenizer = cx.settings.tokenizer;
    thread::spawn(move || tokenizer.load());
    request.host.as_deref().map(hosts::named).transpose()?;

    session.unreadable.clone().map_or(Ok(()), Err)?;
    let archived = match &session.log {
        Some(log) => archive_for_child(cx, log, request)?,
        None => Archived { sessions: waiting::commit_without_logs(cx)?, ..Archived::default() },
    };
    let live = archived.sessions.iter().rfind(|live| live.key == session.key);
    let named = request.notice.as_ref().map(|id| cx.store.notice(id)).transpose()?.flatten();
    let (tip, notice) = if let Some(Commit { record: Record::Notice(notice), parents, .. }) = named
        && let Some(base) = parents.first()
    {
        (cx.store.commit(*base)?, Some(notice))
    } else {
        let tip = live.and_then(|live| live.tip.clone());
        (tip.map_or_else(|| select::tip_of(cx, session), Ok)?, None)
    };
    if session.log.is_none() && notice.is_none() {
        note_age(cx, &session.key, &tip);
    }
    // Another worktree may have added to the path since the archive was opened.
    cx.store.write_incoming_copies()?;
    let mut path = cx.store.path_to(&tip)?;
    let is_earlier =
        request.at.map(|at| end_at(&mut path, at, &session.key)).transpose()?.unwrap_or(false);
    let last = path.iter().rev().find_map(|commit| commit.record.chapter());
    let last = last.ok_or_else(|| Error::damaged("a notice has no chapter before it"))?;
    let (key, live) = if is_earlier { (&last.session, None) } else { (&session.key, live) };

    let mut stop = last.unfinished.clone();
    // The turn may have ended after its last entry was archived.
    if let Some(outcome) =
        live.filter(|live| live.left.is_none()).and_then(|live| live.ending.as_ref())
    {
        stop = stop.and_then(|turn| ended(cx, turn, outcome));
    }
    let facts = live.map_or(&last.facts, |live| &live.facts).clone();
    let left = live.and_then(|live| live.left.clone());
    let log = session.log.as_ref().filter(|_| !is_earlier);
    let (is_live, directory) = (log.is_some(), log.and_then(|log| log.header.directory.clone()));
    let notice = notice.filter(|_| !is_earlier);
    Ok(Parent { key: key.clone(), path, notice, is_live, directory, facts, stop, left, archived })
}

/// Only the session's own log must succeed. A subagent's failure is a warning.
fn archive_for_child(cx: &Context, log: &Log, request: &HandOff) -> Result<Archived> {
    let reach = if request.unfinished { Reach::Everything } else { Reach::OpenTurn };
    let mut archived = Archived::default();
    // Chosen ranges may stop short, and a child must not start from a stale chapter.
    for ranges in request.ranges.clone().map(Some).into_iter().chain([None]) {
        let run =
            import::archive_logs(cx, vec![log.clone()], &Options { reach, quick: false, ranges })?;
        if run.sessions.iter().all(|session| session.key != log.header.key) {
            fail_if_any("log", "could not be archived", &run.failures)?;
        }
        run.failures.iter().for_each(|failure| cx.observer.warn(&failure.to_string()));
        archived.sessions.extend(run.sessions);
    }
    Ok(archived)
}

fn note_age(cx: &Context, key: &SessionKey, tip: &Commit) {
    let days = Timestamp::now().duration_since(tip.time).as_hours().max(0) as usize / 24;
    let date = tip.time.strftime("%Y-%m-%d %H:%M UTC");
    let age = if days == 0 { "less than a day".to_owned() } else { counted(days, "day") };
    cx.observer.note(&format!(
        "The log of {key} is not on this machine. Its last chapter is from {date}, {age} old."
    ));
}

/// Ends `path` at its chapter `number`. False if that was its last anyway.
fn end_at(path: &mut Vec<Commit>, number: usize, session: &SessionKey) -> Result<bool> {
    let end = 1 + chapter_on(path, number, session, ErrorKind::Usage)?.0;
    let is_earlier = path[end..].iter().any(|commit| commit.record.chapter().is_some());
    if is_earlier {
        path.truncate(end);
    }
    Ok(is_earlier)
}
