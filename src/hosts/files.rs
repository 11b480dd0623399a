//! Looking around a host's folders.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Source;
use crate::conversation::Event;
use crate::error::{Error, Result};

const LARGEST_SIDE_FILE_MIB: u64 = 256;

#[derive(Default)]
pub struct Found {
    pub logs: Vec<Source>,
    /// For each folder or database that may hold more, why it could not be read.
    pub unreadable: Vec<Error>,
}

impl Found {
    /// The `wanted` files at most `depth` steps below `folders`, in order. A host that is not
    /// installed has no folder, and that is no fault.
    pub(super) fn below(
        folders: impl IntoIterator<Item = PathBuf>,
        depth: usize,
        wanted: impl Fn(&Path) -> bool,
    ) -> Self {
        let walk = |folder| WalkDir::new(folder).max_depth(depth).follow_links(true);
        let mut found = Self::default();
        for entry in folders.into_iter().flat_map(walk) {
            match entry {
                Ok(file) if file.file_type().is_file() && wanted(file.path()) => {
                    found.logs.push(file.into_path().into());
                }
                Err(fault) if fault.io_error().is_some_and(|cause| cause.kind() != NotFound) => {
                    found.unreadable.push(Error::input(fault.to_string()));
                }
                _ => {}
            }
        }
        found.logs.sort();
        found
    }

    pub(super) fn add(&mut self, more: Self) {
        self.logs.extend(more.logs);
        self.unreadable.extend(more.unreadable);
    }

    /// Puts the sessions of each database in its place.
    pub(super) fn with_sessions(mut self, of: impl Fn(&Path) -> Result<Vec<Source>>) -> Self {
        for database in std::mem::take(&mut self.logs) {
            match of(&database.path) {
                Ok(sessions) => self.logs.extend(sessions),
                Err(fault) => self.unreadable.push(fault),
            }
        }
        self
    }

    /// Fails only if there is none, and something could not be read.
    pub(super) fn first(mut self) -> Result<Option<Source>> {
        self.logs.into_iter().next().map(Ok).or(self.unreadable.pop().map(Err)).transpose()
    }

    /// The `wanted` log that was written last.
    pub(super) fn newest(self, wanted: impl Fn(&Path) -> bool) -> Option<Source> {
        newest(self.paths().filter(|log| wanted(log))).map(Source::from)
    }

    pub(super) fn paths(self) -> impl Iterator<Item = PathBuf> {
        self.logs.into_iter().map(|log| log.path)
    }
}

/// What a folder holds, in order, for looking up one log.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn newest(paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    paths.into_iter().max_by_key(|path| path.metadata().and_then(|about| about.modified()).ok())
}

/// A path's last component, or nothing if that is not text.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A log's file name without `.jsonl` and any compression suffix.
pub fn stem(path: &Path) -> &str {
    let suffixes = [".zst", ".zstd", ".gz", ".jsonl", ".json"];
    suffixes.iter().fold(name(path), |name, suffix| name.strip_suffix(suffix).unwrap_or(name))
}

pub fn is_log_name(name: &str) -> bool {
    name.ends_with(".jsonl") || name.ends_with(".jsonl.zst")
}

/// A side file's bytes, if it still exists. Any other reason for not having them is a warning.
///
/// A link is never followed: it could lead to any file at all.
pub fn side_file(path: &Path, events: &mut Vec<Event>) -> Option<Vec<u8>> {
    let bytes = match path.symlink_metadata() {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return None,
        Err(cause) => Err(cause.to_string()),
        Ok(about) if !about.is_file() => Err("it is not a regular file".to_owned()),
        Ok(about) if about.len() > LARGEST_SIDE_FILE_MIB << 20 => {
            Err(format!("it is larger than the limit of {LARGEST_SIDE_FILE_MIB} MiB"))
        }
        Ok(_) => fs::read(path).map_err(|cause| cause.to_string()),
    };
    let warn = |cause| Event::Warning(format!("{} is not archived: {cause}", path.display()));
    bytes.map_err(|cause| events.push(warn(cause))).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_side_file_that_is_gone_is_passed_over_without_a_word() {
        let folder = tempfile::tempdir().unwrap();
        for (name, warnings) in [("gone.txt", 0), (".", 1), (&"too long".repeat(99), 1)] {
            let mut events = Vec::new();
            assert_eq!(side_file(&folder.path().join(name), &mut events), None);
            assert_eq!(events.len(), warnings, "{name}");
        }
    }
}
