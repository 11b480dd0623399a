//! Tells whether a growing log has filled a chapter yet, by reading only what it has gained.
//!
//! Most turns fill none, so this is all that most hooks do: no lock, and no object read.

use serde::{Deserialize, Serialize};

use super::resume;
use super::steps::{ResumePoint, StepReader};
use crate::context::Context;
use crate::conversation::Step;
use crate::error::Result;
use crate::logs::Log;

/// How far a log has been weighed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pending {
    log_bytes: u64,
    /// `None` if the log can only be read from its start.
    resume_point: Option<ResumePoint>,
    /// The weight of the steps before the resume_point that are not archived.
    waiting_tokens: usize,
}

impl Pending {
    /// `steps` are what `reader` gave beyond the `earlier_tokens` that were waiting already.
    pub fn after(
        log: &Log,
        reader: &mut StepReader<'_>,
        steps: &[Step],
        earlier_tokens: usize,
    ) -> Self {
        let resume_point = reader.resume_point_at(usize::MAX).cloned();
        let end = resume_point.as_ref().map_or(0, ResumePoint::position);
        let weighed: usize =
            steps.iter().filter(|step| step.index < end).map(|step| step.tokens).sum();
        Self { log_bytes: log.bytes, resume_point, waiting_tokens: earlier_tokens + weighed }
    }
}

/// When in doubt the answer is no, and the full reading that follows names any fault.
pub fn is_short_of_a_chapter(cx: &Context, log: &Log) -> bool {
    let Some(mut bookmark) = resume::bookmark(&cx.store, &log.header.key)
        .filter(|bookmark| bookmark.is_of(log) && bookmark.seen.seems_to_hold(&log.source.path))
    else {
        return false;
    };
    if log.bytes <= bookmark.pending.log_bytes {
        // A database may keep its newest rows in another file.
        return log.bytes == bookmark.pending.log_bytes && log.source.part.is_none();
    }
    let Ok(Some(pending)) = advance(cx, log, bookmark.pending) else { return false };
    (bookmark.pending, bookmark.active) = (pending, log.last_written());
    resume::write_bookmark(&cx.store, &bookmark);
    true
}

/// `None` as soon as there is enough for a chapter.
fn advance(cx: &Context, log: &Log, from: Pending) -> Result<Option<Pending>> {
    let Some(resume_point) = from.resume_point else { return Ok(None) };
    let mut reader = StepReader::open(cx, log, Some(resume_point))?;
    let (mut steps, mut tokens) = (Vec::new(), from.waiting_tokens);
    while let Some(step) = reader.next()? {
        tokens += step.tokens;
        if step.plan.is_some() || tokens >= cx.settings.sizes().target {
            return Ok(None);
        }
        steps.push(step);
    }
    Ok(Some(Pending::after(log, &mut reader, &steps, from.waiting_tokens)))
}
