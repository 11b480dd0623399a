//! Keeps the turns that a hook has seen until their chapter is full, so that they outlast their log.

pub mod file;
pub mod page;

use std::collections::HashSet;
use std::path::Path;

use self::file::Heading;
use super::job::Job;
use super::point::AttachPoint;
use super::relatives::Relatives;
use super::steps::StepReader;
use super::writer::{self, ChapterWriter};
use super::{ArchivedSession, Options, Unarchived, forgotten, orphans};
use crate::context::Context;
use crate::conversation::{Kind, SessionKey, Step};
use crate::error::Result;
use crate::hosts::{self, Revision};
use crate::logs::{Log, find};
use crate::store::{Lock, Store};

/// A session's waiting steps, less any that have been archived since.
pub struct Waiting {
    pub heading: Heading,
    pub steps: Vec<Step>,
    point: AttachPoint,
}

impl Waiting {
    pub fn of(store: &Store, key: &SessionKey) -> Result<Option<Self>> {
        Self::read(store, &file::path(store, key))
    }

    /// Every session's. One that cannot be read is a warning.
    pub fn all(cx: &Context) -> Vec<Self> {
        let read = |path| {
            Self::read(&cx.store, path).inspect_err(|fault| cx.observer.warn(&fault.in_full()))
        };
        file::all(&cx.store).iter().filter_map(|path| read(path).ok()?).collect()
    }

    /// Those whose logs are no longer on this machine.
    pub fn without_logs(cx: &Context) -> Vec<Self> {
        let mut all = Self::all(cx);
        all.retain(|waiting| matches!(find::of_session(&cx.store, waiting.key()), Ok(None)));
        all
    }

    pub fn key(&self) -> &SessionKey {
        &self.heading.header.key
    }

    pub fn size(&self) -> Option<Unarchived> {
        let mut size = None;
        self.steps.iter().for_each(|step| Unarchived::add(&mut size, step, &self.heading.unit));
        size
    }

    /// Whether the log goes on with these turns, as far as they are finished. Nothing is taken.
    pub(super) fn is_still_in(&self, reader: &mut StepReader<'_>) -> Result<bool> {
        let is_message = |step: &&Step| matches!(step.entry.kind, Kind::Human | Kind::Assistant);
        let finished =
            self.steps.iter().rposition(|step| step.ends_turn.is_some()).map_or(0, |at| at + 1);
        let mut kept = self.steps[..finished].iter().filter(is_message).peekable();
        reader.find(|step| {
            kept.next_if(|kept| kept.entry.texts().eq(step.entry.texts()));
            kept.peek().is_none()
        })?;
        Ok(kept.peek().is_none())
    }

    /// Commits the steps as the session's next chapters, however few they are.
    pub fn commit(self, cx: &Context, lock: &Lock) -> Result<Option<ArchivedSession>> {
        let Self { heading: Heading { header, source, unit, position, .. }, mut steps, point } =
            self;
        let key = header.key.clone();
        if !steps.iter().any(Step::is_worth_a_chapter)
            || forgotten::is_forgotten(&cx.store, &header)?
        {
            return file::remove(&cx.store, &key).map(|()| None);
        }
        let log =
            Log { host: hosts::named(&key.host)?, source, header, revision: Revision::default() };
        let (transaction, relatives) = (cx.store.begin(lock), Relatives::default());
        let job = Job {
            log: &log,
            options: &Options::default(),
            ranges: None,
            transaction: &transaction,
            relatives: &relatives,
            unfinished: &HashSet::new(),
            tick: &|| {},
        };
        let mut writer = ChapterWriter::new(cx, &job, &point, position)?;
        while steps.iter().any(Step::is_worth_a_chapter) {
            let count = cx.settings.sizes().next_cut(&steps).unwrap_or(steps.len());
            writer.write(steps.drain(..count).collect(), &unit, None)?;
        }
        let written = writer.finish()?;
        let new = written.tip.iter().filter(|_| point.branch.is_none());
        orphans::note(cx, &Vec::from_iter(new.filter_map(|tip| tip.record.chapter())), &relatives)?;
        transaction.finish(&cx.store)?;
        file::remove(&cx.store, &key)?;
        Ok(Some(ArchivedSession::new(key, written.tip, written.chapters, written.facts)))
    }

    fn read(store: &Store, path: &Path) -> Result<Option<Self>> {
        let Some((heading, mut steps)) = file::read(path)? else { return Ok(None) };
        let (key, point) = (&heading.header.key, attach_point(store, &heading)?);
        let archived =
            writer::next_entry_number(store, key, &point)?.saturating_sub(heading.next_entry);
        let mut spoken = steps.iter().enumerate().filter(|(_, step)| step.entry.kind.is_spoken());
        if archived > 0 {
            steps.drain(..spoken.nth(archived).map_or(steps.len(), |(at, _)| at));
        }
        Ok(Some(Self { heading, steps, point }))
    }
}

/// Commits the waiting turns of the sessions whose logs are gone.
pub fn commit_without_logs(cx: &Context) -> Result<Vec<ArchivedSession>> {
    if Waiting::without_logs(cx).is_empty() {
        return Ok(Vec::new());
    }
    let (lock, mut sessions) = (cx.lock()?, Vec::new());
    for waiting in Waiting::without_logs(cx) {
        if let Some(session) = waiting.commit(cx, &lock)? {
            cx.observer.note(&format!(
                "The log of {} is gone; its last turns were kept, and are now archived.",
                session.key
            ));
            sessions.push(session);
        }
    }
    Ok(sessions)
}

fn attach_point(store: &Store, heading: &Heading) -> Result<AttachPoint> {
    let branch = store.branches_of(&heading.header.key)?.into_iter().find(|branch| {
        heading.branch.as_ref().map_or(!heading.diverges, |name| *name == branch.name)
    });
    if let Some(branch) = branch {
        let (base, branch) = (Some(branch.tip.clone()), Some((branch.name, branch.tip.id)));
        return Ok(AttachPoint { base, branch, ..AttachPoint::default() });
    }
    // If a removal has rewritten the base, the session is joined to its parent later.
    let (base, origin) =
        (heading.base.and_then(|id| store.commit(id).ok()), heading.origin.clone());
    let lost = origin.as_ref().filter(|_| base.is_none()).map(|origin| origin.parent.clone());
    Ok(AttachPoint {
        base,
        origin,
        awaits: heading.awaits.clone().or(lost),
        ..AttachPoint::default()
    })
}
