//! How far a log is archived, and how far it has been read beyond that.
//!
//! With this, most hooks read only what the log has gained: no lock, and no object.

use serde::{Deserialize, Serialize};

use super::point::RecentTitles;
use super::steps::{End, ResumePoint, StepReader};
use super::waiting;
use crate::context::Context;
use crate::conversation::Step;
use crate::error::Result;
use crate::hosts::Revision;
use crate::logs::fingerprint::{Change, Fingerprint};
use crate::logs::{Log, resume};
use crate::store::{Id, Store};

#[derive(Serialize, Deserialize)]
pub struct Progress {
    /// Of the log when it was last read.
    pub fingerprint: Fingerprint,
    pub revision: Revision,
    /// The branch that the log matched, and its tip then.
    pub branch: Option<(String, Id)>,
    /// How many of the log's steps that branch holds.
    pub position: usize,
    pub recent_titles: Option<RecentTitles>,
    pub resume_point: Option<ResumePoint>,
    /// Nothing that was read is left to archive.
    pub is_complete: bool,
    /// Spares reading a complete log again, if it could only be read from its start.
    pub end: Option<End>,
    pub pending: Pending,
    /// Of the file that keeps the pending steps, if one does.
    pub waiting_length: Option<u64>,
}

/// The steps that were read and not archived.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    /// `None` if the log can only be read from its start.
    end: Option<ResumePoint>,
    /// The weight of those before `end`.
    tokens: usize,
}

impl Pending {
    /// `steps` are what `reader` gave beyond the `earlier_tokens` that were pending already.
    pub fn after(reader: &mut StepReader<'_>, steps: &[Step], earlier_tokens: usize) -> Self {
        let end = reader.resume_point_at(usize::MAX).cloned();
        let count = end.as_ref().map_or(0, ResumePoint::position);
        let weights = steps.iter().filter(|step| step.index < count).map(|step| step.tokens);
        Self { end, tokens: earlier_tokens + weights.sum::<usize>() }
    }
}

/// Whether a log is known to be archived whole, and has not been written to since.
pub fn is_up_to_date(store: &Store, log: &Log) -> bool {
    resume::load::<Progress>(store, log)
        .is_some_and(|last| last.is_complete && last.revision == log.revision)
}

pub fn has_only_grown(store: &Store, log: &Log, quick: bool) -> bool {
    resume::load::<Progress>(store, log).is_some_and(|last| {
        match Fingerprint::of(log, Some(last.fingerprint), quick) {
            Ok((_, Change::None)) => true,
            Ok((_, Change::Appended)) => last.pending.end.is_some(),
            _ => false,
        }
    })
}

/// When in doubt the answer is no, and the full reading that follows names any fault.
pub fn is_short_of_a_chapter(cx: &Context, log: &Log) -> bool {
    resume::load(&cx.store, log).is_some_and(|progress| read_on(cx, log, progress).unwrap_or(false))
}

fn read_on(cx: &Context, log: &Log, progress: Progress) -> Result<bool> {
    let Some(length) = progress.waiting_length else { return Ok(false) };
    let (fingerprint, change) = Fingerprint::of(log, Some(progress.fingerprint), true)?;
    let (Change::Appended, Some(start)) = (change, progress.pending.end) else {
        return Ok(change == Change::None);
    };
    let mut reader = StepReader::open(cx, log, Some(start))?;
    let (mut steps, mut tokens) = (Vec::new(), progress.pending.tokens);
    while let Some(step) = reader.next()? {
        tokens += step.tokens;
        if step.plan.is_some() || tokens >= cx.settings.sizes().target {
            return Ok(false);
        }
        steps.push(step);
    }
    let waiting_length = waiting::file::append(&cx.store, &log.header.key, length, &steps);
    if waiting_length.is_none() {
        return Ok(false);
    }
    let pending = Pending::after(&mut reader, &steps, progress.pending.tokens);
    let revision = log.revision;
    resume::save(
        &cx.store,
        log,
        &Progress {
            fingerprint,
            revision,
            is_complete: false,
            pending,
            waiting_length,
            ..progress
        },
    );
    Ok(true)
}
