//! A scratch repository for what is fetched, so that nothing unchecked is ever in the store.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Id, Project, Store, durable, format, objects};
use crate::error::{IoContext, Result};

const NAME: &str = "incoming";

/// Deleted when dropped. There is one per store, so its users must take turns.
pub struct Quarantine {
    git_dir: PathBuf,
}

impl Store {
    /// An empty scratch repository. It replaces any that a killed process left.
    pub fn quarantine(&self) -> Result<Quarantine> {
        self.remove_quarantine()?;
        let quarantine = Quarantine { git_dir: self.git_dir().join(NAME) };
        let git_dir = &quarantine.git_dir;
        ["objects/info", "objects/pack", "refs"]
            .iter()
            .try_for_each(|folder| fs::create_dir_all(git_dir.join(folder)))
            .and_then(|()| fs::write(git_dir.join("HEAD"), "ref: refs/heads/main\n"))
            .or_cannot("create", git_dir)?;
        Ok(quarantine)
    }

    pub fn remove_quarantine(&self) -> Result<()> {
        durable::remove(&self.git_dir().join(NAME))
    }

    /// A store of this project that has `refs` and reads this one's objects, but writes to `quarantine`.
    pub fn scratch(
        &self,
        quarantine: &Quarantine,
        refs: impl Iterator<Item = (String, Id)>,
    ) -> Result<Self> {
        quarantine.borrow_objects()?;
        quarantine.stage(refs)?;
        let project = Project {
            worktree: self.project.worktree.clone(),
            repository: self.project.repository.clone(),
            folder: quarantine.git_dir().join("copies"),
            store_dir: quarantine.git_dir().to_owned(),
        };
        let scratch = Self::of(project, Arc::clone(&self.environment));
        format::upgrade(scratch.git_dir())?;
        Ok(scratch)
    }

    /// This store, reading its objects from `quarantine`.
    pub fn seen_through(&self, quarantine: &Quarantine) -> Result<Self> {
        let objects = self.objects.in_other(&quarantine.git_dir);
        objects.read(|_| ())?;
        Ok(Self { objects, ..self.clone() })
    }

    /// Tells which objects the store holds now, whether or not a ref leads to them.
    pub fn contains_fn(&self) -> Result<impl Fn(Id) -> bool + use<>> {
        let mut objects = objects::open(self.git_dir())?;
        // Otherwise each miss would list the folder of packs again.
        objects.refresh_never();
        objects.packed_object_count().ok();
        Ok(move |id: Id| gix::objs::Exists::exists(&objects, &id.0))
    }
}

impl Quarantine {
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Gives it these refs and no others, so that one pattern can push any number of them.
    pub fn stage(&self, refs: impl Iterator<Item = (String, Id)>) -> Result<()> {
        let path = self.git_dir.join("packed-refs");
        let lines: String = refs.map(|(name, id)| format!("{id} {name}\n")).collect();
        fs::write(&path, lines).or_cannot("write", &path)
    }

    /// Lets it read the store's objects, so that a fetch brings only what the store lacks.
    pub fn borrow_objects(&self) -> Result<()> {
        let path = self.git_dir.join("objects/info/alternates");
        fs::write(&path, "../../objects\n").or_cannot("write", &path)
    }
}

impl Drop for Quarantine {
    fn drop(&mut self) {
        durable::remove(&self.git_dir).ok();
    }
}
