//! Which logs this project has, whose they are, and whether one has changed.

pub mod find;
pub mod fingerprint;
pub mod moves;
pub mod named;
mod owner;
pub mod registry;
pub mod resume;

use crate::conversation::Header;
use crate::error::{IoContext, Result};
use crate::hosts::{Host, Revision, Source};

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
        let path = source.path.canonicalize().or_cannot("read", &source.path)?;
        let source = Source { path, ..source };
        Self::with_header(host, host.header(&source)?, source)
    }

    fn with_header(host: &'static dyn Host, header: Header, source: Source) -> Result<Self> {
        let path = source.path.canonicalize().or_cannot("read", &source.path)?;
        Ok(Self {
            host,
            header,
            revision: host.revision(&source)?,
            source: Source { path, ..source },
        })
    }
}
