//! The projects on this machine that have an archive. The list outlasts the logs that name them,
//! and is read much sooner than they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::find;
use crate::error::Result;
use crate::store::{Store, durable, rows};
use crate::{Environment, hosts};

/// Until there is a list, these are the archives in the folders that the logs name.
pub fn all(environment: &Environment) -> Result<BTreeSet<PathBuf>> {
    Ok(listed(environment)?.unwrap_or_else(|| named_by_logs(environment)))
}

pub fn add(store: &Store) -> Result<()> {
    let (environment, top) = (store.environment(), top_of(store));
    let Some(file) = file(environment) else { return Ok(()) };
    let earlier = match listed(environment)? {
        Some(listed) if listed.contains(&top) => return Ok(()),
        Some(listed) => listed,
        None => named_by_logs(environment),
    };
    rows::append(&file, &rows_of(&earlier), &rows_of([&top]))
}

pub fn remove(environment: &Environment, gone: &[PathBuf]) -> Result<()> {
    match file(environment).zip(listed(environment)?).filter(|_| !gone.is_empty()) {
        Some((file, listed)) => {
            durable::replace(&file, rows_of(listed.iter().filter(|top| !gone.contains(top))))
        }
        None => Ok(()),
    }
}

/// The main worktree, which outlasts the linked ones.
pub fn top_of(store: &Store) -> PathBuf {
    let project = store.project();
    let dot_git = project.repository.as_deref().filter(|repository| repository.ends_with(".git"));
    dot_git.and_then(Path::parent).unwrap_or(&project.worktree).to_owned()
}

fn file(environment: &Environment) -> Option<PathBuf> {
    Some(environment.folder("XDG_STATE_HOME", ".local/state")?.join("git-chapters/projects.jsonl"))
}

fn listed(environment: &Environment) -> Result<Option<BTreeSet<PathBuf>>> {
    let text = file(environment).map(|file| rows::read(&file)).transpose()?.flatten();
    Ok(text.map(|text| text.lines().filter_map(|row| serde_json::from_str(row).ok()).collect()))
}

fn named_by_logs(environment: &Environment) -> BTreeSet<PathBuf> {
    let logs = find::on_machine(environment, hosts::ALL).0.into_iter();
    let folders = BTreeSet::from_iter(logs.filter_map(|(_, header, _)| header.directory));
    let folders = folders.iter().filter(|folder| folder.is_absolute());
    let stores = folders.filter_map(|folder| Store::open(&environment.within(folder)).ok());
    stores.filter(Store::exists).map(|store| top_of(&store)).collect()
}

fn rows_of<'a>(tops: impl IntoIterator<Item = &'a PathBuf>) -> String {
    let rows = tops.into_iter().filter_map(|top| serde_json::to_string(top).ok());
    rows.map(|row| format!("\n{row}")).collect()
}
