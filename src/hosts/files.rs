//! Looking around a host's folders.

use std::fs;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};

use super::{Found, Host, Source};
use crate::conversation::Event;

const LARGEST_SIDE_FILE_MIB: u64 = 256;

/// What a folder holds, in order. A host that is not installed has no folder, and that is no fault.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn newest(paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    paths.into_iter().max_by_key(|path| path.metadata().and_then(|about| about.modified()).ok())
}

/// Whether a session that ran in `directory` belongs to one of `worktrees`, links allowed for.
pub fn is_within(directory: &Path, worktrees: &[PathBuf]) -> bool {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    directory.is_absolute()
        && (worktrees.iter())
            .any(|tree| directory.starts_with(tree) || real(directory).starts_with(real(tree)))
}

/// The files in `folder` and in folders up to `depth` below it whose names are `wanted`.
pub fn named(folder: &Path, depth: usize, wanted: &dyn Fn(&str) -> bool) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in children(folder) {
        if wanted(name(&path)) {
            found.extend(path.is_file().then_some(path));
        } else if depth > 0 {
            found.extend(named(&path, depth - 1, wanted));
        }
    }
    found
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

/// Those of `logs` whose recorded directory is in or below one of `worktrees`.
pub fn ran_in(host: &dyn Host, logs: Vec<PathBuf>, worktrees: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for source in logs.into_iter().map(Source::from) {
        match host.header(&source).map(|header| header.directory) {
            Ok(Some(directory)) if is_within(&directory, worktrees) => found.logs.push(source),
            Ok(_) => {}
            Err(fault) => found.unreadable.push(fault),
        }
    }
    found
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
