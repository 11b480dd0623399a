//! One writer at a time.

use std::fs::{self, File, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

use super::Store;
use crate::error::{Error, ErrorKind, IoContext, Result};

/// The right to write. The operating system holds it, so it ends with its process, however that ends.
pub struct Lock {
    _file: File,
}

impl Store {
    /// Waits up to `timeout` for other writers, and makes the store if this is its first use.
    pub fn lock(&self, timeout: Duration) -> Result<Lock> {
        fs::create_dir_all(self.git_dir()).or_cannot("create", self.git_dir())?;
        let path = self.git_dir().join("writer");
        let file =
            File::options().create(true).append(true).open(&path).or_cannot("write", &path)?;
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        loop {
            match file.try_lock() {
                Ok(()) => break,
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
        self.create()?;
        Ok(Lock { _file: file })
    }
}
