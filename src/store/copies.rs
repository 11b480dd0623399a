//! The readable copies in the project's folder. The commits are the truth; these are for reading.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind as IoKind, Write};
use std::path::{Path, PathBuf};

use same_file::is_same_file;
use serde::Serialize;

use super::durable::files_below;
use super::record::StoredFile;
use super::worktree::incoming::{self, Move};
use super::{Commit, Id, Store, durable, journal, project, refs};
use crate::error::{Error, IoContext, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CopyState {
    Intact,
    Modified,
    Missing,
}

impl Store {
    /// Where the copy of a stored file is. No path in a record can lead out of the folder.
    pub fn copy_path(&self, path: &str) -> Result<PathBuf> {
        let is_plain = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        };
        if path.contains('/') && path.split('/').all(is_plain) {
            return Ok(self.project.folder.join(path));
        }
        Err(Error::damaged(format!("{path:?} is not a path inside the archive")))
    }

    /// Decided by blob id alone: times and sizes can lie.
    pub fn copy_state(&self, file: &StoredFile) -> Result<CopyState> {
        let path = self.copy_path(&file.path)?;
        match fs::read(&path) {
            Ok(content) if Id::of_blob(&content) == file.blob => Ok(CopyState::Intact),
            Ok(_) => Ok(CopyState::Modified),
            Err(cause)
                if matches!(
                    cause.kind(),
                    IoKind::NotFound | IoKind::NotADirectory | IoKind::IsADirectory
                ) =>
            {
                Ok(CopyState::Missing)
            }
            Err(cause) => Err(cause).or_cannot("read", &path),
        }
    }

    /// Writes the copy of a file that is about to be committed.
    pub fn write_copy(&self, path: &str, content: &[u8]) -> Result<()> {
        journal::note_copy(&journal::Notes::open(self.git_dir())?, path, content)?;
        self.restore_copy(path, content).map(drop)
    }

    /// Writes a copy, unless someone's edit is there. Not synced: it can always be written again.
    /// Gives the metadata of a file that it has made.
    pub(super) fn restore_copy(&self, path: &str, content: &[u8]) -> Result<Option<Metadata>> {
        let path = self.copy_path(path)?;
        match create(&path, content) {
            Err(cause) if cause.kind() == IoKind::AlreadyExists => {
                let found = fs::read(&path).or_cannot("write", &path)?;
                let is_torn = found.len() < content.len() && content.starts_with(&found);
                if is_torn {
                    durable::replace_private(&path, content)?;
                }
                Ok(None)
            }
            created => created.map(Some).or_cannot("write", &path),
        }
    }

    /// The files in a folder of copies that lie where a copy could: by path, with their place on disk.
    pub fn copies_in(&self, folder: &Path) -> Result<Vec<(String, PathBuf)>> {
        let families = match fs::read_dir(folder).and_then(io::Result::<Vec<_>>::from_iter) {
            Err(cause) if cause.kind() == IoKind::NotFound => Vec::new(),
            entries => entries.or_cannot("read", folder)?,
        };
        let families =
            families.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut copies = Vec::new();
        for family in families.filter(|entry| entry.file_name() != ".git") {
            let files = files_below(&family.path())?.into_iter();
            copies.extend(files.map(|file| (project::relative(folder, &file), file)));
        }
        copies.retain(|(path, _)| self.copy_path(path).is_ok());
        copies.sort();
        Ok(copies)
    }

    /// Every file in the archive, by path.
    pub fn stored_files(&self) -> Result<Vec<StoredFile>> {
        let mut files: BTreeMap<_, _> =
            self.pinned_files("")?.into_iter().map(|file| (file.path, file.blob)).collect();
        self.each_commit(|commit| {
            files.extend(
                commit.record.stored_files().into_iter().map(|file| (file.path.clone(), file.blob)),
            );
            Ok(())
        })?;
        Ok(files.into_iter().map(|(path, blob)| StoredFile { path, blob }).collect())
    }

    /// Gives this worktree a committed file's copy. If another worktree has it, that costs no space.
    pub fn share_copy(&self, path: &str, content: &[u8]) -> Result<()> {
        self.link_copy(&self.project.folders()[1..], path, content)
    }

    /// Makes a hard link to an unedited copy in one of the `others`, or else a file.
    fn link_copy(&self, others: &[PathBuf], path: &str, content: &[u8]) -> Result<()> {
        let copy = self.copy_path(path)?;
        let is_intact = |file: &Path| fs::read(file).is_ok_and(|found| found == content);
        let link = |source: &Path| {
            if !copy.exists() {
                fs::create_dir_all(durable::parent(&copy))?;
                fs::hard_link(source, &copy)
            } else if is_intact(&copy) && !is_same_file(source, &copy)? {
                durable::replace_with(&copy, |link| fs::hard_link(source, link))
            } else {
                Err(IoKind::AlreadyExists.into())
            }
        };
        let mut sources = others.iter().map(|folder| folder.join(path));
        if sources.find(|source| is_intact(source)).is_some_and(|source| link(&source).is_ok()) {
            return Ok(());
        }
        self.restore_copy(path, content).map(drop)
    }

    /// What cannot be read, being damaged or forgotten since, must not keep back the rest.
    fn link_copies<'a>(
        &self,
        others: &[PathBuf],
        files: impl IntoIterator<Item = &'a StoredFile>,
    ) -> Result<()> {
        files.into_iter().try_for_each(|StoredFile { path, blob }| {
            self.blob(*blob).map_or(Ok(()), |content| self.link_copy(others, path, &content))
        })
    }

    pub(super) fn write_all_copies(&self) -> Result<usize> {
        let files = self.stored_files()?;
        self.link_copies(&self.project.folders()[1..], &files).map(|()| files.len())
    }

    /// Writes the copies of what other worktrees have archived.
    pub fn write_incoming_copies(&self) -> Result<()> {
        let folders = LazyCell::new(|| self.project.folders());
        incoming::drain(&self.project.folder, |Move { name, from, to }| {
            let others = &folders[1..];
            if let Some(path) = name.strip_prefix(refs::PINNED) {
                return self.link_copies(others, [&StoredFile { path: path.to_owned(), blob: to }]);
            }
            let Ok(tip) = self.commit(to) else { return Ok(()) };
            // Anything before the session's own commits has a ref of its own.
            let is_own = |commit: &Commit| {
                commit.id == to
                    || commit.record.session().is_some_and(|key| Some(key) == tip.record.session())
            };
            let commits = self.back_from(&tip).map_while(Result::ok);
            commits
                .take_while(|commit| Some(commit.id) != from && is_own(commit))
                .try_for_each(|commit| self.link_copies(others, commit.record.stored_files()))
        })
    }

    pub fn pinned(&self, path: &str) -> Result<Option<Id>> {
        self.resolve(&format!("{}{path}", refs::PINNED))
    }

    /// The pinned files whose paths start with `prefix`.
    pub fn pinned_files(&self, prefix: &str) -> Result<Vec<StoredFile>> {
        let pins = self.refs(&format!("{}{prefix}", refs::PINNED))?.into_iter();
        Ok(pins
            .map(|(name, blob)| StoredFile { path: name[refs::PINNED.len()..].to_owned(), blob })
            .collect())
    }
}

fn create(path: &Path, content: &[u8]) -> io::Result<Metadata> {
    let mut file = match durable::create_private(path) {
        Err(cause) if cause.kind() == IoKind::NotFound => {
            fs::create_dir_all(durable::parent(path))?;
            durable::create_private(path)?
        }
        file => file?,
    };
    file.write_all(content).inspect_err(|_| drop(fs::remove_file(path)))?;
    file.metadata()
}
