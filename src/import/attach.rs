//! Finds where a log's new chapters go: on a branch that it extends, beside one that it contradicts,
//! or under the parent that it came from.

use super::forgotten;
use super::matching::{self, Comparison, Likeness};
use super::point::AttachPoint;
use super::progress::Progress;
use super::relatives::Relatives;
use super::steps::StepReader;
use crate::context::Context;
use crate::conversation::{Copied, Header, Kind};
use crate::error::Result;
use crate::logs::fingerprint::{Change, Fingerprint};
use crate::logs::{Log, resume};
use crate::store::record::{Origin, Parent};
use crate::store::{Commit, SessionBranch, Store};

pub struct Start<'a> {
    /// At the first step that the store lacks.
    pub reader: StepReader<'a>,
    /// The log's checksums from before it was read.
    pub fingerprint: Fingerprint,
    pub point: AttachPoint,
    pub was_resumed: bool,
}

pub fn start<'a>(
    cx: &'a Context,
    log: &Log,
    quick: bool,
    relatives: &Relatives,
) -> Result<Start<'a>> {
    let progress = resume::load::<Progress>(&cx.store, log);
    let (fingerprint, change) =
        Fingerprint::of(log, progress.as_ref().map(|last| last.fingerprint), quick)?;
    if let Some((reader, point)) = progress.and_then(|last| resumed(cx, log, last, change)) {
        return Ok(Start { reader, fingerprint, point, was_resumed: true });
    }

    let Some((comparison, branch, mut reader)) = closest_branch(cx, log)? else {
        let (reader, point) = first_point(cx, log, relatives)?;
        return Ok(Start { reader, fingerprint, point, was_resumed: false });
    };
    let point = match comparison {
        Comparison { likeness: Likeness::Differs, matched: None } => {
            let point;
            (reader, point) = first_point(cx, log, relatives)?;
            AttachPoint { diverges: true, ..point }
        }
        Comparison { likeness: Likeness::Differs, matched: Some((base, position)) } => {
            reader = StepReader::open(cx, log, None)?;
            reader.skip_to(position)?;
            AttachPoint { base: Some(base), diverges: true, ..AttachPoint::default() }
        }
        Comparison { likeness, .. } => {
            let is_behind = likeness == Likeness::LogIsShorter;
            if is_behind {
                reader.skip_to(usize::MAX)?;
            }
            AttachPoint {
                branch: Some((branch.name, branch.tip.id)),
                base: Some(branch.tip),
                is_behind,
                ..AttachPoint::default()
            }
        }
    };
    Ok(Start { reader, fingerprint, point, was_resumed: false })
}

/// `None` if the cache no longer holds, or cannot be used.
fn resumed<'a>(
    cx: &'a Context,
    log: &Log,
    last: Progress,
    change: Change,
) -> Option<(StepReader<'a>, AttachPoint)> {
    // A log that is one document may be rewritten anywhere, and gives no resume point.
    let holds = change == Change::None || change == Change::Appended && last.resume_point.is_some();
    let (name, tip) = last.branch.filter(|_| holds)?;
    let base = cx.store.commit(cx.store.resolve(&name).ok()?.filter(|now| *now == tip)?).ok()?;
    let mut reader = match last.end.filter(|_| change == Change::None) {
        Some(end) => StepReader::at_end(cx, log, end).ok()?,
        None => StepReader::open(cx, log, last.resume_point).ok()?,
    };
    reader.skip_to(last.position).ok()?;
    let (base, branch, recent_titles) = (Some(base), Some((name, tip)), last.recent_titles);
    Some((reader, AttachPoint { base, branch, recent_titles, ..AttachPoint::default() }))
}

fn closest_branch<'a>(
    cx: &'a Context,
    log: &Log,
) -> Result<Option<(Comparison, SessionBranch, StepReader<'a>)>> {
    let mut compared = Vec::new();
    for branch in cx.store.branches_of(&log.header.key)? {
        let mut reader = StepReader::open(cx, log, None)?;
        compared.push((
            matching::compare(
                &cx.store,
                &mut reader,
                &branch.tip,
                log.header.copied == Copied::Marked,
            )?,
            branch,
            reader,
        ));
    }
    // The branch that accounts for most of the log, so that nothing is stored a second time.
    Ok(compared.into_iter().max_by_key(|(comparison, ..)| {
        let steps = comparison.matched.as_ref().map_or(0, |(_, steps)| *steps);
        (comparison.likeness == Likeness::LogIsShorter, steps, comparison.likeness)
    }))
}

