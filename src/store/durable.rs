//! File writes that a crash or a power cut leaves either done or not begun. gix never syncs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use tempfile::NamedTempFile;
use walkdir::WalkDir;

use crate::error::{IoContext, Result};

/// Starts the name of every temporary file. git ignores such names, and `gc` removes them.
pub const TEMPORARY_PREFIX: &str = ".tmp-";

/// Tells a file from one that has replaced it. Its time alone can be too coarse.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Stamp {
    modified: Option<SystemTime>,
    bytes: u64,
    inode: u64,
}

impl Stamp {
    pub fn of(path: &Path) -> Self {
        let Ok(file) = fs::metadata(path) else { return Self::default() };
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&file);
        #[cfg(not(unix))]
        let inode = 0;
        Self { modified: file.modified().ok(), bytes: file.len(), inode }
    }
}

/// Replaces the file at `path`, making its folder if need be.
pub fn replace(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace_by(temporary, path, content.as_ref())
}

/// The same for a file that only its owner may read.
pub fn replace_private(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    replace_by(private_temporary, path, content.as_ref())
}

fn replace_by(make: fn(&Path) -> Result<NamedTempFile>, path: &Path, content: &[u8]) -> Result<()> {
    let folder = parent(path);
    create_folder(folder)?;
    publish(staged(make(folder)?, content)?, path)?;
    sync_folder(folder)
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause)
            if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) =>
        {
            Ok(None)
        }
        read => read.map(Some).or_cannot("read", path),
    }
}

/// A temporary file with the permissions that the user's umask gives.
pub(super) fn temporary(folder: &Path) -> Result<NamedTempFile> {
    let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
    tempfile::Builder::new()
        .prefix(TEMPORARY_PREFIX)
        .make_in(folder, create)
        .or_cannot("write in", folder)
}

pub(super) fn private_temporary(folder: &Path) -> Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(TEMPORARY_PREFIX, folder).or_cannot("write in", folder)
}

/// Writes `content` and waits until it is on disk.
pub(super) fn staged(mut file: NamedTempFile, content: &[u8]) -> Result<NamedTempFile> {
    file.as_file_mut()
        .write_all(content)
        .and_then(|()| file.as_file().sync_all())
        .or_cannot("write", file.path())?;
    Ok(file)
}

pub(super) fn publish(file: NamedTempFile, path: &Path) -> Result<()> {
    persist(file, path).or_cannot("write", path)
}

/// Unlike tempfile's own, this can replace a file that is open on Windows.
fn persist<F>(file: NamedTempFile<F>, path: &Path) -> io::Result<()> {
    let from = file.into_temp_path().keep()?;
    rename(&from, path).inspect_err(|_| drop(fs::remove_file(&from)))
}

pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    when_released(|| fs::rename(from, to))
}

/// Windows refuses to replace or remove a file while a reader or a virus scanner holds it.
fn when_released(change: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    let started = Instant::now();
    loop {
        match change() {
            Err(cause)
                if cfg!(windows)
                    && matches!(cause.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION))
                    && started.elapsed() < Duration::from_secs(5) =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}

/// Syncs a file that git has written.
pub(super) fn sync_file(path: &Path) -> io::Result<()> {
    allow_writing(path);
    File::options().read(true).write(cfg!(windows)).open(path)?.sync_all()
}

/// git makes its packs read-only, and Windows then neither syncs nor always removes them. If this
/// fails, so does that, with the cause.
fn allow_writing(below: &Path) {
    if cfg!(windows) {
        for entry in WalkDir::new(below).follow_root_links(false).into_iter().flatten() {
            let found = entry.metadata().ok().filter(|found| found.is_file());
            if let Some(mut rights) =
                found.map(|file| file.permissions()).filter(|it| it.readonly())
            {
                #[expect(clippy::permissions_set_readonly_false, reason = "harmful only on Unix")]
                rights.set_readonly(false);
                fs::set_permissions(entry.path(), rights).ok();
            }
        }
    }
}

/// Puts what `make` makes, such as a link, in the place of `path`. Not synced.
pub(super) fn replace_with(
    path: &Path,
    make: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let made = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(parent(path), make)?;
    persist(made, path)
}

/// Makes a file that must not exist yet, and that only its owner may read.
pub fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create_new(true).open(path)
}

/// Also for reading, as Windows cannot otherwise lock it.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    File::options().create(true).read(true).append(true).open(path)
}

/// Closes a folder, and so all that is in it, to other users. On Windows it inherits its rights.
pub fn make_private(folder: &Path) -> Result<()> {
    #[cfg_attr(not(unix), expect(unused_variables))]
    let found = fs::metadata(folder).or_cannot("read", folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = found.permissions().mode();
        if mode & 0o077 != 0 {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode & !0o077))
                .or_cannot("change the mode of", folder)?;
        }
    }
    Ok(())
}

/// Makes a folder and any above it, so that they outlast a power cut.
pub fn create_folder(path: &Path) -> Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    create_folder(parent(path))?;
    match fs::create_dir(path) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => {}
        made => made.or_cannot("create", path)?,
    }
    sync_folder(parent(path))
}

/// Makes the renames and removals in a folder outlast a power cut.
pub fn sync_folder(path: &Path) -> Result<()> {
    // Windows cannot open a folder, and journals its changes by itself.
    if cfg!(windows) {
        Ok(())
    } else {
        File::open(path).and_then(|folder| folder.sync_all()).or_cannot("sync", path)
    }
}

/// Removes a file or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    allow_writing(path);
    let remove = || if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match when_released(remove) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.or_cannot("remove", path),
    }
}

/// Every file at any depth, in order. Links are not followed, and a folder that is gone is empty.
pub fn files_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        match entry.map_err(io::Error::from) {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(cause).or_cannot("read", folder),
        }
    }
    Ok(files)
}

pub fn remove_empty_folders(below: &Path) {
    let entries = WalkDir::new(below).min_depth(1).contents_first(true).into_iter().flatten();
    for folder in entries.filter(|entry| entry.file_type().is_dir()) {
        fs::remove_dir(folder.path()).ok();
    }
}

/// How long ago a file was written, if it exists and the clock agrees.
pub fn age(path: &Path) -> Option<Duration> {
    fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().expect("the store's paths are absolute, and never the root")
}
