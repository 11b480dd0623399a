//! Which logs this project has, whose they are, and whether one has changed.

pub mod find;
pub mod fingerprint;
pub mod moves;
pub mod named;
mod owner;
pub mod projects;
pub mod registry;
pub mod resume;
mod tag;

use jiff::{SignedDuration, Timestamp};

use crate::conversation::Header;
use crate::error::{IoContext, Result};
use crate::hosts::{Host, Revision, Source};

const STILL_AFTER: SignedDuration = SignedDuration::from_hours(1);
/// A file that was written more lately may still be growing, whatever its records' times.
const COPIED_WITHIN: SignedDuration = SignedDuration::from_mins(1);

/// One session's log, known to be readable.
#[derive(Clone)]
pub struct Log {
    pub host: &'static dyn Host,
    pub source: Source,
    pub header: Header,
    pub revision: Revision,
}

impl Log {
    pub fn of(host: &'static dyn Host, source: Source) -> Result<Self> {
        Self::with_header(host, None, source)
    }

    /// Whether no agent is at work on it, so that a turn which never ended is over. `last_record`
    /// tells that of a file which was only copied.
    pub fn is_still(&self, last_record: Option<Timestamp>) -> bool {
        let is_older = |time: Option<Timestamp>, age| {
            time.is_some_and(|time| Timestamp::now().duration_since(time) > age)
        };
        is_older(self.revision.written, STILL_AFTER)
            || is_older(last_record, STILL_AFTER) && is_older(self.revision.written, COPIED_WITHIN)
    }

    /// The header is read, unless it is known.
    fn with_header(host: &'static dyn Host, known: Option<Header>, source: Source) -> Result<Self> {
        let path = dunce::canonicalize(&source.path).or_cannot("read", &source.path)?;
        let source = Source { path, ..source };
        let header = known.map_or_else(|| host.header(&source), Ok)?;
        Ok(Self { host, header, revision: host.revision(&source)?, source })
    }
}
