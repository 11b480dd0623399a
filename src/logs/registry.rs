//! The logs that were archived on this machine, and the paths that the project has had.
//!
//! This is state, not cache: it is the only record of a log that was archived by its path.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Log;
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::Source;
use crate::store::{Lock, Store, rows};

/// A row for each log. A later row replaces an earlier one of its session.
const LOGS: &str = "logs.jsonl";
const PATHS: &str = "paths.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Registered {
    pub key: SessionKey,
    pub source: Source,
    /// Where the session ran, or else where it was archived. `None` for a subagent, and for a
    /// path that is not UTF-8.
    pub directory: Option<PathBuf>,
    /// It was taken although it ran in another project.
    #[serde(default)]
    pub adopted: bool,
}

pub fn all(store: &Store) -> Result<BTreeMap<SessionKey, Registered>> {
    let table = table(store)?;
    let rows = table.lines().filter_map(|row| serde_json::from_str::<Registered>(row).ok());
    Ok(rows.map(|row| (row.key.clone(), row)).collect())
}

pub fn get(store: &Store, key: &SessionKey) -> Result<Option<Registered>> {
    Ok(last_row(&table(store)?, key).and_then(|row| serde_json::from_str(row).ok()))
}

/// Records `logs`, and the worktrees that the project has now.
pub fn add(store: &Store, _lock: &Lock, logs: &[(&Log, bool)]) -> Result<()> {
    let mut paths = paths(store)?;
    let before = paths.len();
    paths.extend(store.project().worktrees().into_iter().filter(|top| top.to_str().is_some()));
    if paths.len() > before {
        store.write_local(PATHS, &paths)?;
    }

    if logs.is_empty() {
        return Ok(());
    }
    let (path, table) = (store.local_path(LOGS), table(store)?);
    // By the text of their keys, which spares parsing them all.
    let newest: HashMap<_, _> = table.lines().filter_map(|row| row.split_once("},")).collect();
    let is_new = |row: &String| {
        row.trim().split_once("},").is_some_and(|(key, rest)| newest.get(key) != Some(&rest))
    };
    let row = |&(log, adopted): &(&Log, bool)| {
        let directory = log.header.directory.as_ref().unwrap_or(&store.project().worktree);
        let is_kept = !log.header.subagent && directory.to_str().is_some();
        let directory = is_kept.then(|| directory.clone());
        row_of(&Registered {
            key: log.header.key.clone(),
            source: log.source.clone(),
            directory,
            adopted,
        })
    };
    let new: String = logs.iter().map(row).filter(is_new).collect();
    if new.is_empty() { Ok(()) } else { rows::append(&path, &table, &new) }
}

/// The top of every worktree that the project had at a time when something was archived.
pub(super) fn paths(store: &Store) -> Result<BTreeSet<PathBuf>> {
    Ok(store.read_local(PATHS)?.unwrap_or_default())
}

/// Whether a session was read while `folder` was there, and was this project's.
pub(super) fn has_folder(store: &Store, folder: &Path) -> bool {
    store.local_path(&folder_file(folder)).exists()
}

/// Each has a file of its own, so this needs no lock.
pub(super) fn add_folder(store: &Store, folder: &Path) -> Result<()> {
    store.write_local(&folder_file(folder), &true)
}

fn folder_file(folder: &Path) -> String {
    let plain = PathBuf::from_iter(folder.components());
    format!("folders/{}", &names::sha256(plain.as_os_str().as_encoded_bytes())[..16])
}

fn table(store: &Store) -> Result<String> {
    if let Some(table) = rows::read(&store.local_path(LOGS))? {
        return Ok(table);
    }
    // A store of format 1 has the same rows in its cache.
    let files = fs::read_dir(store.cache_path("logs")).into_iter().flatten().flatten();
    let rows = files.filter_map(|file| serde_json::from_slice(&fs::read(file.path()).ok()?).ok());
    Ok(rows.map(|row| row_of(&row)).collect())
}

fn row_of(registered: &Registered) -> String {
    serde_json::to_string(registered).map(|row| format!("\n{row}")).unwrap_or_default()
}

fn last_row<'a>(table: &'a str, key: &SessionKey) -> Option<&'a str> {
    let start = table.rfind(&format!("\n{{\"key\":{},", serde_json::json!(key)))?;
    table[start + 1..].lines().next()
}
