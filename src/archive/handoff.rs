//! Continuing, forking and checkpointing: archive what is new, then write a notice that cites it.

use std::thread;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Archive;
use super::import::{Archived, Left, Options, Range, Reach};
use super::live::Clear;
use super::select::Session;
use crate::budget::Budget;
use crate::chapter::names;
use crate::conversation::{Facts, Outcome, SessionKey};
use crate::error::{Error, Result};
use crate::hosts::integration::Child;
use crate::notice::{self, Draft, Limits, Notice, Purpose};
use crate::secrets::Secret;
use crate::share::Link;
use crate::store::record::{ChapterRecord, NoticeRecord, Record, StoredFile, Unfinished};
use crate::store::{Commit, CopyState, Tip, refs};
use crate::text::{counted, one_line, shorten};
use crate::{hosts, tokens};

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

/// The session that a notice is about, up to the commit that the child will hang from.
struct Parent {
    key: SessionKey,
    path: Vec<Commit>,
    facts: Facts,
    stop: Option<Unfinished>,
    left: Option<Left>,
    archived: Archived,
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
        let parent = self.bring_up_to_date(session, request)?;
        let retires_plans = request.fork || request.no_plan;
        let planning = parent.facts.planning && !retires_plans;
        let mut note = request.note.clone().filter(|note| !note.trim().is_empty());
        let secrets = note.as_mut().map(|note| self.redact(note)).unwrap_or_default();
        let draft = Draft {
            note,
            ..self.draft(
                &parent,
                request,
                Purpose::HandOff { fork: request.fork, retires_plans, planning },
            )?
        };
        let notice = notice::fit(&draft, &self.limits(&parent, request, request.fold)?)?;

