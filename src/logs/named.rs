//! The logs in the files and folders that the user names.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{Log, tag};
use crate::chapter::names::FOLDER;
use crate::context::Context;
use crate::error::{Error, Result, partition_results};
use crate::hosts;
use crate::store::Store;
use crate::text::counted;

/// The sessions in the file at `path`, whatever its format.
pub fn in_file(store: &Store, path: &Path) -> Result<Vec<Log>> {
    let (host, sources) = hosts::sessions(path)?;
    sources.into_iter().map(|source| tag::tagged(store, Log::of(host, source)?)).collect()
}

/// The logs at `paths`, with folders searched, and an error for each file that is none.
pub fn at(cx: &Context, paths: &[PathBuf]) -> (Vec<Log>, Vec<Error>) {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for path in paths.iter().map(|path| cx.locate(path)) {
        if path.is_dir() {
            files.extend(in_folder(cx, &path, &mut failures));
        } else {
            files.push(path);
        }
    }
    let (logs, unreadable) =
        partition_results(cx.in_parallel(&files, |cx, file| in_file(&cx.store, file)));
    failures.extend(unreadable);
    (logs.concat(), failures)
}

fn in_folder(cx: &Context, folder: &Path, failures: &mut Vec<Error>) -> Vec<PathBuf> {
    let is_entered = |entry: &DirEntry| {
        entry.depth() == 0 || [".git", FOLDER].iter().all(|name| entry.file_name() != *name)
    };
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_entered);
    let (logs, others): (Vec<_>, Vec<_>) = walk
        .filter_map(|entry| {
            entry.map_err(|fault| failures.push(Error::input(fault.to_string()))).ok()
        })
        .map(DirEntry::into_path)
        .filter(|file| !file.is_dir() && !hosts::ALL.iter().any(|host| host.is_side_file(file)))
        .partition(|file| is_named_like_a_log(file));
    if logs.is_empty() {
        failures.push(
            Error::input(format!("{} holds no logs", folder.display()))
                .with_hint("name a log, or a folder with .jsonl or .json logs in it"),
        );
    } else if let Some(first) = others.first() {
        cx.observer.warn(&format!(
            "passed over {} not named like a log, such as {}",
            counted(others.len(), "file"),
            first.display()
        ));
    }
    logs
}

fn is_named_like_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').skip(1).any(|extension| matches!(extension, "json" | "jsonl" | "ndjson" | "db"))
}
