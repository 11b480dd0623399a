//! Finds the logs that an archive run should read.

pub mod fingerprint;

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::context::Context;
use crate::conversation::Header;
use crate::error::{Error, IoContext, Result, partition_results};
use crate::hosts::{self, Host, Source};
use crate::parallel;
use crate::text::counted;

/// One session's log, known to be readable.
#[derive(Clone)]
pub struct Log {
    pub host: &'static dyn Host,
    pub source: Source,
    pub header: Header,
    pub bytes: u64,
}

impl Log {
    pub fn of(host: &'static dyn Host, source: Source) -> Result<Self> {
        let source =
            Source { path: source.path.canonicalize().or_cannot("read", &source.path)?, ..source };
        let bytes = fs::metadata(&source.path).or_cannot("read", &source.path)?.len();
        Ok(Self { host, header: host.header(&source)?, source, bytes })
    }

    /// The sessions in the file at `path`, whatever its format.
    pub fn detect(path: &Path) -> Result<Vec<Self>> {
        let (host, sources) = hosts::sessions(path)?;
        sources.into_iter().map(|source| Self::of(host, source)).collect()
    }
}

/// The logs at `paths`, with folders searched, and an error for each file that is none.
pub fn logs_at(cx: &Context, paths: &[PathBuf]) -> (Vec<Log>, Vec<Error>) {
    let (mut files, mut failures) = (Vec::new(), Vec::new());
    for path in paths.iter().map(|path| cx.locate(path)) {
        if !path.is_dir() {
            files.push(path);
            continue;
        }
        let mut inside = Vec::new();
        failures.extend(list_files(&path, &mut inside).err());
        inside.retain(|file| !hosts::ALL.iter().any(|host| host.is_side_file(file)));
        let (logs, others): (Vec<_>, Vec<_>) =
            inside.into_iter().partition(|file| is_named_like_a_log(file));
        if logs.is_empty() {
            failures.push(
                Error::input(format!("{} holds no logs", path.display()))
                    .with_hint("name a log, or a folder with .jsonl or .json logs in it"),
            );
        } else if let Some(first) = others.first() {
            cx.observer.warn(&format!(
                "passed over {} not named like a log, such as {}",
                counted(others.len(), "file"),
                first.display()
            ));
        }
        files.extend(logs);
    }
    let (logs, unreadable) = partition_results(parallel::map(&files, |file| Log::detect(file)));
    failures.extend(unreadable);
    (logs.concat(), failures)
}

/// Every host's logs of sessions that ran in `worktrees`.
pub fn logs_in(cx: &Context, worktrees: &[PathBuf]) -> (Vec<Log>, Vec<Error>) {
    ask_hosts(cx, worktrees, drop)
}

/// As [`project_logs`], for a user who expects them all, and so must hear of any doubt.
pub fn all_project_logs(cx: &Context) -> (Vec<Log>, Vec<Error>) {
    ask_hosts(cx, &cx.store.project().worktrees(), |fault| {
        cx.observer.warn(&format!("passed over a log that may be this project's: {fault}"));
    })
}

fn ask_hosts(
    cx: &Context,
    worktrees: &[PathBuf],
    unreadable: impl Fn(Error),
) -> (Vec<Log>, Vec<Error>) {
    let mut sources = Vec::new();
    for host in hosts::ALL {
        let found = host.find_logs(&cx.environment, worktrees);
        sources.extend(found.logs.into_iter().map(|source| (*host, source)));
        found.unreadable.into_iter().for_each(&unreadable);
    }
    partition_results(parallel::map(&sources, |(host, source)| Log::of(*host, source.clone())))
}

/// Every host's logs for this project.
pub fn project_logs(cx: &Context) -> (Vec<Log>, Vec<Error>) {
    logs_in(cx, &cx.store.project().worktrees())
}

fn list_files(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let mut entries = fs::read_dir(folder)
        .and_then(Iterator::collect::<Result<Vec<_>, _>>)
        .or_cannot("read", folder)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        match entry.file_type().or_cannot("read", &entry.path())?.is_dir() {
            true if entry.file_name() == ".git"
                || entry.file_name() == crate::chapter::names::FOLDER => {}
            true => list_files(&entry.path(), files)?,
            false => files.push(entry.path()),
        }
    }
    Ok(())
}

fn is_named_like_a_log(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').skip(1).any(|extension| matches!(extension, "json" | "jsonl" | "ndjson" | "db"))
}

impl Log {
    pub fn last_written(&self) -> Option<Timestamp> {
        fs::metadata(&self.source.path).and_then(|file| file.modified()).ok()?.try_into().ok()
    }
}
