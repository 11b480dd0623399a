//! One writer at a time.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use super::durable;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// The right to write. The operating system holds it, so it ends with its process, however that ends.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Waits up to `timeout` for other writers.
    pub(super) fn acquire(git_dir: &Path, timeout: Duration) -> Result<Self> {
        let path = git_dir.join("writer");
        let file = durable::open_to_append(&path).or_cannot("write", &path)?;
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(cause)) => return Err(cause).or_cannot("lock", &path),
                Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => {
                    return Err(Error::new(
                        ErrorKind::Busy,
                        "the archive is busy: another git-chapters process is writing to it",
                    )
                    .with_hint("run the command again when that has finished"));
                }
                Err(TryLockError::WouldBlock) => thread::sleep(pause),
            }
            pause = (pause * 2).min(Duration::from_millis(25));
        }
    }
}