/// Where a session's first chapter hangs.
fn first_point<'a>(
    cx: &'a Context,
    log: &Log,
    relatives: &Relatives,
) -> Result<(StepReader<'a>, AttachPoint)> {
    let (mut reader, mut point) = attach_among_relatives(cx, log, relatives)?;
    forgotten::skip_forgotten_copy(&cx.store, &log.header, &mut reader, &mut point)?;
    Ok((reader, point))
}

fn attach_among_relatives<'a>(
    cx: &'a Context,
    log: &Log,
    relatives: &Relatives,
) -> Result<(StepReader<'a>, AttachPoint)> {
    let Header { key, parent, copied, subagent, .. } = &log.header;
    let mut candidates = Vec::from_iter(parent.clone());
    if let Copied::Unmarked { opening } = copied {
        let mut alike = relatives.opening_with(cx, opening)?;
        alike.retain(|(other, began)| other != key && *began <= log.header.started);
        candidates.extend(alike.into_iter().map(|(other, _)| other));
    }
    let mut best: Option<(StepReader<'_>, AttachPoint)> = None;
    for candidate in &candidates {
        for branch in cx.store.branches_of(candidate)? {
            let mut reader = StepReader::open(cx, log, None)?;
            let point = point_under(&cx.store, relatives, &branch, log, &mut reader)?;
            let copied =
                |point: &AttachPoint| point.origin.as_ref().map_or(0, |origin| origin.copied);
            let is_better = best.as_ref().is_none_or(|(_, best)| {
                copied(&point) > copied(best) || best.is_uncited && !point.is_uncited
            });
            if is_better && (parent.as_ref() == Some(candidate) || copied(&point) > 0) {
                best = Some((reader, point));
            }
        }
    }
    if let Some(best) = best {
        return Ok(best);
    }

    let mut reader = StepReader::open(cx, log, None)?;
    reader
        .find(|step| matches!(step.entry.kind, Kind::Assistant | Kind::Reasoning | Kind::Call))?;
    let (parent, base) = match (parent, &reader.notice) {
        (Some(parent), _) => (Some(Parent::Session(parent.clone())), None),
        (None, Some(id)) => (Some(Parent::Notice(id.clone())), cx.store.notice(id)?),
        (None, None) => (None, None),
    };
    let (awaits, is_uncited) =
        (parent.clone().filter(|_| base.is_none()), *subagent && base.is_none());
    Ok((
        reader,
        AttachPoint {
            base,
            awaits,
            is_uncited,
            origin: parent.map(|parent| Origin { parent, copied: 0, left_at: None }),
            ..AttachPoint::default()
        },
    ))
}

fn point_under(
    store: &Store,
    relatives: &Relatives,
    parent: &SessionBranch,
    log: &Log,
    reader: &mut StepReader<'_>,
) -> Result<AttachPoint> {
    let header = &log.header;
    let (left, copied) = match header.copied {
        Copied::No => (None, 0),
        // Such a subagent may share its opening with a sibling, but not with its parent.
        Copied::Unmarked { .. }
            if header.subagent && header.parent.as_ref() == Some(&parent.session) =>
        {
            (None, 0)
        }
        _ => matching::find_copy(store, reader, &parent.tip, header.copied == Copied::Marked)
            .map(|copy| (copy.left, copy.entries))?,
    };
    let (anchor, is_cited) = relatives.anchor(store, parent, &header.key, header.started)?;
    let (base, left_at) = match left {
        Some((chapter, number)) if !is_cited => (chapter, Some(number)),
        // A copy that ends before the parent's own chapters holds none of their entries.
        Some((chapter, number)) => (
            anchor,
            Some(if chapter.record.session() == Some(&parent.session) { number } else { 0 }),
        ),
        None => (anchor, None),
    };
    let origin = Origin { parent: Parent::Session(parent.session.clone()), copied, left_at };
    Ok(AttachPoint {
        base: Some(base),
        origin: Some(origin),
        is_uncited: header.subagent && !is_cited,
        ..AttachPoint::default()
    })
}

/// The last commit that a log agrees with, unless it contradicts every branch.
pub fn tip_matching(cx: &Context, log: &Log) -> Result<Option<Commit>> {
    let point = start(cx, log, false, &Relatives::default())?.point;
    Ok(point.base.filter(|_| !point.diverges))
}
