//! The folders below the top of the project in which an agent starts, for one that reads some
//! of its settings from there alone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::files;
use super::plan::Plan;
use crate::context::Context;
use crate::error::Result;
use crate::logs::find;

/// The current folder, and those that the host's logs name, each from the top of its worktree.
pub fn started_in(cx: &Context, plan: &Plan) -> Result<BTreeSet<PathBuf>> {
    let project = cx.store.project();
    if plan.host.subfolder_edits(&plan.target(&project.worktree))?.is_empty() {
        return Ok(BTreeSet::new());
    }
    let worktrees = project.worktrees();
    let below_the_top = |folder: PathBuf| {
        let folder = dunce::canonicalize(folder).ok()?;
        let inside = files::below_top(&worktrees, &folder)?.to_str()?;
        // The hidden folders are git's, the archive's and the agents' own.
        (!inside.is_empty() && !inside.starts_with('.')).then(|| PathBuf::from(inside))
    };
    let logs = find::of_hosts(&cx.store, &[plan.host])?.logs;
    let logged = logs.into_iter().filter_map(|log| log.header.directory);
    Ok(logged.chain([cx.environment.directory().to_owned()]).filter_map(below_the_top).collect())
}
