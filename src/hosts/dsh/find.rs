//! Where the host keeps its logs: `sessions/<project>/<id>/session[.vN].jsonl[.zstd]`.

use std::path::{Path, PathBuf};

use super::header;
use crate::Environment;
use crate::hosts::{Found, Source, files};

pub fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("DSH_HOME", ".dsh")
}

pub fn sessions_folder(environment: &Environment) -> Option<PathBuf> {
    Some(home(environment)?.join("sessions"))
}

/// Every project's: a folder's name is lossy, so only the directory in a header can decide.
pub fn logs(environment: &Environment) -> Found {
    Found::below(sessions_folder(environment), 3, |log| {
        version(log).is_some() && !is_superseded(log)
    })
}

pub fn session(sessions: &Path, id: &str) -> Option<Source> {
    let logs = files::children(sessions).into_iter().filter_map(|project| log_in(&project, id));
    files::newest(logs).map(Source::from)
}

/// A child usually runs in its parent's directory, and so is filed beside it. In a copy of the
/// logs, its folder may have been renamed.
pub fn subagent(parent: &Path, id: &str) -> Option<Source> {
    let project = parent.parent()?.parent()?;
    let renamed = || files::children(project).iter().find_map(|folder| log_of(folder, id));
    (log_in(project, id).map(Source::from))
        .or_else(|| session(project.parent()?, id))
        .or_else(|| renamed().map(Source::from))
}

/// Whether the host has migrated this log to a newer one beside it.
pub fn is_superseded(log: &Path) -> bool {
    let current = || current_log(log.parent()?).as_deref().and_then(version);
    version(log).is_some_and(|own| current() > Some(own))
}

fn log_in(project: &Path, id: &str) -> Option<PathBuf> {
    log_of(&project.join(escape(id)), id)
}

fn log_of(session: &Path, id: &str) -> Option<PathBuf> {
    let log = current_log(session)?;
    header::first_line(&log).is_ok_and(|first| first["id"] == id).then_some(log)
}

pub fn current_log(session: &Path) -> Option<PathBuf> {
    let logs = files::children(session).into_iter().filter_map(|log| Some((version(&log)?, log)));
    logs.max().map(|(_, log)| log)
}

fn version(log: &Path) -> Option<u32> {
    let name = log.file_name()?.to_str()?;
    let name = name.strip_suffix(".zstd").unwrap_or(name);
    match name.strip_prefix("session")?.strip_suffix(".jsonl")? {
        "" => Some(0),
        tag => tag.strip_prefix(".v")?.parse().ok(),
    }
}

/// A session's id as the name of its folder.
pub fn escape(id: &str) -> String {
    let only_dots = matches!(id, "." | "..");
    let unit = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if !only_dots && (byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) => {
            char::from(byte).to_string()
        }
        _ => format!("~{unit:04X}"),
    };
    id.encode_utf16().map(unit).collect()
}
