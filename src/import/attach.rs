//! Finds where a log's new chapters go: on a line that it extends, beside one that it contradicts,
//! or under the parent that it came from.

use super::matching::{self, Comparison, Likeness};
use super::relatives::Openings;
use super::steps::StepReader;
use super::titles::Recent;
use super::{forgotten, resume};
use crate::context::Context;
use crate::conversation::{Copied, Header, Kind, SessionKey};
use crate::error::Result;
use crate::logs::Log;
use crate::logs::fingerprint::Fingerprint;
use crate::store::record::{Origin, Parent};
use crate::store::{Commit, Id, SessionBranch, Store};

pub struct Start<'a> {
    /// At the first step that the store lacks.
    pub reader: StepReader<'a>,
    /// The log's checksums from before it was read.
    pub seen: Fingerprint,
    pub place: AttachPoint,
}

#[derive(Default)]
pub struct AttachPoint {
    /// What the next chapter is committed on.
    pub base: Option<Commit>,
    /// The line to move. Without one, the next chapter starts a line.
    pub line: Option<(String, Id)>,
    /// The log ends within `line`, so its end says nothing about the session's.
    pub is_behind: bool,
    /// The log contradicts every line.
    pub diverges: bool,
    /// For a session's first chapter.
    pub origin: Option<Origin>,
    pub awaits: Option<Parent>,
    /// A subagent whose parent is stored, but not the chapter that started it.
    pub is_uncited: bool,
    /// Those that lead up to `base`, if a bookmark has them.
    pub recent_titles: Option<Recent>,
}

pub fn start<'a>(
    cx: &'a Context,
    log: &Log,
    quick: bool,
    openings: &Openings,
) -> Result<Start<'a>> {
    let bookmark =
        resume::bookmark(&cx.store, &log.header.key).filter(|bookmark| bookmark.is_of(log));
    let earlier = bookmark.as_ref().map(|bookmark| bookmark.seen);
    let (seen, has_only_grown) = Fingerprint::of(&log.source.path, earlier, quick)?;
    if let Some(bookmark) = bookmark.filter(|_| has_only_grown)
        && let Some((name, tip)) = bookmark.line
        && cx.store.resolve(&name)? == Some(tip)
        // A log that is one document may be rewritten anywhere, and gives no resume_point.
        && (bookmark.resume_point.is_some() || bookmark.seen.bytes() == seen.bytes())
    {
        let mut reader = StepReader::open(cx, log, bookmark.resume_point)?;
        reader.skip_to(bookmark.position)?;
        return Ok(Start {
            reader,
            seen,
            place: AttachPoint {
                base: Some(cx.store.commit(tip)?),
                line: Some((name, tip)),
                recent_titles: bookmark.recent_titles,
                ..AttachPoint::default()
            },
        });
    }

    let Some((comparison, line, mut reader)) = closest_line(cx, log)? else {
        let (reader, place) = first_place(cx, log, openings)?;
        return Ok(Start { reader, seen, place });
    };
    let place = match comparison {
        Comparison { likeness: Likeness::Differs, matched: None } => {
            let place;
            (reader, place) = first_place(cx, log, openings)?;
            AttachPoint { diverges: true, ..place }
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
                line: Some((line.name, line.tip.id)),
                base: Some(line.tip),
                is_behind,
                ..AttachPoint::default()
            }
        }
    };
    Ok(Start { reader, seen, place })
}

fn closest_line<'a>(
    cx: &'a Context,
    log: &Log,
) -> Result<Option<(Comparison, SessionBranch, StepReader<'a>)>> {
    let mut compared = Vec::new();
    for line in cx.store.branches_of(&log.header.key)? {
        let mut reader = StepReader::open(cx, log, None)?;
        compared.push((
            matching::compare(
                &cx.store,
                &mut reader,
                &line.tip,
                log.header.copied == Copied::Marked,
            )?,
            line,
            reader,
        ));
    }
    // The line that accounts for most of the log, so that nothing is stored a second time.
    Ok(compared.into_iter().max_by_key(|(comparison, ..)| {
        let steps = comparison.matched.as_ref().map_or(0, |(_, steps)| *steps);
        (comparison.likeness == Likeness::LogIsShorter, steps, comparison.likeness)
    }))
}

/// Where a session's first chapter hangs.
fn first_place<'a>(
    cx: &'a Context,
    log: &Log,
    openings: &Openings,
) -> Result<(StepReader<'a>, AttachPoint)> {
    let (mut reader, mut place) = attach_among_relatives(cx, log, openings)?;
    forgotten::skip_forgotten_copy(&cx.store, &log.header, &mut reader, &mut place)?;
    Ok((reader, place))
}

fn attach_among_relatives<'a>(
    cx: &'a Context,
    log: &Log,
    openings: &Openings,
) -> Result<(StepReader<'a>, AttachPoint)> {
    let Header { key, parent, copied, subagent, .. } = &log.header;
    let candidates = match (parent, copied) {
        (Some(parent), _) => vec![parent.clone()],
        (None, Copied::Unmarked { opening }) => openings
            .sessions(cx, opening)?
            .into_iter()
            .filter(|(other, began)| other != key && *began <= log.header.started)
            .map(|(other, _)| other)
            .collect(),
        (None, _) => Vec::new(),
    };
    let mut best: Option<(StepReader<'_>, AttachPoint)> = None;
    for candidate in &candidates {
        for line in cx.store.branches_of(candidate)? {
            let mut reader = StepReader::open(cx, log, None)?;
            let place = place_under(&cx.store, &line, log, &mut reader)?;
            let copied =
                |place: &AttachPoint| place.origin.as_ref().map_or(0, |origin| origin.copied);
            let is_better = best.as_ref().is_none_or(|(_, best)| {
                copied(&place) > copied(best) || best.is_uncited && !place.is_uncited
            });
            if is_better && (parent.is_some() || copied(&place) > 0) {
                best = Some((reader, place));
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

fn place_under(
    store: &Store,
    parent: &SessionBranch,
    log: &Log,
    reader: &mut StepReader<'_>,
) -> Result<AttachPoint> {
    let header = &log.header;
    let (left, copied) = match header.copied {
        Copied::No => (None, 0),
        _ => matching::find_copy(store, reader, &parent.tip, header.copied == Copied::Marked)
            .map(|copy| (copy.left, copy.entries))?,
    };
    let (anchor, is_cited) = anchor(store, parent, &header.key, header.started)?;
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

/// The chapter of `parent` that cites `child`, else the one during which it began; and which it is.
pub fn anchor(
    store: &Store,
    parent: &SessionBranch,
    child: &SessionKey,
    started: Option<jiff::Timestamp>,
) -> Result<(Commit, bool)> {
    let (chapters, name) = (store.own_chapters(&parent.tip)?, child.name());
    let citing = chapters.iter().find(|commit| {
        commit.record.chapter().is_some_and(|chapter| chapter.subagents.contains(&name))
    });
    let during =
        chapters.iter().find(|commit| started.is_some_and(|started| commit.time > started));
    Ok((citing.or(during).unwrap_or(&parent.tip).clone(), citing.is_some()))
}

/// The last commit that a log agrees with, unless it contradicts every line.
pub fn line_matching(cx: &Context, log: &Log) -> Result<Option<Commit>> {
    let place = start(cx, log, false, &Openings::default())?.place;
    Ok(place.base.filter(|_| !place.diverges))
}
