//! What is archived, and what is modified, missing or still to archive.

use serde::Serialize;

use super::hook::failures::{self, HookFailure};
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::Header;
use crate::error::Result;
use crate::import::relatives::Relatives;
use crate::import::waiting::Waiting;
use crate::import::{Unarchived, session};
use crate::logs::find;
use crate::share::link::{self, RemoteStatus};
use crate::store::{CopyState, stat_cache};

#[derive(Debug, Serialize)]
pub struct Status {
    pub sessions: usize,
    pub chapters: usize,
    pub modified: Vec<String>,
    pub missing: Vec<String>,
    pub unarchived: Vec<UnarchivedSession>,
    /// The sessions that have more than one branch.
    pub diverged: Vec<String>,
    /// `None` unless a remote is linked.
    pub link: Option<RemoteStatus>,
    #[serde(rename = "hookFailures")]
    pub hook_failures: Vec<HookFailure>,
}

#[derive(Debug, Serialize)]
pub struct UnarchivedSession {
    pub id: String,
    pub host: String,
    /// It is all in a turn that is still open, its own or its parent's, so a plain `archive` leaves it.
    pub open: bool,
    #[serde(flatten)]
    pub left: Unarchived,
}

pub fn status(cx: &Context) -> Result<Status> {
    let files = cx.past_damage().stored_files()?;
    let states = stat_cache::copy_states(&cx.store, &files)?;
    let paths = |wanted| {
        let files = files.iter().zip(&states).filter(|(_, state)| **state == wanted);
        files.map(|(file, _)| display_path(&file.path)).collect()
    };
    let branches = cx.past_damage().branches()?;
    let versions: Vec<_> = branches.chunk_by(|a, b| a.session == b.session).collect();
    let mut chapters = 0;
    cx.past_damage().each_commit(|commit| {
        chapters += usize::from(commit.record.chapter().is_some_and(|own| !own.forgotten));
        Ok(())
    })?;
    Ok(Status {
        sessions: versions.len(),
        chapters,
        link: link::remote_status(&cx.store)?,
        modified: paths(CopyState::Modified),
        missing: paths(CopyState::Missing),
        unarchived: unarchived_sessions(cx)?,
        hook_failures: failures::hook_failures(&cx.store)?,
        diverged: versions
            .iter()
            .filter(|branches| branches.len() > 1)
            .map(|branches| branches[0].session.name())
            .collect(),
    })
}

fn unarchived_sessions(cx: &Context) -> Result<Vec<UnarchivedSession>> {
    let found = find::in_project(&cx.store)?;
    cx.warn_of(&found.warnings());
    let (mut logs, mut failures, relatives) = (found.logs, Vec::new(), Relatives::default());
    logs.sort_by_key(|log| (log.header.started, log.header.key.clone()));
    let (mut unarchived, mut open_sessions) = (Vec::new(), std::collections::HashSet::new());
    for (log, left) in
        logs.iter().zip(cx.in_parallel(&logs, |cx, log| session::unarchived(cx, log, &relatives)))
    {
        let Ok(Some(left)) = left.map_err(|failure| failures.push(failure)) else { continue };
        let Header { key, parent, subagent, .. } = &log.header;
        let waits = *subagent && parent.as_ref().is_some_and(|key| open_sessions.contains(key));
        let open = waits || !left.holds_turn_end;
        open_sessions.extend(open.then_some(key));
        unarchived.push(UnarchivedSession { id: key.name(), host: key.host.clone(), open, left });
    }
    for waiting in Waiting::without_logs(cx) {
        let (id, host) = (waiting.key().name(), waiting.key().host.clone());
        unarchived.extend(waiting.size().map(|left| UnarchivedSession {
            id,
            host,
            open: false,
            left,
        }));
    }
    failures.iter().for_each(|failure| cx.observer.warn(&failure.to_string()));
    Ok(unarchived)
}
