//! Finds the project around a directory, and with it the place of the store.
//!
//! Only plain files are read, so a project may use any ref storage and any hash.

use std::fs;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use crate::chapter::names::FOLDER;
use crate::error::{IoContext, Result};

#[derive(Debug)]
pub struct Project {
    /// The top of this worktree or, with no repository, the folder that holds the archive.
    pub worktree: PathBuf,
    /// The project's common git dir, if it is a repository.
    pub repository: Option<PathBuf>,
    /// The folder of readable copies.
    pub folder: PathBuf,
    pub(super) store_dir: PathBuf,
}

impl Project {
    pub(super) fn around(directory: &Path) -> Result<Self> {
        let directory = dunce::canonicalize(directory).or_cannot("enter", directory)?;
        let own_store =
            |top: &Path| Some(top.join(FOLDER).join(".git")).filter(|path| path.is_dir());
        let (worktree, repository) = directory
            .ancestors()
            .filter(|top| !top.ends_with(FOLDER))
            .map(|top| (top, common_dir(top)))
            .find(|(top, repository)| repository.is_some() || top.join(FOLDER).is_dir())
            .unwrap_or((&directory, None));
        // A stray copy of the folder below the top of a repository is no archive.
        if repository.is_none()
            && own_store(worktree).is_none()
            && let Some(top) =
                worktree.ancestors().find(|top| common_dir(top).is_some() && !top.ends_with(FOLDER))
        {
            return Self::around(top);
        }
        let folder = worktree.join(FOLDER);
        // A store that was made before the project became a repository, until it is moved.
        let store_dir = own_store(worktree)
            .or_else(|| Some(repository.as_ref()?.join("chapters")))
            .unwrap_or_else(|| folder.join(".git"));
        Ok(Self { worktree: worktree.to_owned(), repository, folder, store_dir })
    }

    /// Every worktree that shares this archive, this one first.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let mut worktrees = vec![self.worktree.clone()];
        let Some(repository) = &self.repository else { return worktrees };
        let linked = fs::read_dir(repository.join("worktrees")).into_iter().flatten().flatten();
        let pointers = linked.filter_map(|entry| follow(&entry.path(), "gitdir", ""));
        for dot_git in pointers.chain(repository.ends_with(".git").then(|| repository.clone())) {
            worktrees
                .extend(dot_git.parent().map(Path::to_owned).filter(|top| *top != self.worktree));
        }
        worktrees
    }

    /// The folder of copies of each worktree, this one's first.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.worktrees().iter().map(|top| top.join(FOLDER)).collect()
    }

    /// The folder of copies as a path that opens from `directory`, with forward slashes.
    pub fn folder_from(&self, directory: &Path) -> String {
        relative(
            &dunce::canonicalize(directory).unwrap_or_else(|_| directory.to_owned()),
            &self.folder,
        )
    }
}

pub(super) fn common_dir(top: &Path) -> Option<PathBuf> {
    let git_dir = follow(top, ".git", "gitdir: ").unwrap_or_else(|| top.join(".git"));
    git_dir.join("HEAD").is_file().then(|| follow(&git_dir, "commondir", "").unwrap_or(git_dir))
}

/// Where the pointer file `name` in `folder` leads.
fn follow(folder: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let pointer = fs::read_to_string(folder.join(name)).ok()?;
    let target = pointer.strip_prefix(prefix)?.trim_end_matches(['\n', '\r']);
    dunce::canonicalize(folder.join(target)).ok()
}

pub(super) fn relative(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    // On Windows, no relative path leads to another drive.
    if shared == 0 && to.is_absolute() {
        return to.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    }
    let ups = from.components().skip(shared).map(|_| Component::ParentDir);
    let steps: Vec<_> = ups
        .chain(to.components().skip(shared))
        .map(|step| step.as_os_str().to_string_lossy())
        .collect();
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}
