//! Archives the logs that a person asks for: by path, by session, all, or the current one.

use std::path::PathBuf;

use super::{Archived, Options};
use crate::archive::Archive;
use crate::error::{Error, ErrorKind, Result, apart};

impl Archive {
    /// `names` are logs, folders of logs, or sessions. With none, and not `all`, it is the current
    /// session. A log that fails is listed in the result, and costs the others nothing.
    pub(crate) fn archive_named(
        &self,
        names: &[PathBuf],
        all: bool,
        options: &Options,
    ) -> Result<Archived> {
        let (mut paths, mut sessions) = (Vec::new(), Vec::new());
        for name in names {
            let id = name.to_str().filter(|_| !self.locate(name).exists());
            match id.map(|id| self.session(Some(id))) {
                Some(Ok(session)) => sessions.push(session.log_or_error()),
                Some(Err(ambiguous)) if ambiguous.kind() == ErrorKind::Usage => {
                    return Err(ambiguous);
                }
                _ => paths.push(name.clone()),
            }
        }
        let (mut logs, mut failures) = self.logs_at(&paths);
        let (named, absent) = apart(sessions);
        logs.extend(named);
        failures.extend(absent);
        if all {
            let found = self.all_project_logs();
            logs.extend(found.0);
            failures.extend(found.1);
        } else if names.is_empty() {
            logs.push(self.session(None)?.log_or_error()?);
        }
        if options.ranges.is_some() && logs.len() > 1 {
            return Err(
                Error::usage("--chapters describes one session").with_hint("give one log with it")
            );
        }
        let mut archived = self.archive_logs(logs, options)?;
        archived.failures.splice(..0, failures);
        Ok(archived)
    }
}
