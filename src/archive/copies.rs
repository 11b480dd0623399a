//! The readable copies against their commits: what differs, how, and putting them back.

use std::path::PathBuf;
use std::{fmt, fs};

use serde::Serialize;
use similar::TextDiff;

use super::Archive;
use super::import::Left;
use super::live::HookFailure;
use crate::chapter::names;
use crate::conversation::Header;
use crate::error::{self, Error, IoContext, Result};
use crate::share::link::{self, Standing};
use crate::store::record::StoredFile;
use crate::store::{CopyState, Id, durable};

#[derive(Debug, Serialize)]
pub struct Status {
    pub sessions: usize,
    pub chapters: usize,
    pub modified: Vec<String>,
    pub missing: Vec<String>,
    pub unarchived: Vec<Unarchived>,
    /// The sessions that have more than one line.
    pub diverged: Vec<String>,
    /// `None` unless a remote is linked.
    pub link: Option<Standing>,
    #[serde(rename = "hookFailures")]
    pub hook_failures: Vec<HookFailure>,
}

#[derive(Debug, Serialize)]
pub struct Unarchived {
    pub id: String,
    pub host: String,
    /// It is all in a turn that is still open, its own or its parent's, so a plain `archive` leaves it.
    pub open: bool,
    #[serde(flatten)]
    pub left: Left,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub path: String,
    pub state: CopyState,
    /// A unified diff from the commit to the copy.
    pub diff: String,
}

#[derive(Debug, Serialize)]
pub struct Restored {
    pub path: String,
    /// Where the edited copy went.
    pub kept: Option<String>,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Restored {}", self.path)?;
        self.kept.iter().try_for_each(|kept| write!(f, "; the edited copy is now {kept}"))
    }
}

impl Archive {
    pub(crate) fn status(&self) -> Result<Status> {
        let changed = self.changed_copies(&[])?;
        let paths = |wanted| {
            changed
                .iter()
                .filter(|(_, state)| *state == wanted)
                .map(|(file, _)| Self::shown(&file.path))
                .collect()
        };
        let lines = self.past_damage().lines()?;
        let versions: Vec<_> = lines.chunk_by(|a, b| a.session == b.session).collect();
        let mut chapters = 0;
        self.past_damage().each_commit(|commit| {
            chapters += usize::from(commit.record.chapter().is_some_and(|own| !own.forgotten));
            Ok(())
        })?;
        Ok(Status {
            sessions: versions.len(),
            chapters,
            link: link::standing(&self.store)?,
            modified: paths(CopyState::Modified),
            missing: paths(CopyState::Missing),
            unarchived: self.unarchived_sessions(),
            hook_failures: self.hook_failures()?,
            diverged: versions
                .iter()
                .filter(|lines| lines.len() > 1)
                .map(|lines| lines[0].session.name())
                .collect(),
        })
    }

    pub(crate) fn diff(&self, paths: &[PathBuf]) -> Result<Vec<Difference>> {
        let difference = |(file, state): (StoredFile, CopyState)| {
            let (path, copy) = (Self::shown(&file.path), self.store.copy_path(&file.path)?);
            let now = if state == CopyState::Missing {
                Vec::new()
            } else {
                fs::read(&copy).or_cannot("read", &copy)?
            };
            let after = if state == CopyState::Missing {
                "/dev/null".to_owned()
            } else {
                format!("b/{path}")
            };
            let diff =
                match (String::from_utf8(self.store.blob(file.blob)?), String::from_utf8(now)) {
                    (Ok(old), Ok(new)) => TextDiff::from_lines(&old, &new)
                        .unified_diff()
                        .header(&format!("a/{path}"), &after)
                        .to_string(),
                    _ => format!("Binary files a/{path} and {after} differ\n"),
                };
            Ok(Difference { path, state, diff })
        };
        self.changed_copies(paths)?.into_iter().map(difference).collect()
    }

    /// Puts copies back as they were committed. An edit is someone's work, so it is kept beside.
    pub(crate) fn restore(&self, paths: &[PathBuf]) -> Result<Vec<Restored>> {
        let changed = self.changed_copies(paths)?;
        let outcomes = changed.iter().map(|(file, state)| self.put_back(file, *state));
        let (restored, failures) = error::apart(outcomes);
        if failures.is_empty() {
            return Ok(restored);
        }
        restored.iter().for_each(|copy| self.observer.note(&copy.to_string()));
        Err(Error::several("copy", "could not be restored", failures))
    }

    fn put_back(&self, file: &StoredFile, state: CopyState) -> Result<Restored> {
        let (path, copy) = (Self::shown(&file.path), self.store.copy_path(&file.path)?);
        let content = self.store.blob(file.blob).map_err(|error| error.about(&path))?;
        if state != CopyState::Modified {
            self.store.restore_copy(&file.path, &content)?;
            return Ok(Restored { path, kept: None });
        }
        let edited = fs::read(&copy).or_cannot("read", &copy)?;
        let kept = format!("{}.edited-{}", file.path, &Id::of_blob(&edited).to_string()[..6]);
        durable::replace(&self.store.copy_path(&kept)?, edited)?;
        durable::replace(&copy, content)?;
        Ok(Restored { path, kept: Some(Self::shown(&kept)) })
    }

    /// The copies at or below `paths` that are not as committed. No paths means all.
    pub(super) fn changed_copies(&self, paths: &[PathBuf]) -> Result<Vec<(StoredFile, CopyState)>> {
        let all = self.past_damage().stored_files()?;
        let mut files = if paths.is_empty() { all.clone() } else { Vec::new() };
        for path in paths {
            let (inside, before) = (self.path_in_store(&path.to_string_lossy()), files.len());
            files.extend(
                all.iter()
                    .filter(|file| std::path::Path::new(&file.path).starts_with(&inside))
                    .cloned(),
            );
            if files.len() == before {
                return Err(Error::not_found(format!("{} is not in the archive", path.display()))
                    .with_hint(format!("give a path under {}/", names::FOLDER)));
            }
        }
        let states = self.in_parallel(&files, |archive, file| archive.store.copy_state(file));
        let changed = files.into_iter().zip(states).map(|(file, state)| Ok((file, state?)));
        changed.filter(|found| !matches!(found, Ok((_, CopyState::Intact)))).collect()
    }

    fn unarchived_sessions(&self) -> Vec<Unarchived> {
        let (mut logs, mut failures) = self.project_logs();
        let found: std::collections::HashSet<_> =
            logs.iter().map(|log| log.header.key.clone()).collect();
        logs.extend(
            self.sessions_read_here()
                .into_iter()
                .filter(|(key, ..)| !found.contains(key))
                .filter_map(|(key, ..)| self.log_of(&key)),
        );
        logs.sort_by_key(|log| (log.header.started, log.header.key.clone()));
        let (mut unarchived, mut open_sessions) = (Vec::new(), std::collections::HashSet::new());
        for (log, left) in logs.iter().zip(self.in_parallel(&logs, Self::unarchived)) {
            let Ok(Some(left)) = left.map_err(|failure| failures.push(failure)) else { continue };
            let Header { key, parent, subagent, .. } = &log.header;
            let waits = *subagent && parent.as_ref().is_some_and(|key| open_sessions.contains(key));
            let open = waits || !left.holds_turn_end;
            open_sessions.extend(open.then_some(key));
            unarchived.push(Unarchived { id: key.name(), host: key.host.clone(), open, left });
        }
        failures.iter().for_each(|failure| self.observer.warn(&failure.to_string()));
        unarchived
    }
}
