//! Archives one session, from where the store left off.

use super::attach::{self, Start};
use super::job::Job;
use super::progress::{self, Pending, Progress};
use super::relatives::Relatives;
use super::report::{ArchivedSession, Unarchived};
use super::waiting::file::Heading;
use super::waiting::{self, Waiting};
use super::writer::ChapterWriter;
use super::{Reach, cutting, forgotten, ranges};
use crate::context::Context;
use crate::conversation::Step;
use crate::error::Result;
use crate::logs::{Log, resume};
use crate::store::{Commit, Store};

pub struct SessionResult {
    pub log: Log,
    pub report: ArchivedSession,
    /// The session got a new branch.
    pub is_new: bool,
    /// It went on from where the cache said that it had stopped.
    pub was_resumed: bool,
    /// What the new chapters were committed on.
    pub base: Option<Commit>,
    pub new_subagents: Vec<String>,
    pub progress: Option<Progress>,
    waiting: Option<(Heading, Vec<Step>)>,
}

pub fn archive_session(cx: &Context, job: &Job<'_>) -> Result<SessionResult> {
    let (log, header) = (job.log, &job.log.header);
    let Start { mut reader, fingerprint, point, was_resumed } =
        attach::start(cx, log, job.options.quick, job.relatives)?;
    let parent_is_unfinished =
        header.parent.as_ref().is_some_and(|key| job.unfinished.contains(key));
    let reach = match job.options.reach {
        // It will hang from the chapter that started it, so it waits for that.
        _ if point.is_uncited && parent_is_unfinished => None,
        Reach::FullChapters if header.subagent => Some(Reach::FinishedTurns),
        reach => Some(reach),
    };

    let mut writer = ChapterWriter::new(cx, job, &point, reader.position())?;
    let rest = match (reach, job.ranges) {
        (None, _) => cutting::read_all(&mut reader)?,
        (Some(reach), Some(ranges)) => ranges::write(ranges, reach, &mut reader, &mut writer)?,
        (Some(reach), None) => {
            cutting::write_chapters(log, cx.settings.sizes(), reach, &mut reader, &mut writer)?
        }
    };

    let next_entry = writer.next_entry;
    let written = writer.finish()?;
    if let Some(first) = written.chapters.first().filter(|_| point.diverges) {
        cx.observer.warn(&format!(
            "{}: its log differs from what was archived, from chapter {} on; both versions are kept, and `git chapters log` shows them",
            header.key, first.number
        ));
    }
    for remark in reader.remarks() {
        cx.observer.warn(&format!("{}: {remark}", header.key));
    }

    let mut left = None;
    rest.iter().for_each(|step| Unarchived::add(&mut left, step, reader.unit()));
    let progress = (!point.is_behind).then(|| Progress {
        fingerprint,
        revision: log.revision,
        branch: written.branch.clone(),
        position: written.position,
        recent_titles: written.recent_titles,
        resume_point: reader.resume_point_at(written.position).cloned(),
        is_complete: rest.is_empty(),
        end: reader.end().filter(|_| rest.is_empty()),
        pending: Pending::after(&mut reader, &rest, 0),
        waiting_length: None,
    });
    let is_kept = job.options.reach == Reach::FullChapters && !header.subagent && !point.is_behind;
    let heading = is_kept.then(|| Heading {
        header: header.clone(),
        source: log.source.clone(),
        unit: reader.unit().to_owned(),
        position: written.position,
        next_entry,
        branch: written.branch.map(|(name, _)| name),
        diverges: point.diverges,
        base: point.base.as_ref().map(|base| base.id),
        origin: point.origin,
        awaits: point.awaits,
    });
    let facts = if point.is_behind { written.facts } else { reader.facts().clone() };
    let report = ArchivedSession {
        left,
        ending: reader.ending().filter(|_| !point.is_behind).cloned(),
        ..ArchivedSession::new(header.key.clone(), written.tip, written.chapters, facts)
    };
    Ok(SessionResult {
        log: log.clone(),
        is_new: point.branch.is_none() && !report.chapters.is_empty(),
        report,
        was_resumed,
        base: point.base,
        new_subagents: written.subagents,
        progress,
        waiting: heading.map(|heading| (heading, rest)),
    })
}

impl SessionResult {
    /// Call once the transaction is finished.
    pub fn keep_the_rest(&mut self, store: &Store) -> Result<()> {
        let mut length = None;
        if let Some((heading, steps)) = self.waiting.take() {
            length = Some(waiting::file::write(store, &heading, steps)?);
        } else if self.report.left.as_ref().is_none_or(|left| !left.holds_turn_end) {
            waiting::file::remove(store, &self.report.key)?;
        }
        if let Some(progress) = &mut self.progress {
            progress.waiting_length = length;
            resume::save(store, &self.log, progress);
        }
        Ok(())
    }
}

/// The turns that were kept for `log` and that it no longer holds, as after a revert.
pub fn dropped_by(cx: &Context, log: &Log, quick: bool) -> Result<Option<Waiting>> {
    if !waiting::file::path(&cx.store, &log.header.key).exists()
        || progress::has_only_grown(&cx.store, log, quick)
    {
        return Ok(None);
    }
    let Some(waiting) = Waiting::of(&cx.store, &log.header.key)? else { return Ok(None) };
    let mut reader = attach::start(cx, log, quick, &Relatives::default())?.reader;
    Ok((!waiting.is_still_in(&mut reader)?).then_some(waiting))
}

/// What a log holds that the store does not.
pub fn unarchived(cx: &Context, log: &Log, relatives: &Relatives) -> Result<Option<Unarchived>> {
    if forgotten::is_forgotten(&cx.store, &log.header)? {
        return Ok(None);
    }
    let (mut reader, mut left) = (attach::start(cx, log, false, relatives)?.reader, None);
    let mut last_record = None;
    while let Some(step) = reader.next()? {
        last_record = last_record.max(step.entry.time);
        Unarchived::add(&mut left, &step, reader.unit());
        reader.resume_point_at(step.index);
    }
    let is_still = log.is_still(last_record);
    Ok(left.map(|left| Unarchived { holds_turn_end: left.holds_turn_end || is_still, ..left }))
}
