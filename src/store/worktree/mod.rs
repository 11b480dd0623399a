//! What the archive keeps in a worktree: the folder of copies, and the files that keep it private.
//!
//! The folder is a real one. As a link into the git dir it would leave the workspace in a linked
//! worktree, and some hosts refuse to read either there or below `.git`.

mod ignore_files;
pub(super) mod incoming;
mod manifests;
pub mod settings_file;

use std::fs;
use std::io::ErrorKind as IoKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::lock::Lock;
use super::project::{Project, relative};
use super::{durable, format};
use crate::Environment;
use crate::chapter::names::FOLDER;
use crate::error::{IoContext, Result};

/// What the user must be told about their worktree.
pub enum Remark {
    /// A file was changed that is the user's, or that they did not ask for.
    Changed(String),
    Warning(String),
}

pub type OnRemark = dyn Fn(Remark) + Send + Sync;

/// Settings that tools look for in every folder they enter. They hold whatever the project's own
/// files say, and go wherever the folder is copied.
const OWN_FILES: [(&str, &str); 5] = [
    // npm, yarn, pnpm, cargo, ruff and others read this too.
    (".gitignore", "*\n"),
    // Agents search the chapters with ripgrep, which would otherwise obey the file above.
    (".rgignore", "![!.]*\n"),
    (".prettierrc", "{ \"requirePragma\": true }\n"),
    (".markdownlint.json", "{ \"default\": false }\n"),
    ("biome.json", "{ \"root\": false, \"formatter\": { \"enabled\": false } }\n"),
];

/// Whether the folder has never been through [`protect`], or is not there.
pub(super) fn is_unprotected(project: &Project) -> bool {
    !project.folder.join(OWN_FILES[0].0).exists()
}

/// Makes the folder, and keeps it and the store from other users and from the project's tools.
/// It is run by every command, and costs a few small reads when there is nothing to do.
pub(super) fn protect(project: &Project, environment: &Environment, tell: &OnRemark) {
    let steps = [
        durable::make_private(&project.folder),
        durable::make_private(&project.store_dir).or_else(|cause| {
            // Copies can outlast their store.
            if project.store_dir.exists() { Err(cause) } else { Ok(()) }
        }),
        write_own_files(&project.folder),
    ];
    let ignored = ignore_files::update(project, environment, tell);
    for cause in steps.into_iter().chain(ignored).filter_map(Result::err) {
        tell(Remark::Warning(format!("{FOLDER}/ may not stay private: {}", cause.in_full())));
    }
}

fn write_own_files(folder: &Path) -> Result<()> {
    OWN_FILES.iter().try_for_each(|(name, content)| {
        let path = folder.join(name);
        match fs::symlink_metadata(&path) {
            // Not synced, so a power cut can leave it empty.
            Ok(file) if file.len() > 0 => Ok(()),
            _ => fs::write(&path, content).or_cannot("write", &path),
        }
    })
}

/// Whether the folder's `.git` leads to the store, which also says that its copies were all written.
pub(super) fn is_attached(project: &Project) -> bool {
    let (path, target) = pointer(project);
    path == project.store_dir || fs::read_to_string(path).is_ok_and(|found| found == target)
}

pub(super) fn attach(project: &Project) -> Result<()> {
    let (path, target) = pointer(project);
    if is_attached(project) { Ok(()) } else { fs::write(&path, target).or_cannot("write", &path) }
}

fn pointer(project: &Project) -> (PathBuf, String) {
    let Project { folder, store_dir, .. } = project;
    (folder.join(".git"), format!("gitdir: {}\n", relative(folder, store_dir)))
}

/// Moves a store that was begun before `git init` into the git dir, out of reach of `git clean`.
/// Returns whether it has gone from the folder.
pub(super) fn move_store(project: &Project, tell: &OnRemark) -> Result<bool> {
    let Project { repository: Some(repository), store_dir: from, folder, .. } = project else {
        return Ok(false);
    };
    if !from.starts_with(folder) || !format::file(from).exists() {
        return Ok(false);
    }
    // A writer at work keeps it where it is, until the next command.
    let Ok(lock) = Lock::acquire(from, Duration::ZERO) else { return Ok(!from.is_dir()) };
    // Windows moves no folder in which a file is open.
    let _lock = (!cfg!(windows)).then_some(lock);
    let to = repository.join("chapters");
    match fs::rename(from, &to) {
        Err(cause) if cause.kind() == IoKind::NotFound => return Ok(true),
        moved => moved.or_cannot("move the archive to", &to)?,
    }
    durable::sync_folder(repository)?;
    tell(Remark::Changed(format!(
        "Moved the archive to {}, where `git clean` cannot delete it.",
        to.display()
    )));
    Ok(true)
}
