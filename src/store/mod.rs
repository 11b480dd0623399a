//! The git repository behind an archive. This is the only code that knows gix.
//!
//! Reading needs no lock. Writing takes the one [`Lock`], and goes through a [`Transaction`]:
//! objects first, synced, and only then the refs that make them part of the archive.

pub mod address;
mod commit;
mod copies;
pub mod durable;
mod format;
pub mod git;
pub mod git_config;
mod history;
mod id;
mod journal;
mod local;
mod lock;
mod objects;
mod pack;
pub mod packs;
mod project;
mod quarantine;
pub mod record;
pub mod refs;
pub mod repack;
pub mod repair;
mod replay;
pub mod rows;
mod shared_refs;
pub mod stat_cache;
mod transaction;
mod tree;
pub mod worktree;
mod zlib;

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use gix::objs::{Find, Kind};

pub use self::commit::Commit;
pub use self::copies::CopyState;
pub use self::durable::remove_empty_folders;
pub use self::history::SessionBranch;
pub use self::id::Id;
pub use self::journal::Journal;
pub use self::local::replace_unsynced;
pub use self::lock::Lock;
use self::objects::Objects;
pub use self::project::Project;
pub use self::quarantine::Quarantine;
pub use self::replay::{Reviser, Revision};
pub use self::shared_refs::{Refs, differences, shared_refs};
pub use self::transaction::{CommitBuilder, Transaction};
use self::worktree::{OnRemark, Remark, settings_file};
use crate::Environment;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// Cheap to clone; each thread needs its own. A store that does not exist yet reads as empty.
#[derive(Clone)]
pub struct Store {
    project: Arc<Project>,
    environment: Arc<Environment>,
    git_config: Arc<OnceLock<git_config::Values>>,
    objects: Objects,
    refs: gix::refs::file::Store,
    /// Of the `packed-refs` that `refs` has read.
    packed_stamp: Cell<Option<durable::Stamp>>,
    /// Without one, damage is an error.
    on_damage: Option<OnDamage>,
    on_remark: Arc<OnRemark>,
}

/// Hears of the damage that a reader goes past.
pub type OnDamage = Arc<dyn Fn(&Error) + Send + Sync>;

impl Store {
    /// The store of the project that the environment's directory is in.
    pub fn open(environment: &Environment) -> Result<Self> {
        let store = Self::of(Project::around(environment.directory())?, environment.clone().into());
        format::read(store.git_dir())?;
        Ok(store)
    }

    /// The same, for a command, which first puts right what has happened to the worktree.
    pub fn open_telling(environment: &Environment, on_remark: Arc<OnRemark>) -> Result<Self> {
        let mut store = Self::open(environment)?;
        match worktree::move_store(&store.project, &*on_remark) {
            Ok(true) => store = Self::open(environment)?,
            Ok(false) => {}
            Err(cause) => on_remark(Remark::Warning(format!(
                "`git clean -ffdx` would delete the archive: {cause}"
            ))),
        }
        Ok(Self { on_remark, ..store })
    }

    pub fn exists(&self) -> bool {
        format::file(self.git_dir()).is_file()
    }

    /// Waits up to `timeout` for other writers, and makes the store if this is its first use.
    pub fn lock(&self, timeout: Duration) -> Result<Lock> {
        fs::create_dir_all(self.git_dir()).or_cannot("create", self.git_dir())?;
        let lock = Lock::acquire(self.git_dir(), timeout)?;
        if !self.exists() {
            format::create_repository(self.git_dir())?;
            self.set_up_worktree()?;
        }
        Ok(lock)
    }

