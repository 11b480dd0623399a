//! After a `continue`, the next `/clear` in the parent starts from the notice, once.
//!
//! No host says which session a new one has replaced. It is taken to be the last that a hook heard.

use super::{Hook, archive_quickly, cite};
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Entry, Kind};
use crate::error::{Error, Result};
use crate::hosts::integration::{HANDOFF_COMMANDS, HookEvent};
use crate::import::Reach;
use crate::ops::handoff::clear::{self, Waiting, file_of};
use crate::ops::handoff::{self, HandOff};
use crate::ops::select::{self, Session};
use crate::store::record::Record;
use crate::transcript;

const CLEAR: &str = "/clear";

/// Costs one failed open unless a notice has waited.
pub fn note_who_may_clear(cx: &Context, hook: &Hook) -> Result<()> {
    let mut clears = clear::clears(cx, hook.host);
    let (before, session) = ((clears.last_heard.clone(), clears.waiting.len()), &hook.call.session);
    match hook.call.event {
        _ if clears.waiting.is_empty() => {}
        HookEvent::Cleared | HookEvent::Other => {}
        HookEvent::Ended => drop(clears.last_heard.take_if(|last| last == session)),
        _ => clears.last_heard = Some(session.clone()),
    }
    if hook.call.event == HookEvent::Prompted && hook.call.prompt.as_deref() != Some(CLEAR) {
        clears.waiting.retain(|waiting| waiting.parent.id != *session);
    }
    if (clears.last_heard.clone(), clears.waiting.len()) == before {
        return Ok(());
    }
    cx.store.write_local(&file_of(hook.host), &clears)
}

pub fn notice_after_clear(cx: &Context, hook: &Hook) -> Result<Option<String>> {
    let mut clears = clear::clears(cx, hook.host);
    let is_due = |waiting: &Waiting| {
        Some(&waiting.parent.id) == clears.last_heard.as_ref()
            && waiting.worktree == cx.store.project().worktree
    };
    let Some(due) = clears.waiting.iter().position(is_due) else { return Ok(None) };
    let waiting = clears.waiting.remove(due);
    cx.store.write_local(&file_of(hook.host), &clears)?;
    if cx.store.is_forgotten(&waiting.parent)? {
        cx.observer.warn("the last session was forgotten, so this one starts empty");
        return Ok(None);
    }

    let parent = Session::of(&cx.store, waiting.parent.clone());
    // The notice is committed, so a store that is busy must not keep it from the child.
    let went_on = went_on(cx, &parent, waiting.entries).unwrap_or_else(|error| {
        cx.observer.warn(&format!("the notice may be out of date: {error}"));
        false
    });
    if went_on {
        cx.observer.warn("the last session went on after its handoff, so this one starts empty");
        return Ok(None);
    }
    notice_under_cap(cx, &parent, &waiting, hook).map(Some)
}

/// The turn that handed off may finish. A new request or a changed file is further work.
fn went_on(cx: &Context, parent: &Session, entries: usize) -> Result<bool> {
    archive_quickly(cx, parent.log.iter().cloned().collect(), Reach::OpenTurn)?;
    let commits = cx.store.own_chapters(&select::tip_of(cx, parent)?)?;
    let chapters = commits.iter().filter_map(|commit| commit.record.chapter());
    for chapter in chapters.filter(|chapter| chapter.from > entries) {
        if !chapter.files.is_empty()
            || transcript::expanded(&cx.store, chapter)?.iter().any(is_request)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn notice_under_cap(
    cx: &Context,
    parent: &Session,
    waiting: &Waiting,
    hook: &Hook,
) -> Result<String> {
    let (cap, id) = (hook.cap, &waiting.notice);
    let Some(Record::Notice(record)) = cx.store.notice(id)?.map(|commit| commit.record) else {
        return Err(Error::not_found(format!("notice {id} is no longer in the archive")));
    };
    let (mut text, mut path) = (cx.store.text(record.file.blob)?, display_path(&record.file.path));
    let project = cx.store.project();
    let moved =
        project.folder_from(&waiting.directory) != project.folder_from(cx.environment.directory());
    if moved || cap.is_some_and(|cap| text.len() > cap) {
        let gone = || Error::not_found("its title and note went with the cache, as at any removal");
        let request = clear::requests(&cx.store, hook.host).remove(id).ok_or_else(gone);
        let again =
            |request| handoff::hand_off(cx, parent, &HandOff { fold: true, cap, ..request });
        match request.and_then(again) {
            Ok(folded) => (text, path) = (folded.notice, folded.path.unwrap_or(path)),
            Err(error) => cx
                .observer
                .warn(&format!("the notice could not be fitted to this session: {error}")),
        }
    }
    Ok(match cap.filter(|&cap| text.len() > cap) {
        Some(cap) => cite(cx, "notice", text.len(), cap, &path),
        None => text,
    })
}

/// Hosts write their logs in batches, and a typed command once it has run, so the handoff itself
/// can come after the notice.
fn is_request(entry: &Entry) -> bool {
    let hands_over = |text: &str| {
        let command = text.strip_prefix(['/', '$']).and_then(|rest| rest.split_whitespace().next());
        text == CLEAR
            || HANDOFF_COMMANDS.iter().any(|ours| Some(ours.name) == command)
            || text.starts_with('!') && text.contains("chapters")
    };
    entry.kind == Kind::Human && !entry.texts().any(hands_over)
}
