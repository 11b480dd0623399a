//! Where the host keeps things: `.gemini/tmp/<project>/chats/`, and `tool-outputs/` beside that.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Environment;
use crate::hosts::files;

const CHATS: &str = "chats";
const SPILLS: &str = "tool-outputs";
const ROOT_MARKER: &str = ".project_root";

pub fn home(environment: &Environment) -> Option<PathBuf> {
    Some(environment.folder("GEMINI_CLI_HOME", "")?.join(".gemini"))
}

pub fn projects(environment: &Environment) -> Vec<PathBuf> {
    home(environment).map(|home| files::children(&home.join("tmp"))).unwrap_or_default()
}

pub fn project_root(project: &Path) -> Option<PathBuf> {
    Some(fs::read_to_string(project.join(ROOT_MARKER)).ok()?.trim_end_matches(['\r', '\n']).into())
}

/// Older versions name the folder by a hash of the directory, and record nothing else.
pub fn belongs_to(project: &Path, worktrees: &[PathBuf]) -> bool {
    let hashed = |tree: &PathBuf| {
        let digest = Sha256::digest(tree.as_os_str().as_encoded_bytes());
        project.ends_with(crate::text::hex(&digest))
    };
    project_root(project).is_some_and(|root| files::is_within(&root, worktrees))
        || worktrees.iter().any(hashed)
}

/// A subagent's log is one folder down, under its parent's id.
pub fn logs(project: &Path) -> Vec<PathBuf> {
    let inside = |path: PathBuf| if path.is_dir() { files::children(&path) } else { vec![path] };
    let is_log = |path: &PathBuf| {
        path.extension().is_some_and(|extension| extension == "json" || extension == "jsonl")
            && !is_superseded(path)
    };
    files::children(&project.join(CHATS)).into_iter().flat_map(inside).filter(is_log).collect()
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
