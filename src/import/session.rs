//! Archives one session, from where the store left off.

use super::attach::{self, Start};
use super::job::Job;
use super::progress::{Pending, Progress};
use super::relatives::Relatives;
use super::report::{ArchivedSession, Unarchived};
use super::writer::ChapterWriter;
use super::{Reach, cutting, forgotten, ranges};
use crate::context::Context;
use crate::error::Result;
use crate::logs::Log;
use crate::rules::session::add_session_rules;
use crate::store::refs;

pub struct SessionResult {
    pub log: Log,
    pub report: ArchivedSession,
    /// The session got a new branch.
    pub is_new: bool,
    /// It went on from where the cache said that it had stopped.
    pub was_resumed: bool,
    pub new_subagents: Vec<String>,
    /// To be kept once the transaction is.
    pub progress: Option<Progress>,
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

    let (written, mut branch) = (writer.finish(), point.branch.clone());
    add_session_rules(&cx.store, job.transaction, &header.key, &written.rules)?;
    if let (Some(first), Some(tip)) = (&written.first_path, &written.tip) {
        let (name, old) = branch.unzip();
        let name = name.unwrap_or_else(|| refs::line(&header.key, first));
        job.transaction.move_ref(name.clone(), old, Some(tip.id));
        branch = Some((name, tip.id));
        if point.diverges {
            cx.observer.warn(&format!(
                "{}: its log differs from what was archived, from chapter {} on; both versions are kept, and `git chapters log` shows them",
                header.key, written.chapters[0].number
            ));
        }
    }
    for remark in reader.remarks() {
        cx.observer.warn(&format!("{}: {remark}", header.key));
    }

    let mut left = None;
    rest.iter().for_each(|step| Unarchived::add(&mut left, step, reader.unit()));
    let progress = (!point.is_behind).then(|| Progress {
        fingerprint,
        revision: log.revision,
        branch,
        position: written.position,
        recent_titles: written.recent_titles,
        resume_point: reader.resume_point_at(written.position).cloned(),
        is_complete: rest.is_empty(),
        pending: Pending::after(&mut reader, &rest, 0),
    });
    let report = ArchivedSession {
        id: header.key.name(),
        host: header.key.host.clone(),
        commit: written.tip.as_ref().map(|tip| tip.id.to_string()),
        chapters: written.chapters,
        left,
        key: header.key.clone(),
        tip: written.tip,
        facts: if point.is_behind { written.facts } else { reader.facts().clone() },
        ending: reader.ending().filter(|_| !point.is_behind).cloned(),
    };
    let is_new = point.branch.is_none() && !report.chapters.is_empty();
    Ok(SessionResult {
        log: log.clone(),
        report,
        is_new,
        was_resumed,
        new_subagents: written.subagents,
        progress,
    })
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
