//! Continuing, forking and checkpointing: archive what is new, then write a notice that cites it.

mod checkout;
pub mod clear;
mod draft;
mod earlier;
pub mod launch;
mod parent;

use serde::{Deserialize, Serialize};

use self::clear::Clear;
use self::parent::Parent;
use super::select::{self, Session};
use crate::budget::Budget;
use crate::chapter::names::{self, display_path};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::integration::Child;
use crate::import::{Archived, Range};
use crate::notice::state::{Checkouts, History, Surroundings};
use crate::notice::{Inheritance, Notice, Purpose};
use crate::secrets::Secret;
use crate::store::record::{NoticeRecord, Record, WorktreeStatus};
use crate::store::{Commit, CommitBuilder, Store, refs};
use crate::{tokens, vault};

/// How to hand a session off. The default is a plain continuation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HandOff {
    /// A fork inherits the chapters, but no plan and no session rule.
    pub fork: bool,
    /// The child's title. The default is the parent's.
    pub title: Option<String>,
    /// What is in flight, passed on byte for byte. The default is the note of an earlier handoff
    /// that no work has followed.
    pub note: Option<String>,
    /// Start from this chapter of the path, not from its last.
    pub at: Option<usize>,
    /// Also archive calls that have no result yet.
    pub unfinished: bool,
    /// The child's host, where it is not the parent's.
    pub host: Option<String>,
    /// The child's context window, in tokens.
    pub window: Option<usize>,
    /// The child's system prompt and tool schemas, in tokens.
    pub system_tokens: Option<usize>,
    /// Move old lines into volume pages if the notice would not fit.
    pub fold: bool,
    /// Retire the plans so far.
    pub no_plan: bool,
    /// Leave out `## Where things stand`.
    pub no_state: bool,
    /// Archive and check, but commit no notice.
    pub dry_run: bool,
    /// The id of a committed notice to start from, in place of the session's end.
    pub(crate) notice: Option<String>,
    #[serde(skip)]
    pub(crate) ranges: Option<Vec<Range>>,
    /// A host's cap in bytes, which the notice aims under. The caller checks that it got there.
    #[serde(skip)]
    pub(crate) cap: Option<usize>,
}

/// A notice that fits its budget.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HandedOff {
    /// The child's first message.
    pub notice: String,
    /// The notice's commit. A dry run and a checkpoint have none.
    pub commit: Option<String>,
    /// What the notice costs.
    pub budget: Budget,
    /// The child's title.
    pub title: String,
    /// Whether the child should start in plan mode.
    pub planning: bool,
    pub(crate) id: Option<String>,
    /// The committed notice, from the top of the project.
    pub(crate) path: Option<String>,
    pub(crate) parent: SessionKey,
    /// What was archived on the way.
    pub(crate) archived: Archived,
    /// The child in the host that was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) child: Option<Child>,
    /// Set if the parent's next `/clear` is to start from the notice.
    #[serde(skip)]
    pub(crate) clear: Option<Clear>,
}

/// The session that `name` means. If it means a notice, that is its parent, and `request` is made
/// to start from the notice, with all that it handed down.
pub fn session_or_notice(
    cx: &Context,
    name: Option<&str>,
    request: &mut HandOff,
) -> Result<Session> {
    let error = match select::session(cx, name) {
        Ok(session) => return Ok(session),
        Err(error) => error,
    };
    let notice = name.map(|name| earlier::named(&cx.store, name)).transpose()?.flatten();
    let Some(Record::Notice(notice)) = notice.map(|commit| commit.record) else {
        return Err(error);
    };
    request.title.get_or_insert_with(|| notice.bare_title().to_owned());
    request.fork |= notice.fork;
    request.no_plan |= notice.retires_plans;
    request.fold |= !notice.volumes.is_empty();
    request.notice = Some(notice.id);
    Ok(Session { key: notice.parent, log: None, unreadable: None, branch: None })
}

pub fn hand_off(cx: &Context, session: &Session, request: &HandOff) -> Result<HandedOff> {
    let parent = parent::parent(cx, session, request)?;
    let history = History::read(&cx.store, &parent.path, parent.stop.as_ref(), &*cx.on_damage);
    let retires_plans = request.fork || request.no_plan;
    let planning = parent.facts.planning && !retires_plans;
    let inheritance = Inheritance { fork: request.fork, retires_plans, planning };
    let earlier = earlier::left_by(&cx.store, &parent)?;
    let waiting = (parent.notice.as_ref().or(earlier.last()))
        .filter(|notice| !history.went_on_after(notice.depth.chapters));
    let mut note = request.note.clone();
    if let Some(waiting) = waiting.filter(|waiting| note.is_none() && waiting.fork == request.fork)
    {
        note = earlier::note(&cx.store, waiting)?;
        if note.is_some() {
            cx.observer
                .note(&format!("The note is that of notice {}; --note replaces it.", waiting.id));
        }
    }
    note.take_if(|note| note.trim().is_empty());
    let secrets = note.as_mut().map(|note| cx.redact(note)).unwrap_or_default();
    let checkouts = checkout::checkouts(cx, &parent, waiting.and_then(|it| it.checkout.clone()));
    if let Some(difference) = checkouts.difference() {
        cx.observer.warn(&difference);
    }
    let recorded =
        Recorded { inheritance, follows: earlier.len(), checkout: checkouts.left.clone() };
    let purpose = Purpose::HandOff(inheritance);
    let notice = draft::notice(cx, &parent, &history, request, purpose, note, checkouts)?;

    let commit = (!request.dry_run)
        .then(|| commit_notice(cx, &parent, &notice, recorded, secrets))
        .transpose()?;
    Ok(HandedOff {
        path: commit.as_ref().map(|commit| display_path(&commit.record.stored_files()[0].path)),
        commit: commit.map(|commit| commit.id.to_string()),
        planning,
        ..HandedOff::uncommitted(notice, parent)
    })
}

