//! The library's public type.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::Environment;
use crate::context::{Context, Observer};
use crate::error::Result;
use crate::import::{Archived, Reach};
use crate::ops;
use crate::ops::handoff::{self, HandOff, HandedOff};

/// A project's archive of conversations. Cheap to clone; each thread needs its own.
#[derive(Clone)]
pub struct Archive(Context);

impl Archive {
    /// Opens the archive of the project around the environment's directory. If there is none yet,
    /// the first operation that writes will make it.
    pub fn open(environment: Environment, observer: Arc<dyn Observer>) -> Result<Self> {
        ops::open(environment, observer).map(Self)
    }

    /// Archives what is new in some logs, or in the folders of logs, at `paths`.
    /// A log that fails is listed in the result, and costs the others nothing.
    pub fn archive(&self, paths: &[PathBuf], reach: Reach) -> Result<Archived> {
        ops::archive::archive_paths(&self.0, paths, reach)
    }

    /// Archives what is new in a session, then builds, checks and commits the notice for its child.
    /// `session` is an id, a unique start of one, or a log's path; `None` is the current session.
    pub fn hand_off(&self, session: Option<&str>, request: &HandOff) -> Result<HandedOff> {
        let mut request = request.clone();
        let session = handoff::session_or_notice(&self.0, session, &mut request)?;
        handoff::hand_off(&self.0, &session, &request)
    }
}

impl fmt::Debug for Archive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Archive").field("store", &self.0.store.git_dir()).finish_non_exhaustive()
    }
}
