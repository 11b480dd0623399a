//! One exchange, removal or repack at a time. Archiving is not held up.

use std::fs::{File, TryLockError};
use std::time::Duration;

use crate::context::Observer;
use crate::error::{IoContext, Result};
use crate::store::{Store, durable, git};

/// How long to wait for another writer. An import of months of logs can take this long.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

/// Held until the file is dropped. Take it before the store's own lock. All who take it go on to
/// run git, so one that is too old is refused here.
pub fn sync_lock(store: &Store, observer: &dyn Observer) -> Result<File> {
    git::refuse_if_old(store.environment())?;
    let path = store.git_dir().join("sharer");
    let file = durable::open_to_append(&path).or_cannot("lock", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(()),
        Err(TryLockError::Error(cause)) => Err(cause),
        Err(TryLockError::WouldBlock) => {
            observer.note("Waiting for another sync, removal or gc of this archive to end.");
            file.lock()
        }
    }
    .or_cannot("lock", &path)?;
    Ok(file)
}