    /// Gives this worktree its private folder, with the settings and every copy. Returns how many
    /// copies it was given, if it had none.
    pub fn set_up_worktree(&self) -> Result<usize> {
        let (project, tell) = (&*self.project, &*self.on_remark);
        let was_unprotected = worktree::is_unprotected(project);
        if self.exists() && was_unprotected {
            fs::create_dir_all(&project.folder).or_cannot("create", &project.folder)?;
        }
        // Copies can outlast their store.
        if self.exists() || project.folder.join(".git").is_file() {
            worktree::protect(project, &self.environment, tell);
        }
        if !self.exists() {
            return Ok(0);
        }
        if let Err(cause) = settings_file::share(project, &self.environment, tell) {
            tell(Remark::Warning(format!("settings are not shared between worktrees: {cause}")));
        }
        if worktree::is_attached(project) {
            // Format 1 gave each worktree copies of its own.
            if was_unprotected && project.worktrees().len() > 1 {
                self.write_all_copies()?;
            }
            return self.write_incoming_copies().map(|()| 0);
        }
        let written = self.write_all_copies()?;
        worktree::attach(project)?;
        Ok(written)
    }

    fn of(project: Project, environment: Arc<Environment>) -> Self {
        Self {
            refs: gix::refs::file::Store::at(project.store_dir.clone(), gix::hash::Kind::Sha1),
            objects: Objects::new(&project.store_dir),
            project: Arc::new(project),
            environment,
            git_config: Arc::default(),
            packed_stamp: Cell::new(None),
            on_damage: None,
            on_remark: Arc::new(drop),
        }
    }

    /// The same store, with no memory of which packs it had.
    pub fn reopened(&self) -> Self {
        Self { objects: self.objects.in_other(self.git_dir()), ..self.clone() }
    }

    /// The same store, whose walks of the whole archive leave out what is damaged. Never decide by
    /// it what may be removed.
    pub fn past_damage(&self, on_damage: &OnDamage) -> Self {
        Self { on_damage: Some(Arc::clone(on_damage)), ..self.clone() }
    }

    /// `None` for damage, if this store goes past it.
    pub fn unless_damaged<T>(&self, read: Result<T>) -> Result<Option<T>> {
        match (read, &self.on_damage) {
            (Err(error), Some(on_damage)) if error.kind() == ErrorKind::Store => {
                on_damage(&error);
                Ok(None)
            }
            (read, _) => read.map(Some),
        }
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    pub fn git_dir(&self) -> &Path {
        &self.project.store_dir
    }

    pub fn blob(&self, id: Id) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    /// A blob that is known to be text.
    pub fn text(&self, id: Id) -> Result<String> {
        String::from_utf8(self.blob(id)?)
            .map_err(|_| Error::damaged(format!("blob {id} is not text")))
    }

    pub fn commit(&self, id: Id) -> Result<Commit> {
        Commit::decode(id, &self.object(id, Kind::Commit)?)
    }

    fn object(&self, id: Id, expected: Kind) -> Result<Vec<u8>> {
        match self.any_object(id).map_err(|fault| format!("{expected} {id} {fault}")) {
            Ok((kind, content)) if kind == expected => Ok(content),
            Ok((kind, _)) => Err(Error::damaged(format!("{id} is a {kind}, not a {expected}"))),
            Err(fault) => Err(Error::damaged(fault)),
        }
    }

    /// An object that hashes to `id`, or what is wrong with it.
    fn any_object(&self, id: Id) -> Result<(Kind, Vec<u8>), String> {
        let find = |objects: &gix::odb::Handle| match objects.try_find(&id.0, &mut Vec::new()) {
            Ok(Some(object)) if Id::of(object.kind, object.data) == id => {
                Ok((object.kind, object.data.to_vec()))
            }
            Ok(Some(_)) => Err("is corrupt: it does not match its id".to_owned()),
            Ok(None) => Err("is missing from the store".to_owned()),
            Err(cause) => Err(format!("is corrupt: {cause}")),
        };
        let read = |objects: &Objects| {
            objects.read(find).map_err(|cause| format!("is out of reach: {cause}"))?
        };
        // Readers take no lock, so the pack may have been replaced since it was listed.
        read(&self.objects).or_else(|fault| read(&self.reopened().objects).map_err(|_| fault))
    }
}
