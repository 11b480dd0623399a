//! Makes the repository, and keeps its format version.

use std::path::{Path, PathBuf};

use super::durable;
use crate::error::{Error, ErrorKind, Result};

/// The version of the format that this program writes, and the newest that it reads.
pub const FORMAT: u32 = 2;

pub const HEAD: &str = "ref: refs/heads/main\n";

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

/// A store exists once this file does.
pub fn file(git_dir: &Path) -> PathBuf {
    git_dir.join("chapters-format")
}

/// `None` if there is no store yet. A newer format is an error.
pub fn read(git_dir: &Path) -> Result<Option<u32>> {
    let path = file(git_dir);
    let Some(bytes) = durable::read(&path)? else { return Ok(None) };
    let format = String::from_utf8_lossy(&bytes).trim().parse().map_err(|_| {
        let hint = format!(
            "if this version of git-chapters made the archive, write {FORMAT} into that file"
        );
        Error::new(ErrorKind::Store, format!("{} holds no format version", path.display()))
            .with_hint(hint)
    })?;
    refuse_newer(format, "the archive").map(|()| Some(format))
}

/// Keeps earlier versions out of a store that is about to hold what they would misread.
pub fn upgrade(git_dir: &Path) -> Result<()> {
    if read(git_dir)? == Some(FORMAT) {
        return Ok(());
    }
    durable::replace(&file(git_dir), format!("{FORMAT}\n"))
}

/// Every step can be repeated, and the format file comes last, so an interrupted run needs no repair.
pub fn create_repository(git_dir: &Path) -> Result<()> {
    for folder in ["objects/pack", "refs/heads"] {
        durable::create_folder(&git_dir.join(folder))?;
    }
    for (name, content) in [("HEAD", HEAD), ("config", GIT_CONFIG)] {
        if !git_dir.join(name).exists() {
            durable::replace(&git_dir.join(name), content)?;
        }
    }
    upgrade(git_dir)
}

pub fn refuse_newer(format: u32, what: &str) -> Result<()> {
    if format <= FORMAT {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Store,
        format!("{what} is in format {format}, and this git-chapters knows formats up to {FORMAT}"),
    )
    .with_hint("upgrade git-chapters; nothing was changed"))
}
