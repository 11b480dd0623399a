//! Reads the documents that are not yet in a segment, on every core.

use std::sync::{Mutex, mpsc};
use std::thread;

use jiff::Timestamp;

use super::builder::Builder;
use super::postings::Document;
use super::reopening::ReopeningReader;
use super::segments::Blocks;
use super::{Damage, Index, IndexResult};
use crate::search::document::{self, Kind};
use crate::store::Store;
use crate::store::record::StoredFile;

/// These three bound the memory that indexing takes, however much there is to read.
const MOST_THREADS: usize = 4;
const BUILDER_BYTES: usize = 20 << 20;
const BATCH: Document = 16_384;

struct Job {
    document: Document,
    kind: Kind,
    time: Option<Timestamp>,
    file: StoredFile,
}

impl Index {
    pub(super) fn read_documents(&mut self, store: &Store) -> IndexResult<()> {
        while self.state.read < self.state.documents {
            let end = self.state.documents.min(self.state.read + BATCH);
            self.read(store, self.jobs(self.state.read, end)?)?;
            self.state.read = end;
        }
        self.merge_segments()
    }

    fn jobs(&self, from: Document, to: Document) -> IndexResult<Vec<Job>> {
        let mut jobs = Vec::new();
        for listing in
            self.listings("document >= ? AND document < ? GROUP BY document", [from, to])?
        {
            let Some((document, kind)) = listing.document else { continue };
            // The same artifact may be cited on many days, so it has no date of its own.
            let time =
                if kind == Kind::Artifact { None } else { self.source(listing.source)?.time };
            jobs.push(Job { document, kind, time, file: listing.file });
        }
        Ok(jobs)
    }

    fn read(&mut self, store: &Store, jobs: Vec<Job>) -> IndexResult<()> {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = cores.min(MOST_THREADS).min(jobs.len().div_ceil(64));
        let jobs = Mutex::new(jobs.into_iter());
        let next_job = || jobs.lock().expect("taking a job cannot panic").next();
        thread::scope(|scope| {
            let (sender, finished) = mpsc::sync_channel(0);
            for _ in 0..threads {
                let (mut reader, sender) = (ReopeningReader::of(store), sender.clone());
                scope.spawn(move || {
                    let mut builder = Builder::default();
                    while let Some(segment) =
                        build(&mut reader, &mut builder, std::iter::from_fn(next_job))
                        && sender.send(segment).is_ok()
                    {}
                });
            }
            drop(sender);
            finished.into_iter().try_for_each(|(blocks, damage)| {
                self.state.damage.extend(damage);
                self.add_segment(blocks)
            })
        })
    }
}

/// One segment's worth of the jobs, if any are left.
fn build(
    reader: &mut ReopeningReader,
    builder: &mut Builder,
    jobs: impl Iterator<Item = Job>,
) -> Option<(Blocks, Vec<Damage>)> {
    let (mut jobs, mut damage) = (jobs.peekable(), Vec::new());
    jobs.peek()?;
    for Job { document, kind, time, file } in jobs {
        match reader.store().blob(file.blob) {
            Ok(blob) => builder.add(document, kind, time, &document::text_of(&file, blob)),
            Err(cause) => {
                damage.push(Damage { id: file.blob, message: format!("{}: {cause}", file.path) });
            }
        }
        if builder.size() > BUILDER_BYTES {
            break;
        }
    }
    Some((Blocks::of(builder.take()), damage))
}
