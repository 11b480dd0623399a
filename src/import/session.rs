//! Archives one session: how far into its log to go, and when to cut.

use super::attach::{self, Start};
use super::pending::Pending;
use super::ranges::{self, Range};
use super::relatives::Openings;
use super::report::{Archived, ArchivedSession, Unarchived};
use super::resume::ImportState;
use super::steps::StepReader;
use super::writer::ChapterWriter;
use super::{Options, Reach, forgotten};
use crate::chapter::cut::Sizes;
use crate::context::Context;
use crate::conversation::{Kind, Step};
use crate::error::Result;
use crate::logs::Log;
use crate::rules::session;
use crate::store::{Transaction, refs};

/// A turn is held in memory until it ends. Past this size its full chapters are committed anyway.
const LARGEST_HELD_BYTES: usize = 24 << 20;

pub struct Job<'a> {
    pub log: &'a Log,
    pub options: &'a Options,
    pub ranges: Option<&'a [Range]>,
    pub transaction: &'a Transaction<'a>,
    pub openings: &'a Openings,
    /// What this run has archived so far, parents included.
    pub earlier: &'a Archived,
    pub tick: &'a (dyn Fn() + Sync),
}

pub struct SessionResult {
    pub log: Log,
    pub report: ArchivedSession,
    /// The session got a new line.
    pub is_new: bool,
    pub new_subagents: Vec<String>,
    /// To be kept once the transaction is.
    pub bookmark: Option<ImportState>,
}

pub fn archive_session(cx: &Context, job: &Job<'_>) -> Result<SessionResult> {
    let (log, header) = (job.log, &job.log.header);
    let Start { mut reader, seen, place } =
        attach::start(cx, log, job.options.quick, job.openings)?;
    let parent_is_unfinished = || {
        job.earlier
            .sessions
            .iter()
            .any(|parent| Some(&parent.key) == header.parent.as_ref() && parent.left.is_some())
    };
    let reach = match job.options.reach {
        // It will hang from the chapter that started it, so it waits for that.
        _ if place.is_uncited && parent_is_unfinished() => None,
        Reach::FullChapters if header.subagent => Some(Reach::FinishedTurns),
        reach => Some(reach),
    };

    let mut writer = ChapterWriter::new(cx, job, &place, reader.position())?;
    let rest = match (reach, job.ranges) {
        (None, _) => read_all(&mut reader)?,
        (Some(reach), Some(ranges)) => ranges::write(ranges, reach, &mut reader, &mut writer)?,
        (Some(reach), None) => {
            write_chapters(cx.settings.sizes(), reach, &mut reader, &mut writer)?
        }
    };

    let (written, mut line) = (writer.finish(), place.line.clone());
    session::add_session_rules(&cx.store, job.transaction, &header.key, &written.rules)?;
    if let (Some(first), Some(tip)) = (&written.first_path, &written.tip) {
        let name =
            line.as_ref().map_or_else(|| refs::line(&header.key, first), |(name, _)| name.clone());
        job.transaction.move_ref(name.clone(), line.map(|(_, old)| old), Some(tip.id));
        line = Some((name, tip.id));
        if place.diverges {
            cx.observer.warn(&format!(
                "{}: its log differs from what was archived, from chapter {} on; both versions are kept, and `git chapters log` shows them",
                header.key, written.chapters[0].number
            ));
        }
    }
    reader
        .remarks()
        .iter()
        .for_each(|remark| cx.observer.warn(&format!("{}: {remark}", header.key)));

    let mut left = None;
    rest.iter().for_each(|step| Unarchived::add(&mut left, step, reader.unit()));
    let worktree = &cx.store.project().worktree;
    let bookmark = (!place.is_behind).then(|| ImportState {
        writer: ImportState::writer(),
        key: header.key.clone(),
        source: log.source.clone(),
        directory: (!header.subagent)
            .then(|| header.directory.as_ref().unwrap_or(worktree).clone()),
        active: log.last_written(),
        seen,
        line,
        position: written.position,
        recent_titles: written.recent_titles,
        resume_point: reader.resume_point_at(written.position).cloned(),
        is_complete: rest.is_empty(),
        pending: Pending::after(log, &mut reader, &rest, 0),
    });
    let report = ArchivedSession {
        id: header.key.name(),
        host: header.key.host.clone(),
        commit: written.tip.as_ref().map(|tip| tip.id.to_string()),
        chapters: written.chapters,
        left,
        key: header.key.clone(),
        tip: written.tip,
        facts: if place.is_behind { written.facts } else { reader.facts().clone() },
        ending: reader.ending().filter(|_| !place.is_behind).cloned(),
    };
    let is_new = place.line.is_none() && !report.chapters.is_empty();
    Ok(SessionResult {
        log: log.clone(),
        report,
        is_new,
        new_subagents: written.subagents,
        bookmark,
    })
}

