//! Continuing, forking and checkpointing: archive what is new, then write a notice that cites it.

mod draft;
mod parent;

use serde::{Deserialize, Serialize};

use self::parent::Parent;
use super::Archive;
use super::import::{Archived, Range};
use super::live::Clear;
use super::select::Session;
use crate::budget::Budget;
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::integration::Child;
use crate::notice::{self, Draft, Inheritance, Limits, Notice, Purpose};
use crate::secrets::Secret;
use crate::store::record::{NoticeRecord, Record};
use crate::store::{Commit, Store, Tip, refs};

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

impl Archive {
    /// Archives what is new in a session, then builds, checks and commits the notice for its child.
    /// `session` is an id, a unique start of one, or a log's path; `None` is the current session.
    pub fn hand_off(&self, session: Option<&str>, request: &HandOff) -> Result<HandedOff> {
        self.hand_off_session(&self.session(session)?, request)
    }

    pub(crate) fn hand_off_session(
        &self,
        session: &Session,
        request: &HandOff,
    ) -> Result<HandedOff> {
        let parent = self.parent(session, request)?;
        let retires_plans = request.fork || request.no_plan;
        let inheritance = Inheritance {
            fork: request.fork,
            retires_plans,
            planning: parent.facts.planning && !retires_plans,
        };
        let mut note = request.note.clone().filter(|note| !note.trim().is_empty());
        let secrets = note.as_mut().map(|note| self.redact(note)).unwrap_or_default();
        let draft = Draft { note, ..self.draft(&parent, request, Purpose::HandOff(inheritance))? };
        let notice = self.fit(&draft, &self.limits(&parent, request, request.fold)?)?;

        let commit = (!request.dry_run)
            .then(|| self.commit_notice(&parent, &notice, inheritance, secrets))
            .transpose()?;
        Ok(HandedOff {
            path: commit.as_ref().map(|commit| Self::shown(&commit.record.stored_files()[0].path)),
            commit: commit.map(|commit| commit.id.to_string()),
            planning: inheritance.planning,
            ..HandedOff::uncommitted(notice, parent)
        })
    }

    /// What a session needs to go on in place after a compaction. It cannot ask, so it always folds.
    pub(crate) fn checkpoint(&self, session: &Session, request: &HandOff) -> Result<HandedOff> {
        let parent = self.parent(session, request)?;
        let limits = self.limits(&parent, request, true)?;
        let draft = Draft {
            plot: parent.chapters().filter_map(|chapter| chapter.plot.clone()).next_back(),
            request: self.open_request(&parent, &limits)?,
            ..self.draft(&parent, request, Purpose::Checkpoint)?
        };
        let notice = self.fit(&draft, &limits)?;
        if !notice.volumes.is_empty() {
            let lock = self.lock()?;
            let transaction = self.store.begin(&lock);
            for volume in &notice.volumes {
                self.store.pin(&transaction, &volume.path, volume.content.as_bytes())?;
            }
            transaction.finish(&self.store)?;
        }
        Ok(HandedOff::uncommitted(notice, parent))
    }

    fn fit(&self, draft: &Draft<'_>, limits: &Limits) -> Result<Notice> {
        let cache = format!("line-counts/{}.json", &names::sha256(draft.root)[..16]);
        let mut counts = self.store.read_cache(&cache).unwrap_or_default();
        let notice = notice::fit(draft, limits, &mut counts);
        self.store.write_cache(&cache, &counts);
        notice
    }

    /// The same notice is committed once, so handing off again, or after a crash, adds nothing.
    fn commit_notice(
        &self,
        parent: &Parent,
        notice: &Notice,
        inheritance: Inheritance,
        mut secrets: Vec<Secret>,
    ) -> Result<Commit> {
        let id = notice.id.clone().expect("only a checkpoint has no id");
        let lock = self.lock()?;
        if let Some(commit) = self.store.notice(&id)? {
            return Ok(commit);
        }
        // It was read without the lock, and may have been forgotten since.
        let base = Store::open(&self.environment)?.commit(parent.base().id)?;
        let (root, depth) = base.record.position().unwrap_or_default();
        let (path, name) = (names::notice(root, &id), refs::notice(&id));
        secrets.iter_mut().for_each(|secret| secret.at += notice.note_at);
        self.hide_in_file(&path, secrets)?;

        let transaction = self.store.begin(&lock);
        let mut tip = Tip::new(&self.store, &transaction, Some(&base));
        let volumes = notice
            .volumes
            .iter()
            .map(|volume| tip.add_with_copy(volume.path.clone(), &volume.content));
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
        transaction.finish(&self.store)?;
        Ok(commit)
    }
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
