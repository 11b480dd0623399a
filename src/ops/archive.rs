//! Archives the logs that a person asks for: by path, by session, all, or the current one.

use std::path::PathBuf;

use super::select;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result, partition_results};
use crate::import::{self, Archived, Options, Reach};
use crate::logs::{find, named};

/// Archives what is new in some logs, or in the folders of logs, at `paths`.
/// A log that fails is listed in the result, and costs the others nothing.
pub fn archive_paths(cx: &Context, paths: &[PathBuf], reach: Reach) -> Result<Archived> {
    let (logs, failures) = named::at(cx, paths);
    let mut archived = import::archive_logs(cx, logs, &Options { reach, ..Options::default() })?;
    archived.failures.splice(..0, failures);
    Ok(archived)
}

/// `names` are logs, folders of logs, or sessions. With none, and not `all`, it is the current
/// session. A log that fails is listed in the result, and costs the others nothing.
pub fn archive(cx: &Context, names: &[PathBuf], all: bool, options: &Options) -> Result<Archived> {
    let (mut paths, mut sessions) = (Vec::new(), Vec::new());
    for name in names {
        let id = name.to_str().filter(|_| !cx.locate(name).exists());
        match id.map(|id| select::session(cx, Some(id))) {
            Some(Ok(session)) => sessions.push(session.log_or_error()),
            Some(Err(ambiguous)) if ambiguous.kind() == ErrorKind::Usage => {
                return Err(ambiguous);
            }
            _ => paths.push(name.clone()),
        }
    }
    let (mut logs, mut failures) = named::at(cx, &paths);
    let (by_id, absent) = partition_results(sessions);
    logs.extend(by_id);
    failures.extend(absent);
    if all {
        let found = find::in_project(&cx.store)?;
        cx.warn_of(&found.warnings());
        logs.extend(found.logs);
    } else if names.is_empty() {
        logs.push(select::session(cx, None)?.log_or_error()?);
    }
    if options.ranges.is_some() && logs.len() > 1 {
        return Err(
            Error::usage("--chapters describes one session").with_hint("give one log with it")
        );
    }
    let mut archived = import::archive_logs(cx, logs, options)?;
    archived.failures.splice(..0, failures);
    Ok(archived)
}
