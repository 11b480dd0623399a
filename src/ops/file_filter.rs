//! Lets a filter compare its file with a chapter's, which start where the agent ran.

use std::path::Path;

use super::project_path::Target;
use crate::error::Result;
use crate::logs::registry;
use crate::search::Filter;
use crate::store::Store;

/// Has both start at the top of the project.
pub fn from_the_top(store: &Store, mut filter: Filter) -> Result<Filter> {
    let Some(file) = &mut filter.file else { return Ok(filter) };
    let (project, typed) = (store.project(), Path::new(file.as_str()));
    if typed.is_absolute() || typed.starts_with("..") {
        let target = Target::new(&store.environment().directory().join(typed), project);
        target.name().clone_into(file);
    }
    let tops = project.worktrees();
    for log in registry::all(store)?.into_values() {
        let below = tops.iter().filter_map(|top| log.directory.as_ref()?.strip_prefix(top).ok());
        let folder = below.filter_map(Path::to_str).min_by_key(|folder| folder.len());
        filter.folders.extend(folder.map(|folder| (log.key.id, folder.to_owned())));
    }
    Ok(filter)
}
