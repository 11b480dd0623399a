//! Reading and writing files that belong to a host and its user.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind as IoKind;
use std::path::{Path, PathBuf};

use crate::error::{IoContext, Result};
use crate::store::durable;

pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(cause) if cause.kind() == IoKind::NotFound => Ok(None),
        read => read.map(Some).or_cannot("read", path),
    }
}

/// A link stays a link, and a file keeps its permissions. A new script can be run.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let Ok(real) = dunce::canonicalize(path) else {
        durable::replace(path, text)?;
        #[cfg(unix)]
        if text.starts_with("#!") {
            use std::os::unix::fs::PermissionsExt;
            fs::set_permissions(path, fs::Permissions::from_mode(0o755))
                .or_cannot("write", path)?;
        }
        return Ok(());
    };
    let permissions = real.metadata().or_cannot("read", path)?.permissions();
    durable::replace_private(&real, text)?;
    fs::set_permissions(&real, permissions).or_cannot("write", path)
}

/// Also removes the folders that this leaves empty, up to one that is to be `kept`.
pub fn remove(path: &Path, kept: &BTreeSet<PathBuf>) -> Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.or_cannot("remove", path)?;
    for folder in path.ancestors().skip(1) {
        if kept.contains(folder) || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}

/// The nearest folder that exists above `path`, if there is nothing in it.
pub fn empty_folder_above(path: &Path) -> Option<PathBuf> {
    let folder = path.ancestors().skip(1).find(|folder| folder.is_dir())?;
    fs::read_dir(folder).ok()?.next().is_none().then(|| folder.to_owned())
}

/// Where `path` really is, if a folder between `top` and it is a link. git does not follow those.
pub fn past_links(top: &Path, path: &Path) -> Option<PathBuf> {
    let mut folders = path.ancestors().skip(1).take_while(|it| it.starts_with(top) && *it != top);
    let link = folders.find(|folder| folder.is_symlink())?;
    Some(dunce::canonicalize(link).ok()?.join(path.strip_prefix(link).ok()?))
}

/// `path` from the top of the innermost of `worktrees` that holds it.
pub fn below_top<'a>(worktrees: &[PathBuf], path: &'a Path) -> Option<&'a Path> {
    let insides = worktrees.iter().filter_map(|top| path.strip_prefix(top).ok());
    insides.min_by_key(|inside| inside.as_os_str().len())
}
