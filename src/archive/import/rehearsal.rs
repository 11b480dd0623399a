//! Archives a log into a scratch store. The same log in the same steps gives the same objects, so
//! this can make again what the real store has lost.

use std::sync::Arc;

use super::kin::Openings;
use super::session::Job;
use super::{Archived, Log, Options, Range, Reach};
use crate::archive::{Archive, Observer};
use crate::error::Result;
use crate::store::{Lock, Store};

/// A chapter as it was cut and labelled before.
pub struct Outline {
    pub entries: usize,
    pub title: String,
    pub summary: String,
}

/// Whatever there is to say about the log was said when it was archived.
struct Silence;

impl Observer for Silence {
    fn warn(&self, _message: &str) {}
}

impl Archive {
    /// With no outlines, the cuts are those of a first run.
    pub(in crate::archive) fn rehearse(
        &self,
        lock: &Lock,
        scratch: &Store,
        log: &Log,
        outlines: &[Outline],
    ) -> Result<()> {
        let archive =
            Self { store: scratch.reopened(), observer: Arc::new(Silence), ..self.clone() };
        if outlines.is_empty() {
            let reaches = [Reach::FinishedTurns, Reach::OpenTurn, Reach::Everything];
            return reaches
                .into_iter()
                .try_for_each(|reach| archive.take_part(lock, log, reach, None));
        }
        let mut next = archive.segment(log)?.first().map_or(1, |turn| turn.from);
        let range = |Outline { entries, title, summary }: &Outline| {
            next += entries;
            Range {
                from: next - entries,
                to: next - 1,
                title: title.clone(),
                summary: summary.clone(),
            }
        };
        archive.take_part(
            lock,
            log,
            Reach::Everything,
            Some(&Vec::from_iter(outlines.iter().map(range))),
        )
    }

    fn take_part(
        &self,
        lock: &Lock,
        log: &Log,
        reach: Reach,
        ranges: Option<&[Range]>,
    ) -> Result<()> {
        let transaction = self.store.begin(lock);
        self.archive_session(&Job {
            log,
            options: &Options { reach, ..Options::default() },
            ranges,
            transaction: &transaction,
            openings: &Openings::default(),
            earlier: &Archived::default(),
            tick: &|| {},
        })?;
        transaction.finish(&self.store)
    }
}
