//! Ref names, and moving refs durably by compare-and-swap.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::ErrorKind as IoKind;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::durable::{self, Stamp, remove_empty_folders};
use super::worktree::incoming::{self, Move};
use super::{Id, Lock, Store, format, journal};
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// What push and pull carry.
pub const SHARED: &str = "refs/chapters/";
pub const SESSIONS: &str = "refs/chapters/sessions/";
pub const NOTICES: &str = "refs/chapters/notices/";
pub const RULES: &str = "refs/chapters/rules/";
pub const FORGOTTEN: &str = "refs/chapters/forgotten/";
/// Blobs that no commit holds. The rest of the ref's name is the path of the readable copy.
pub const PINNED: &str = "refs/chapters-local/files/";

/// git holds a ref's lock for milliseconds, so one this old was left by a process that died.
const STALE_AFTER: Duration = Duration::from_secs(3);

/// The prefix of a session's branches.
pub fn session(key: &SessionKey) -> String {
    format!("{SESSIONS}{}/", key.digest())
}

/// A branch is named after the first chapter that is its own, so that machines agree on the name.
pub fn branch(key: &SessionKey, first_chapter: &str) -> String {
    format!("{}{}", session(key), &names::sha256(first_chapter)[..8])
}

pub fn notice(id: &str) -> String {
    format!("{NOTICES}{id}")
}

#[derive(Debug, Clone)]
pub struct Update {
    pub name: String,
    /// `None` if the ref must not exist.
    pub from: Option<Id>,
    /// `None` to delete it.
    pub to: Option<Id>,
}

impl Store {
    pub fn resolve(&self, name: &str) -> Result<Option<Id>> {
        let found = self.retry_if_repacked(|| {
            self.refs.try_find(name).map_err(|cause| unreadable(name, cause))
        })?;
        Ok(found
            .filter(|found| found.name.as_bstr() == name)
            .and_then(|found| Some(Id(found.target.try_id()?.to_owned()))))
    }

    /// The refs whose names start with `prefix`, by name.
    pub fn refs(&self, prefix: &str) -> Result<Vec<(String, Id)>> {
        if !self.exists() {
            return Ok(Vec::new());
        }
        self.retry_if_repacked(|| self.list_refs(prefix))
    }

    /// gix reads `packed-refs` and then the loose refs, and so misses one that is packed in between.
    /// A read is therefore repeated until that file has stood still, and once more if it fails,
    /// since a folder may have been removed under it.
    fn retry_if_repacked<T>(&self, read: impl Fn() -> Result<T>) -> Result<T> {
        let packed = self.git_dir().join("packed-refs");
        let mut stamp = Stamp::of(&packed);
        loop {
            if self.packed_stamp.replace(Some(stamp)) != Some(stamp) {
                self.reread_packed()?;
            }
            let found = read().or_else(|_| read());
            if std::mem::replace(&mut stamp, Stamp::of(&packed)) == stamp {
                return found;
            }
        }
    }

    fn list_refs(&self, prefix: &str) -> Result<Vec<(String, Id)>> {
        let platform = self.refs.iter().map_err(|cause| unreadable(prefix, cause))?;
        let below = prefix.try_into().map_err(|cause| unreadable(prefix, cause))?;
        let mut refs = Vec::new();
        for found in platform.prefixed(below).map_err(|cause| unreadable(prefix, cause))? {
            let found = found.map_err(|cause| unreadable(prefix, cause))?;
            refs.extend(
                found
                    .target
                    .try_id()
                    .map(|id| (found.name.as_bstr().to_string(), Id(id.to_owned()))),
            );
        }
        Ok(refs)
    }

    /// Differs from any earlier value if refs have been written since. It costs one small read.
    pub fn generation(&self) -> String {
        fs::read_to_string(self.git_dir().join("generation")).unwrap_or_default()
    }

    /// Applies every update or none. The objects that they name must be on disk already.
    pub fn move_refs(&self, _lock: &Lock, updates: &[Update]) -> Result<()> {
        self.reread_packed()?;
        for Update { name, from, .. } in updates {
            if self.resolve(name)? != *from {
                return Err(Error::new(
                    ErrorKind::Busy,
                    format!("{name} was moved by another program"),
                )
                .with_hint("run the command again"));
            }
        }
        format::upgrade(self.git_dir())?;
        let names = updates.iter().filter(|update| update.to.is_none());
        journal::note_deletions(self.git_dir(), names.map(|update| &update.name))?;
        // Before, in case we die; after, in case a reader looked in between.
        self.advance_generation()?;
        match updates {
            [] => {}
            [Update { name, to: Some(to), .. }] => {
                self.replace_as_git_does(&self.git_dir().join(name), &format!("{to}\n"))?
            }
            _ => self.move_packed(updates)?,
        }
        let moves = updates
            .iter()
            .filter_map(|Update { name, from, to }| Some(Move { name, from: *from, to: (*to)? }));
        journal::note_moves(self.git_dir(), moves.clone().map(|moved| (moved.name, moved.to)));
        self.advance_generation().ok();
        incoming::announce(&self.project, moves);
        Ok(())
    }

    /// Folds the loose refs into `packed-refs`, and removes their folders.
    pub fn pack_refs(&self, _lock: &Lock) -> Result<()> {
        let refs = self.refs("refs/chapters")?.into_iter();
        let loose = refs.filter(|(name, _)| self.git_dir().join(name).is_file());
        let updates: Vec<_> =
            loose.map(|(name, id)| Update { name, from: Some(id), to: Some(id) }).collect();
        if !updates.is_empty() {
            self.move_packed(&updates)?;
        }
        for folder in [SHARED, PINNED] {
            remove_empty_folders(&self.git_dir().join(folder));
        }
        Ok(())
    }