/// `## Where things stand` at the end of a stored path, in about `tokens`. Empty if nothing fits.
pub fn where_things_stand(cx: &Context, path: &[Commit], tokens: usize) -> String {
    let chapters = || path.iter().rev().filter_map(|commit| commit.record.chapter());
    let last = chapters().next();
    let stop = last.and_then(|last| last.unfinished.as_ref());
    let branch = last.and_then(|last| last.facts.branch.clone());
    let around = Surroundings {
        folder: &cx.store.project().folder_from(cx.environment.directory()),
        checkouts: Checkouts { branch, ..Checkouts::default() },
        plot: chapters().find_map(|chapter| chapter.plot.as_deref()),
        ..Surroundings::default()
    };
    let layout = History::read(&cx.store, path, stop, &*cx.on_damage).layout(&cx.store, &around);
    layout.block(tokens, usize::MAX, tokens::estimate).unwrap_or_default().0
}

/// What a session needs to go on in place after a compaction. It cannot ask, so it always folds.
pub fn checkpoint(cx: &Context, session: &Session, request: &HandOff) -> Result<HandedOff> {
    let parent = parent::parent(cx, session, request)?;
    let history = History::read(&cx.store, &parent.path, parent.stop.as_ref(), &*cx.on_damage);
    let note = request.note.as_deref().map(|note| cx.redacted(note));
    let (purpose, checkouts) = (Purpose::Checkpoint, checkout::checkouts(cx, &parent, None));
    let notice = draft::notice(cx, &parent, &history, request, purpose, note, checkouts)?;
    if !notice.volumes.is_empty() {
        let lock = cx.lock()?;
        let transaction = cx.store.begin(&lock);
        for volume in &notice.volumes {
            cx.store.pin(&transaction, &volume.path, volume.content.as_bytes())?;
        }
        transaction.finish(&cx.store)?;
    }
    Ok(HandedOff::uncommitted(notice, parent))
}

/// What a notice's commit records beyond its words.
struct Recorded {
    inheritance: Inheritance,
    follows: usize,
    checkout: Option<WorktreeStatus>,
}

/// The same notice is committed once, so handing off again, or after a crash, adds nothing.
fn commit_notice(
    cx: &Context,
    parent: &Parent,
    notice: &Notice,
    recorded: Recorded,
    mut secrets: Vec<Secret>,
) -> Result<Commit> {
    let id = notice.id.clone().expect("only a checkpoint has no id");
    let lock = cx.lock()?;
    if let Some(commit) = cx.store.notice(&id)? {
        return Ok(commit);
    }
    // It was read without the lock, and may have been forgotten since.
    let base = Store::open(&cx.environment)?.commit(parent.base().id)?;
    let (root, depth) = base.record.position().unwrap_or_default();
    let (path, name) = (names::notice(root, &id), refs::notice(&id));
    secrets.iter_mut().for_each(|secret| secret.at += notice.note_at);
    vault::save_for_file(cx, &path, secrets)?;

    let transaction = cx.store.begin(&lock);
    let mut tip = CommitBuilder::new(&cx.store, &transaction, Some(&base));
    let volumes =
        notice.volumes.iter().map(|volume| tip.add_with_copy(volume.path.clone(), &volume.content));
    let Inheritance { fork, retires_plans, planning } = recorded.inheritance;
    let record = NoticeRecord {
        title: format!("{}: {}", if fork { "Fork" } else { "Continuation" }, notice.title),
        id,
        parent: parent.key.clone(),
        volumes: volumes.collect::<Result<_>>()?,
        file: tip.add_with_copy(path, &notice.text)?,
        depth,
        fork,
        retires_plans,
        planning,
        follows: recorded.follows,
        checkout: recorded.checkout,
    };
    let commit = tip.commit(Record::Notice(record), base.time)?;
    transaction.move_ref(name, None, Some(commit.id));
    transaction.finish(&cx.store)?;
    Ok(commit)
}

impl HandedOff {
    fn uncommitted(notice: Notice, parent: Parent) -> Self {
        Self {
            notice: notice.text,
            commit: None,
            budget: notice.budget,
            title: notice.title,
            planning: parent.facts.planning,
            id: notice.id,
            path: None,
            parent: parent.key,
            archived: parent.archived,
            child: None,
            clear: None,
        }
    }
}
