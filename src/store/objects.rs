//! The open packs of a store. Windows removes no file that is mapped, so all the clones of a store
//! can be made to close theirs. Each opens them again when it next reads.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use gix::odb::Handle;
use gix::odb::pack::cache::lru::StaticLinkedList;

use crate::error::{IoContext, Result};

type Slot = Mutex<Option<Handle>>;

pub struct Objects {
    git_dir: Arc<Path>,
    own: Arc<Slot>,
    all: Arc<Mutex<Vec<Weak<Slot>>>>,
}

impl Objects {
    pub fn new(git_dir: &Path) -> Self {
        let own = Arc::default();
        Self { git_dir: git_dir.into(), all: Arc::new(vec![Arc::downgrade(&own)].into()), own }
    }

    /// Not open yet, and closed together with these.
    pub fn in_other(&self, git_dir: &Path) -> Self {
        let (own, mut all) = (Arc::default(), locked(&self.all));
        all.retain(|slot| slot.strong_count() > 0);
        all.push(Arc::downgrade(&own));
        Self { git_dir: git_dir.into(), own, all: Arc::clone(&self.all) }
    }

    pub fn read<T>(&self, read: impl FnOnce(&Handle) -> T) -> Result<T> {
        match &mut *locked(&self.own) {
            Some(handle) => Ok(read(handle)),
            closed => Ok(read(closed.insert(open(&self.git_dir)?))),
        }
    }

    pub fn close_all(&self) {
        for slot in locked(&self.all).iter().filter_map(Weak::upgrade) {
            locked(&slot).take();
        }
    }
}

impl Clone for Objects {
    fn clone(&self) -> Self {
        let clone = self.in_other(&self.git_dir);
        *locked(&clone.own) = locked(&self.own).clone();
        clone
    }
}

pub fn open(git_dir: &Path) -> Result<Handle> {
    let path = git_dir.join("objects");
    let current_dir = Some(git_dir.to_owned());
    let options = gix::odb::store::init::Options { current_dir, ..Default::default() };
    let mut handle =
        gix::odb::at_opts(&path, gix::hash::Kind::Sha1, None, options).or_cannot("open", &path)?;
    handle.set_pack_cache(|| Box::new(StaticLinkedList::<64>::new(16 << 20)));
    Ok(handle)
}

fn locked<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().expect("no holder panics")
}
