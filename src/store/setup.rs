//! Makes the store on first use, and gives each worktree its folder of copies.

use std::fs;
use std::io::{ErrorKind as IoKind, Write};
use std::path::{Path, PathBuf};

use super::{FORMAT, Store, durable, project};
use crate::chapter::names::FOLDER;
use crate::error::{Error, ErrorKind, IoContext, Result};

pub(super) const HEAD: &str = "ref: refs/heads/main\n";

/// Packing is ours to do, under the store's lock, so git must never start it unasked.
const GIT_CONFIG: &str = "\
[core]
\trepositoryformatversion = 0
\tbare = false
\tautocrlf = false
\tlogAllRefUpdates = false
\tfsync = all
[gc]
\tauto = 0
[maintenance]
\tauto = false
";

impl Store {
    pub fn exists(&self) -> bool {
        self.format_file().is_file()
    }

    /// `None` if there is no store yet.
    pub(super) fn check_format(&self) -> Result<Option<u32>> {
        let path = self.format_file();
        let format = match fs::read_to_string(&path) {
            Err(cause) if matches!(cause.kind(), IoKind::NotFound | IoKind::NotADirectory) => {
                return Ok(None);
            }
            read => read.or_cannot("read", &path)?,
        };
        match format.trim().parse() {
            Ok(format) => refuse_newer(format, "the archive").map(|()| Some(format)),
            Err(_) => Err(Error::new(
                ErrorKind::Store,
                format!("{} holds no format version", path.display()),
            )
            .with_hint(format!(
                "if this version of git-chapters made the archive, write {FORMAT} into that file"
            ))),
        }
    }

    /// Every step can be repeated, and the format file comes last, so an interrupted run or a
    /// race between two first uses needs no repair.
    pub(super) fn create(&self) -> Result<()> {
        if self.exists() {
            return Ok(());
        }
        let git_dir = self.git_dir();
        for folder in ["objects/pack", "refs/heads"] {
            durable::create_folder(&git_dir.join(folder))?;
        }
        for (name, content) in [("HEAD", HEAD), ("config", GIT_CONFIG)] {
            if !git_dir.join(name).exists() {
                durable::replace(&git_dir.join(name), content)?;
            }
        }
        self.write_format()?;
        self.attach().map(drop)
    }

    /// Keeps earlier versions out of a store that is about to hold what they would misread.
    pub(super) fn upgrade(&self) -> Result<()> {
        if self.check_format()? == Some(FORMAT) { Ok(()) } else { self.write_format() }
    }

    pub(super) fn write_format(&self) -> Result<()> {
        durable::replace(&self.format_file(), format!("{FORMAT}\n"))
    }

    /// Gives this worktree its copies if it has none yet, and returns how many were written.
    pub fn attach(&self) -> Result<usize> {
        if !self.exists() {
            return Ok(0);
        }
        let folder = &self.project.folder;
        let pointer = folder.join(".git");
        let target = format!("gitdir: {}\n", project::relative(folder, self.git_dir()));
        let holds_store = pointer == self.git_dir();
        if !holds_store && fs::read_to_string(&pointer).is_ok_and(|found| found == target) {
            return self.write_incoming_copies().map(|()| 0);
        }
        if let Some(repository) = &self.project.repository {
            exclude_folder(repository)?;
        }
        if holds_store {
            return Ok(0);
        }
        fs::create_dir_all(folder).or_cannot("create", folder)?;
        self.share_settings()?;
        let written = self.write_absent_copies()?;
        // Last, because it is what says that the folder is complete.
        fs::write(&pointer, target).or_cannot("write", &pointer)?;
        Ok(written)
    }

    fn format_file(&self) -> PathBuf {
        self.git_dir().join("chapters-format")
    }
}

pub(super) fn refuse_newer(format: u32, what: &str) -> Result<()> {
    if format <= FORMAT {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Store,
        format!("{what} is in format {format}, and this git-chapters knows formats up to {FORMAT}"),
    )
    .with_hint("upgrade git-chapters; nothing was changed"))
}

fn exclude_folder(repository: &Path) -> Result<()> {
    let path = repository.join("info/exclude");
    let pattern = format!("{FOLDER}/");
    let patterns = String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned();
    if patterns.lines().any(|line| line == pattern) {
        return Ok(());
    }
    let separator = if patterns.is_empty() || patterns.ends_with('\n') { "" } else { "\n" };
    fs::create_dir_all(repository.join("info"))
        .and_then(|()| fs::File::options().create(true).append(true).open(&path))
        .and_then(|mut file| file.write_all(format!("{separator}{pattern}\n").as_bytes()))
        .or_cannot("write", &path)
}