        let title = draft.title.clone();
        let committed = match (&notice.id, request.dry_run) {
            (Some(id), false) => {
                let (root, depth) = parent.base().record.position().unwrap_or_default();
                let file = StoredFile {
                    path: names::notice(root, id),
                    blob: crate::store::Id::of_blob(notice.text.as_bytes()),
                };
                let record = NoticeRecord {
                    title: format!(
                        "{}: {title}",
                        if request.fork { "Fork" } else { "Continuation" }
                    ),
                    id: id.clone(),
                    parent: parent.key.clone(),
                    file,
                    depth,
                    fork: request.fork,
                    retires_plans,
                    planning,
                    volumes: Vec::new(),
                };
                Some((
                    Self::shown(&record.file.path),
                    self.commit_notice(parent.base(), &notice, record, secrets)?,
                ))
            }
            _ => None,
        };
        let (path, commit) = committed.map(|(path, commit)| (path, commit.id.to_string())).unzip();
        Ok(HandedOff {
            notice: notice.text,
            commit,
            budget: notice.budget,
            title,
            planning,
            id: notice.id,
            path,
            parent: parent.key,
            archived: parent.archived,
            child: None,
            clear: None,
        })
    }

    /// What a session needs to go on in place after a compaction. It cannot ask, so it always folds.
    pub(crate) fn checkpoint(&self, session: &Session, request: &HandOff) -> Result<HandedOff> {
        let parent = self.bring_up_to_date(session, request)?;
        let limits = self.limits(&parent, request, true)?;
        let plot = parent.chapters().filter_map(|chapter| chapter.plot.clone()).next_back();
        let room =
            (limits.budget.allowance / 4).min(request.cap.map_or(usize::MAX, |cap| cap / 12));
        let draft = Draft {
            plot,
            request: self.open_request(&parent, room)?,
            ..self.draft(&parent, request, Purpose::Checkpoint)?
        };
        let notice = notice::fit(&draft, &limits)?;
        if !notice.volumes.is_empty() {
            let lock = self.lock()?;
            let transaction = self.store.begin(&lock);
            notice.volumes.iter().try_for_each(|volume| {
                self.store.pin(&transaction, &volume.path, volume.content.as_bytes())
            })?;
            transaction.finish(&self.store)?;
        }
        let (title, planning) = (draft.title, parent.facts.planning);
        Ok(HandedOff {
            notice: notice.text,
            commit: None,
            budget: notice.budget,
            title,
            planning,
            id: None,
            path: None,
            parent: parent.key,
            archived: parent.archived,
            child: None,
            clear: None,
        })
    }

    /// Loading takes longer than all the rest, so it starts first, beside it.
    fn load_tokenizer(&self) {
        let tokenizer = self.settings.tokenizer;
        thread::spawn(move || drop(tokenizer.load()));
    }

    fn bring_up_to_date(&self, session: &Session, request: &HandOff) -> Result<Parent> {
        self.load_tokenizer();
        request.host.as_deref().map(hosts::named).transpose()?;
        let mut archived = Archived::default();
        if let Some(log) = &session.log {
            let reach = if request.unfinished { Reach::Everything } else { Reach::OpenTurn };
            // Chosen ranges may stop short, and a child must not start from a stale chapter.
            for ranges in request.ranges.clone().map(Some).into_iter().chain([None]) {
                let run =
                    self.archive_logs(vec![log.clone()], &Options { reach, quick: false, ranges })?;
                archived.sessions.extend(run.sessions);
                archived.failures.extend(run.failures);
            }
        }
        let live = archived.sessions.iter().rfind(|live| live.key == session.key);
        if let (None, Some(failure)) = (live, archived.failures.first()) {
            return Err(failure.clone());
        }
        archived.failures.iter().for_each(|failure| self.observer.warn(&failure.to_string()));
        let tip = match live.and_then(|live| live.tip.clone()) {
            Some(tip) => tip,
            None => self.tip_of(session)?,
        };
        if session.log.is_none() {
            let days = Timestamp::now().duration_since(tip.time).as_hours().max(0) as usize / 24;
            let (date, age) = (tip.time.strftime("%Y-%m-%d %H:%M UTC"), counted(days, "day"));
            self.observer.note(&format!(
                "The log of {} is not on this machine. Its last chapter is from {date}, {age} old.",
                session.key
            ));
        }

        let mut path = self.store.path_to(&tip)?;
        let ends: Vec<_> =
            (1..=path.len()).filter(|end| path[end - 1].record.chapter().is_some()).collect();
        let is_earlier = request.at.is_some_and(|at| at != ends.len());
        if let Some(at) = request.at.filter(|_| is_earlier) {
            let missing = || {
                Error::usage(format!(
                    "there is no chapter {at}: the path has {}",
                    counted(ends.len(), "chapter")
                ))
                .with_hint("`git chapters show SESSION` lists them")
            };
            path.truncate(*ends.get(at.wrapping_sub(1)).ok_or_else(missing)?);
        }
        let last = path
            .iter()
            .rev()
            .find_map(|commit| commit.record.chapter())
            .ok_or_else(|| Error::damaged("a notice has no chapter before it"))?;
        let (key, live) =
            if is_earlier { (last.session.clone(), None) } else { (session.key.clone(), live) };
        // The turn may have ended after its last entry was archived.
        let stop =
            match live.filter(|live| live.left.is_none()).and_then(|live| live.ending.as_ref()) {
                Some(Outcome::Completed) => None,
                Some(outcome) => last.unfinished.clone().map(|stop| Unfinished {
                    stopped: outcome.why_it_stopped().map(|why| self.redacted(&why)),
                    ..stop
                }),
                None => last.unfinished.clone(),
            };
        let (facts, left) = live.map_or_else(
            || (last.facts.clone(), None),
            |live| (live.facts.clone(), live.left.clone()),
        );
        Ok(Parent { key, path, facts, stop, left, archived })
    }

    fn draft<'a>(
        &self,
        parent: &'a Parent,
        request: &HandOff,
        purpose: Purpose,
    ) -> Result<Draft<'a>> {
        let chapters = parent
            .chapters()
            .map(|chapter| Ok((chapter, self.store.copy_state(&chapter.file)?)))
            .collect::<Result<Vec<_>>>()?;
        let flagged = chapters.iter().filter(|(_, state)| *state != CopyState::Intact).count();
        if flagged > 0 {
            self.observer.warn(&format!(
                "{} modified or missing, and marked ⚠; `git chapters restore` mends that",
                counted(flagged, "chapter copy")
            ));
        }
        let inherited_title = parent.facts.title.as_deref().map(|title| {
            shorten(
                &one_line(
                    title.trim_start_matches(['#', ' ']).trim_start_matches("Continuation: "),
                ),
                100,
            )
        });
        let titles = request
            .title
            .iter()
            .map(|title| one_line(&self.redacted(title)))
            .chain(inherited_title)
            .chain(chapters.last().map(|(last, _)| last.title.clone()));
        Ok(Draft {
            purpose,
            title: titles.into_iter().find(|title| !title.is_empty()).unwrap_or_default(),
            project: Link::of(&self.store)?.map(|link| link.project_line()),
            core_rules: self.core_rules()?,
            session_rules: if request.fork {
                Vec::new()
            } else {
                self.session_rules(&parent.key, &parent.path)?
            },
            plans: if request.fork || request.no_plan {
                Vec::new()
            } else {
                self.plans_along(&parent.path, parent.left.as_ref())
            },
            note: None,
            plot: None,
            request: None,
            stop: parent.stop.clone(),
            unarchived: parent.left.as_ref().map(Left::to_string),
            chapters,
            parent: parent.key.name(),
            root: parent.base().record.position().unwrap_or_default().0,
            folder: self.store.project().folder_from(self.environment.directory()),
            hints: self.settings.retrieval_hints,
        })
    }

    fn limits(&self, parent: &Parent, request: &HandOff, fold: bool) -> Result<Limits> {
        let host = request.host.as_deref().unwrap_or(&parent.key.host);
        Ok(Limits {
            budget: self.budget_for(
                host,
                (request.window, request.system_tokens),
                (host == parent.key.host).then_some(&parent.facts),
            )?,
            tokenizer: self.settings.tokenizer,
            rule_tokens: self.settings.core_rules_budget_tokens,
            page_tokens: self.settings.sizes().target,
            may_fold: fold || self.settings.fold_old_chapters,
            cap: request.cap,
        })
    }

    /// The open turn's prompts, word for word, or a pointer if they would take more than `room` tokens.
    fn open_request(&self, parent: &Parent, room: usize) -> Result<Option<String>> {
        let mut texts = Vec::new();
        for location in parent.stop.iter().flat_map(|stop| &stop.requests) {
            texts.extend(
                self.entry_at(parent.base(), location)?
                    .iter()
                    .flat_map(|entry| entry.texts())
                    .map(str::to_owned),
            );
        }
        let request = Some(texts.join("\n\n")).filter(|request| !request.is_empty());
        Ok(request.map(|request| match tokens::estimate(&request) {
            size if size > room => format!("(about {size} tokens, too long to repeat: read it at the path above before going on)"),
            _ => request,
        }))
    }

    /// The same notice is committed once, so handing off again, or after a crash, adds nothing.
    fn commit_notice(
        &self,
        base: &Commit,
        notice: &Notice,
        mut record: NoticeRecord,
        mut secrets: Vec<Secret>,
    ) -> Result<Commit> {
        let lock = self.lock()?;
        if let Some(commit) = self.store.notice(&record.id)? {
            return Ok(commit);
        }
        // It was read without the lock, and may have been forgotten since.
        let base = crate::store::Store::open(&self.environment)?.commit(base.id)?;
        let transaction = self.store.begin(&lock);
        let mut tip = Tip::new(&self.store, &transaction, Some(&base));
        for volume in &notice.volumes {
            record.volumes.push(tip.add_with_copy(volume.path.clone(), &volume.content)?);
        }
        secrets.iter_mut().for_each(|secret| secret.at += notice.note_at);
        self.hide_in_file(&record.file.path, secrets)?;
        tip.add_with_copy(record.file.path.clone(), &notice.text)?;
        let name = refs::notice(&record.id);
        let commit = tip.commit(Record::Notice(record), base.time)?;
        transaction.move_ref(name, None, Some(commit.id));
        transaction.finish(&self.store)?;
        Ok(commit)
    }
}

impl Parent {
    fn base(&self) -> &Commit {
        self.path.last().expect("a path holds at least its tip")
    }

    fn chapters(&self) -> impl DoubleEndedIterator<Item = &ChapterRecord> {
        self.path.iter().filter_map(|commit| commit.record.chapter())
    }
}
