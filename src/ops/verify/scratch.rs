//! Archives a log into a scratch store. The same log in the same steps gives the same objects, so
//! this can make again what the real store has lost.

use std::sync::Arc;

use crate::context::{Context, Observer};
use crate::error::Result;
use crate::import::job::Job;
use crate::import::relatives::Relatives;
use crate::import::session;
use crate::import::{Options, Range, Reach};
use crate::logs::Log;
use crate::ops::segment;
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

/// With no outlines, the cuts are those of a first run.
pub fn rebuild(
    cx: &Context,
    lock: &Lock,
    scratch: &Store,
    log: &Log,
    outlines: &[Outline],
) -> Result<()> {
    let cx = Context { store: scratch.reopened(), observer: Arc::new(Silence), ..cx.clone() };
    let archive = |reach, ranges: Option<&[Range]>| {
        let transaction = cx.store.begin(lock);
        let job = Job {
            log,
            options: &Options { reach, ..Options::default() },
            ranges,
            transaction: &transaction,
            relatives: &Relatives::default(),
            unfinished: &Default::default(),
            tick: &|| {},
        };
        session::archive_session(&cx, &job)?;
        transaction.finish(&cx.store)
    };
    if outlines.is_empty() {
        let reaches = [Reach::FinishedTurns, Reach::OpenTurn, Reach::Everything];
        return reaches.into_iter().try_for_each(|reach| archive(reach, None));
    }
    let mut next = segment::segment(&cx, log)?.first().map_or(1, |turn| turn.from);
    let range = |Outline { entries, title, summary }: &Outline| {
        next += entries;
        Range { from: next - entries, to: next - 1, title: title.clone(), summary: summary.clone() }
    };
    archive(Reach::Everything, Some(&Vec::from_iter(outlines.iter().map(range))))
}