    /// Starts the journal afresh from the refs as they are, and those that are still `lost`.
    pub fn restart_journal(&self, _lock: &Lock, lost: Vec<(String, Id)>) -> Result<()> {
        journal::restart(self.git_dir(), self.refs("refs/chapters")?.into_iter().chain(lost))
    }

    /// For a repair: writes `packed-refs` afresh, and removes the `loose` refs that would hide it.
    pub(super) fn replace_all_refs<'a>(
        &self,
        _lock: &Lock,
        refs: &BTreeMap<String, Id>,
        loose: impl Iterator<Item = &'a String>,
    ) -> Result<()> {
        self.write_packed(refs)?;
        self.remove_loose(loose)?;
        self.advance_generation()
    }

    fn write_packed(&self, refs: &BTreeMap<String, Id>) -> Result<()> {
        let lines: String = refs.iter().map(|(name, id)| format!("{id} {name}\n")).collect();
        let path = self.git_dir().join("packed-refs");
        self.replace_as_git_does(&path, &format!("# pack-refs with: sorted \n{lines}"))?;
        self.reread_packed()
    }

    /// All are removed before any folder is synced, so that the first sync does for most.
    fn remove_loose<'a>(&self, names: impl Iterator<Item = &'a String>) -> Result<()> {
        let paths = names.map(|name| self.git_dir().join(name));
        let paths = Vec::from_iter(paths.filter(|path| path.is_file()));
        paths.iter().try_for_each(|path| durable::remove(path))?;
        paths.iter().try_for_each(|path| durable::sync_folder(durable::parent(path)))
    }

    /// Several refs change at once by one rename of `packed-refs`. A loose ref would hide its
    /// packed value, so those are first folded in as they are.
    fn move_packed(&self, updates: &[Update]) -> Result<()> {
        let (mut packed, true) = read_packed(self.git_dir())? else {
            return Err(unreadable("packed-refs", "it is damaged"));
        };
        let loose: Vec<_> =
            updates.iter().filter(|update| self.git_dir().join(&update.name).is_file()).collect();
        if !loose.is_empty() {
            packed.extend(
                loose.iter().filter_map(|update| Some((update.name.clone(), update.from?))),
            );
            self.write_packed(&packed)?;
        }
        self.remove_loose(loose.iter().map(|update| &update.name))?;
        for Update { name, to, .. } in updates {
            match to {
                Some(to) => packed.insert(name.clone(), *to),
                None => packed.remove(name),
            };
        }
        self.write_packed(&packed)
    }

    /// Passes through `<path>.lock`, so that a git run by hand is respected. The content is synced
    /// beforehand, which leaves only an instant in which a kill could leave that lock behind.
    fn replace_as_git_does(&self, path: &Path, content: &str) -> Result<()> {
        let folder = durable::parent(path);
        durable::create_folder(folder)?;
        let mut staged = durable::staged(durable::temporary(self.git_dir())?, content.as_bytes())?;
        let (lock, started) = (path.with_added_extension("lock"), Instant::now());
        while let Err(failure) = staged.persist_noclobber(&lock) {
            if failure.error.kind() != IoKind::AlreadyExists {
                return Err(failure.error).or_cannot("write", &lock);
            }
            staged = failure.file;
            if durable::age(&lock).unwrap_or_else(|| started.elapsed()) >= STALE_AFTER {
                durable::remove(&lock)?;
            } else if started.elapsed() > 2 * STALE_AFTER {
                return Err(Error::new(
                    ErrorKind::Busy,
                    format!("a running git holds {}", lock.display()),
                )
                .with_hint("run the command again"));
            }
            thread::sleep(Duration::from_millis(10));
        }
        durable::rename(&lock, path)
            .inspect_err(|_| drop(fs::remove_file(&lock)))
            .or_cannot("write", path)?;
        durable::sync_folder(folder)
    }

    /// gix goes by the file's time, which can stand still between two quick writes.
    fn reread_packed(&self) -> Result<()> {
        if !self.git_dir().join("packed-refs").exists() {
            return Ok(());
        }
        self.refs.force_refresh_packed_buffer().map_err(|cause| unreadable("packed-refs", cause))
    }

    pub fn advance_generation(&self) -> Result<()> {
        let path = self.git_dir().join("generation");
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        // Overwritten in place: truncating a file makes some file systems flush it.
        let file = fs::File::options().create(true).truncate(false).write(true).open(&path);
        file.and_then(|mut file| {
            std::io::Write::write_all(&mut file, format!("{now:024}").as_bytes())
        })
        .or_cannot("write", &path)
    }
}

/// What can be read of `packed-refs`, and whether git could read all of it.
pub(super) fn read_packed(git_dir: &Path) -> Result<(BTreeMap<String, Id>, bool)> {
    let bytes = durable::read(&git_dir.join("packed-refs"))?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let header = usize::from(text.starts_with("# pack-refs with:"));
    let lines = Vec::from_iter(text.lines().skip(header).filter(|line| !line.starts_with('^')));
    let refs = Vec::from_iter(lines.iter().filter_map(|line| {
        let (id, name) = line.split_once(' ').filter(|(_, name)| is_name(name))?;
        Some((name.to_owned(), id.parse().ok()?))
    }));
    let is_whole = refs.len() == lines.len() && (text.is_empty() || text.ends_with('\n'));
    let is_sorted = refs.is_sorted_by(|a, b| a.0 < b.0);
    Ok((refs.into_iter().collect(), is_whole && is_sorted))
}

pub(super) fn is_name(name: &str) -> bool {
    <&gix::refs::FullNameRef>::try_from(name).is_ok()
}

fn unreadable(name: &str, cause: impl Display) -> Error {
    Error::damaged(format!("cannot read {name}: {cause}"))
}
