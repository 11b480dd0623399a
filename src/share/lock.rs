//! One exchange, removal or repack at a time. Archiving is not held up.

use std::fs::{File, TryLockError};

use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::store::{durable, git};

/// Held until the file is dropped. Take it before the store's own lock. All who take it go on to
/// run git, so one that is too old is refused here.
pub fn sync_lock(cx: &Context) -> Result<File> {
    git::refuse_if_old(&cx.environment)?;
    if !cx.store.exists() {
        // This makes the store, in which the file is to lie.
        cx.lock()?;
    }
    let path = cx.store.git_dir().join("sharer");
    let file = durable::open_to_append(&path).or_cannot("lock", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(()),
        Err(TryLockError::Error(cause)) => Err(cause),
        Err(TryLockError::WouldBlock) => {
            cx.observer.note("Waiting for another sync, removal or gc of this archive to end.");
            file.lock()
        }
    }
    .or_cannot("lock", &path)?;
    Ok(file)
}
