//! Continuing, forking and checkpointing: archive what is new, then write a notice that cites it.

pub mod clear;
mod draft;
pub mod launch;
mod parent;

use serde::{Deserialize, Serialize};

use self::clear::Clear;
use self::parent::Parent;
use super::select::Session;
use crate::budget::Budget;
use crate::chapter::names::{self, display_path};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::integration::Child;
use crate::import::{Archived, Range};
use crate::notice::{self, Draft, Inheritance, Limits, Notice, Purpose};
use crate::secrets::Secret;
use crate::store::record::{NoticeRecord, Record};
use crate::store::{Commit, CommitBuilder, Store, refs};
use crate::vault;

/// How to hand a session off. The default is a plain continuation.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HandOff {
    /// A fork inherits the chapters, but no plan and no session rule.
    pub fork: bool,
    /// The child's title. The default is the parent's.
    pub title: Option<String>,
    /// What is in flight, passed on byte for byte.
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
    /// Archive and check, but commit no notice.
    pub dry_run: bool,
    #[serde(skip)]
    pub(crate) ranges: Option<Vec<Range>>,
    /// A host's cap in bytes, which folding aims under. The caller checks that it got there.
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

pub fn hand_off(cx: &Context, session: &Session, request: &HandOff) -> Result<HandedOff> {
    let parent = parent::parent(cx, session, request)?;
    let retires_plans = request.fork || request.no_plan;
    let inheritance = Inheritance {
        fork: request.fork,
        retires_plans,
        planning: parent.facts.planning && !retires_plans,
    };
    let mut note = request.note.clone().filter(|note| !note.trim().is_empty());
    let secrets = note.as_mut().map(|note| cx.redact(note)).unwrap_or_default();
    let draft =
        Draft { note, ..draft::draft(cx, &parent, request, Purpose::HandOff(inheritance))? };
    let notice = fit(&cx.store, &draft, &draft::limits(cx, &parent, request, request.fold)?)?;

    let commit = (!request.dry_run)
        .then(|| commit_notice(cx, &parent, &notice, inheritance, secrets))
        .transpose()?;
    Ok(HandedOff {
        path: commit.as_ref().map(|commit| display_path(&commit.record.stored_files()[0].path)),
        commit: commit.map(|commit| commit.id.to_string()),
        planning: inheritance.planning,
        ..HandedOff::uncommitted(notice, parent)
    })
}

/// What a session needs to go on in place after a compaction. It cannot ask, so it always folds.
pub fn checkpoint(cx: &Context, session: &Session, request: &HandOff) -> Result<HandedOff> {
    let parent = parent::parent(cx, session, request)?;
    let limits = draft::limits(cx, &parent, request, true)?;
    let draft = Draft {
        plot: parent.chapters().filter_map(|chapter| chapter.plot.clone()).next_back(),
        request: draft::open_request(&cx.store, &parent, &limits)?,
        ..draft::draft(cx, &parent, request, Purpose::Checkpoint)?
    };
    let notice = fit(&cx.store, &draft, &limits)?;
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

fn fit(store: &Store, draft: &Draft<'_>, limits: &Limits) -> Result<Notice> {
    let cache = format!("line-counts/{}.json", &names::sha256(draft.root)[..16]);
    let mut counts = store.read_cache(&cache).unwrap_or_default();
    let notice = notice::fit(draft, limits, &mut counts);
    store.write_cache(&cache, &counts);
    notice
}

/// The same notice is committed once, so handing off again, or after a crash, adds nothing.
fn commit_notice(
    cx: &Context,
    parent: &Parent,
    notice: &Notice,
    inheritance: Inheritance,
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
    let Inheritance { fork, retires_plans, planning } = inheritance;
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