/// What a log holds that the store does not.
pub fn unarchived(cx: &Context, log: &Log) -> Result<Option<Unarchived>> {
    if forgotten::is_forgotten(&cx.store, &log.header)? {
        return Ok(None);
    }
    let (mut reader, mut left) =
        (attach::start(cx, log, false, &Openings::default())?.reader, None);
    while let Some(step) = reader.next()? {
        Unarchived::add(&mut left, &step, reader.unit());
        reader.resume_point_at(step.index);
    }
    Ok(left)
}

pub fn read_all(reader: &mut StepReader<'_>) -> Result<Vec<Step>> {
    std::iter::from_fn(|| reader.next().transpose()).collect()
}

/// Commits as much of the log as `reach` allows, and returns the rest.
fn write_chapters(
    sizes: Sizes,
    reach: Reach,
    reader: &mut StepReader<'_>,
    writer: &mut ChapterWriter<'_>,
) -> Result<Vec<Step>> {
    let (mut held, mut held_bytes) = (Vec::new(), 0);
    let mut write_full = |held: &mut Vec<Step>, reader: &mut StepReader<'_>| -> Result<()> {
        while let Some(count) = sizes.next_cut(held) {
            let position = writer.write(held.drain(..count).collect(), reader.unit(), None)?;
            reader.resume_point_at(position);
        }
        Ok(())
    };
    while let Some(step) = reader.next()? {
        held_bytes += step.entry.bytes();
        let may_cut = step.ends_turn.is_some() || held_bytes > LARGEST_HELD_BYTES;
        mark_rewound(&mut held, step.rewinds);
        held.push(step);
        if may_cut {
            write_full(&mut held, reader)?;
            held_bytes = 0;
        }
    }

    let rest = held.split_off(within_reach(&held, reach));
    write_full(&mut held, reader)?;
    let is_full = held.iter().map(|step| step.tokens).sum::<usize>() >= sizes.target;
    if !held.iter().any(Step::is_worth_a_chapter) || reach == Reach::FullChapters && !is_full {
        held.extend(rest);
        return Ok(held);
    }
    if let (Some(last), false) = (held.last_mut(), rest.iter().any(Step::is_worth_a_chapter)) {
        // A title or a change of mode often follows the turn's end.
        last.facts = reader.facts().clone().into();
    }
    writer.write(held, reader.unit(), None)?;
    Ok(rest)
}

/// How many of the log's last steps `reach` takes.
pub fn within_reach(steps: &[Step], reach: Reach) -> usize {
    let after_last =
        |wanted: fn(&Step) -> bool| steps.iter().rposition(wanted).map_or(0, |at| at + 1);
    let finished = after_last(|step| step.ends_turn.is_some());
    let answered =
        after_last(|step| matches!(step.entry.kind, Kind::Result | Kind::Human | Kind::Report))
            .max(finished);
    let end = match reach {
        Reach::FullChapters | Reach::FinishedTurns => finished,
        Reach::OpenTurn if steps[answered..].iter().any(|step| step.entry.kind == Kind::Call) => {
            answered
        }
        Reach::OpenTurn | Reach::Everything => steps.len(),
    };
    if steps[end..].iter().any(|step| step.entry.kind.is_spoken()) { end } else { steps.len() }
}

/// Marks the abandoned turns that are not committed yet. The remark that follows covers the others.
fn mark_rewound(held: &mut [Step], mut turns: usize) {
    let mut in_turn = false;
    for step in held.iter_mut().rev().filter(|step| !step.entry.rewound) {
        if in_turn && step.ends_turn.is_some() {
            (turns, in_turn) = (turns - 1, false);
        }
        if turns == 0 {
            return;
        }
        in_turn |= step.entry.kind == Kind::Human;
        step.entry.rewound = step.entry.kind.is_spoken();
    }
}
