//! Where the host keeps things: `.gemini/tmp/<project>/chats/`, and `tool-outputs/` beside that.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Environment;
use crate::hosts::Found;

const CHATS: &str = "chats";
const SPILLS: &str = "tool-outputs";
const ROOT_MARKER: &str = ".project_root";

pub fn home(environment: &Environment) -> Option<PathBuf> {
    Some(environment.folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

pub fn project_root(project: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(project.join(ROOT_MARKER)).ok()?.trim_end_matches(['\r', '\n']).into())
}

/// Older versions name the folder by a hash of the directory, and record nothing else.
pub fn is_filed_under(log: &Path, directory: &Path) -> bool {
    let digest = Sha256::digest(directory.as_os_str().as_encoded_bytes());
    project_folder(log).is_some_and(|project| project.ends_with(crate::text::hex(&digest)))
}

/// Under its macOS sandbox, the host keeps them in `.cache`.
pub fn all_logs(environment: &Environment) -> Found {
    let base = environment.folder("GEMINI_CLI_HOME", "");
    let homes = base.iter().flat_map(|base| [".gemini", ".cache/.gemini"].map(|it| base.join(it)));
    Found::below(homes.map(|home| home.join("tmp")), 4, is_log)
}

/// A subagent's log is one folder down, under its parent's id.
pub fn logs(project: &Path) -> Found {
    Found::below([project.join(CHATS)], 2, is_log)
}

fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json" || extension == "jsonl")
        && project_folder(path).is_some()
        && !is_superseded(path)
}

pub fn project_folder(log: &Path) -> Option<&Path> {
    log.ancestors().skip(1).take(2).find(|folder| folder.ends_with(CHATS))?.parent()
}

pub fn parent_id(log: &Path) -> Option<&str> {
    let folder = log.parent()?;
    folder.parent()?.ends_with(CHATS).then(|| folder.file_name()?.to_str())?
}

/// Only the end of the logged path is used, and only under this log's own project.
pub fn spill(log: &Path, logged: &str) -> Option<PathBuf> {
    let steps: Vec<&str> = logged.rsplit(['/', '\\']).take(3).collect();
    let spills = project_folder(log)?.join(SPILLS);
    match steps[..] {
        [name, ..] if !name.ends_with(".txt") || name.contains(':') => None,
        [name, SPILLS, ..] => Some(spills.join(name)),
        [name, session, SPILLS] if session.starts_with("session-") => {
            Some(spills.join(session).join(name))
        }
        _ => None,
    }
}

pub fn is_side_file(path: &Path) -> bool {
    let in_project =
        |folder: &Path| folder.join(CHATS).is_dir() && folder.join(ROOT_MARKER).exists();
    let mut folders = path.ancestors().skip(1).take(3);
    path.ends_with("projects.json") && path.with_file_name("tmp").is_dir()
        || project_folder(path).is_none() && folders.any(in_project)
        || is_superseded(path)
}

/// On resuming an old document, the host copies it to lines in a file beside it.
fn is_superseded(log: &Path) -> bool {
    project_folder(log).is_some()
        && log.extension().is_some_and(|extension| extension == "json")
        && log.with_extension("jsonl").exists()
}
