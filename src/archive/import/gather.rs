//! Finds the logs that an archive run should read.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::session::Done;
use crate::archive::Archive;
use crate::conversation::Header;
use crate::error::{Error, IoContext, Result, apart};
use crate::hosts::{self, Host, Source};
use crate::parallel;
use crate::text::counted;

/// One session's log, known to be readable.
#[derive(Clone)]
pub struct Log {
    pub host: &'static dyn Host,
    pub source: Source,
    pub header: Header,
    pub(super) bytes: u64,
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

impl Archive {
    /// The logs at `paths`, with folders searched, and an error for each file that is none.
    pub(crate) fn logs_at(&self, paths: &[PathBuf]) -> (Vec<Log>, Vec<Error>) {
        let (mut files, mut failures) = (Vec::new(), Vec::new());
        for path in paths.iter().map(|path| self.locate(path)) {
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
                self.observer.warn(&format!(
                    "passed over {} not named like a log, such as {}",
                    counted(others.len(), "file"),
                    first.display()
                ));
            }
            files.extend(logs);
        }
        let (logs, unreadable) = apart(parallel::map(&files, |file| Log::detect(file)));
        failures.extend(unreadable);
        (logs.concat(), failures)
    }

    /// Every host's logs of sessions that ran in `worktrees`.
    pub(crate) fn logs_in(&self, worktrees: &[PathBuf]) -> (Vec<Log>, Vec<Error>) {
        self.ask_hosts(worktrees, drop)
    }

    /// As [`Self::project_logs`], for a user who expects them all, and so must hear of any doubt.
    pub(crate) fn all_project_logs(&self) -> (Vec<Log>, Vec<Error>) {
        self.ask_hosts(&self.store.project().worktrees(), |fault| {
            self.observer.warn(&format!("passed over a log that may be this project's: {fault}"));
        })
    }

    fn ask_hosts(
        &self,
        worktrees: &[PathBuf],
        unreadable: impl Fn(Error),
    ) -> (Vec<Log>, Vec<Error>) {
        let mut sources = Vec::new();
        for host in hosts::ALL {
            let found = host.find_logs(&self.environment, worktrees);
            sources.extend(found.logs.into_iter().map(|source| (*host, source)));
            found.unreadable.into_iter().for_each(&unreadable);
        }
        apart(parallel::map(&sources, |(host, source)| Log::of(*host, source.clone())))
    }

    /// Every host's logs for this project.
    pub(crate) fn project_logs(&self) -> (Vec<Log>, Vec<Error>) {
        self.logs_in(&self.store.project().worktrees())
    }

    /// A new child needs its parent's chapters to hang from.
    pub(super) fn add_parents(
        &self,
        logs: &mut Vec<Log>,
        known: &mut HashSet<Source>,
    ) -> Result<()> {
        let mut keys: HashSet<_> = logs.iter().map(|log| log.header.key.clone()).collect();
        let (store, mut next) = (self.past_damage(), 0);
        while let Some(Header { key, parent, .. }) = logs.get(next).map(|log| log.header.clone()) {
            next += 1;
            if let Some(parent) = parent.filter(|parent| keys.insert(parent.clone()))
                && store.lines_of(&key)?.is_empty()
            {
                logs.extend(self.log_of(&parent).filter(|log| known.insert(log.source.clone())));
            }
        }
        Ok(())
    }

    /// The logs of the subagents that a session's chapters cite. One that runs in the background
    /// outlives the chapter that started it, so old citations are followed too, unless `quick`.
    pub(super) fn subagents_of(
        &self,
        done: &Done,
        quick: bool,
        known: &mut HashSet<Source>,
        failures: &mut Vec<Error>,
    ) -> Result<Vec<Log>> {
        let Done { log, report, new_subagents, .. } = done;
        let names = match report
            .tip
            .as_ref()
            .filter(|tip| !quick && tip.record.session() == Some(&report.key))
        {
            Some(tip) => self
                .store
                .own_chapters(tip)?
                .iter()
                .filter_map(|commit| commit.record.chapter())
                .flat_map(|chapter| chapter.subagents.clone())
                .collect(),
            None => new_subagents.clone(),
        };
        let (mut logs, mut absent) = (Vec::new(), 0);
        for name in names {
            match log.host.find_subagent(&log.source, &name).map(|source| Log::of(log.host, source))
            {
                Some(Ok(child)) if known.insert(child.source.clone()) => logs.push(child),
                Some(Ok(_)) => {}
                Some(Err(error)) => failures.push(error),
                None => absent += usize::from(new_subagents.contains(&name)),
            }
        }
        if absent > 0 {
            self.observer.warn(&format!(
                "{}: found no log beside it for {} that it started",
                report.key,
                counted(absent, "subagent")
            ));
        }
        Ok(logs)
    }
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
