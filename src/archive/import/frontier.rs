//! Tells whether a growing log has filled a chapter yet, by reading only what it has gained.
//!
//! Most turns fill none, so this is all that most hooks do: no lock, and no object read.

use serde::{Deserialize, Serialize};

use super::Log;
use super::feed::{Feed, Snapshot};
use crate::archive::Archive;
use crate::conversation::Step;
use crate::error::Result;

/// How far a log has been weighed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Frontier {
    log_bytes: u64,
    /// `None` if the log can only be read from its start.
    snapshot: Option<Snapshot>,
    /// The weight of the steps before the snapshot that are not archived.
    waiting_tokens: usize,
}

impl Frontier {
    /// `steps` are what `feed` gave beyond the `earlier_tokens` that were waiting already.
    pub fn after(log: &Log, feed: &mut Feed<'_>, steps: &[Step], earlier_tokens: usize) -> Self {
        let snapshot = feed.snapshot_at(usize::MAX).cloned();
        let end = snapshot.as_ref().map_or(0, Snapshot::position);
        let weighed: usize =
            steps.iter().filter(|step| step.index < end).map(|step| step.tokens).sum();
        Self { log_bytes: log.bytes, snapshot, waiting_tokens: earlier_tokens + weighed }
    }
}

impl Archive {
    /// When in doubt the answer is no, and the full reading that follows names any fault.
    pub(super) fn is_short_of_a_chapter(&self, log: &Log) -> bool {
        let Some(mut bookmark) = self.bookmark(&log.header.key).filter(|bookmark| {
            bookmark.is_of(log) && bookmark.seen.seems_to_hold(&log.source.path)
        }) else {
            return false;
        };
        if log.bytes <= bookmark.frontier.log_bytes {
            // A database may keep its newest rows in another file.
            return log.bytes == bookmark.frontier.log_bytes && log.source.part.is_none();
        }
        let Ok(Some(frontier)) = self.advance(log, bookmark.frontier) else { return false };
        (bookmark.frontier, bookmark.active) = (frontier, log.last_written());
        self.write_bookmark(&bookmark);
        true
    }

    /// `None` as soon as there is enough for a chapter.
    fn advance(&self, log: &Log, from: Frontier) -> Result<Option<Frontier>> {
        let Some(snapshot) = from.snapshot else { return Ok(None) };
        let mut feed = Feed::open(self, log, Some(snapshot))?;
        let (mut steps, mut tokens) = (Vec::new(), from.waiting_tokens);
        while let Some(step) = feed.next()? {
            tokens += step.tokens;
            if step.plan.is_some() || tokens >= self.settings.sizes().target {
                return Ok(None);
            }
            steps.push(step);
        }
        Ok(Some(Frontier::after(log, &mut feed, &steps, from.waiting_tokens)))
    }
}
