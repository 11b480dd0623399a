//! This machine's own files in the git dir, which never travel.
//!
//! `local/` holds what must be kept, such as approvals. `cache/` can be deleted at any time.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Store, durable};
use crate::error::{Error, ErrorKind, IoContext, Result};

impl Store {
    pub fn local_path(&self, name: &str) -> PathBuf {
        self.git_dir().join("local").join(name)
    }

    pub fn read_local<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.local_path(name);
        let Some(bytes) = durable::read(&path)? else { return Ok(None) };
        serde_json::from_slice(&bytes).map_err(|cause| {
            Error::new(ErrorKind::Store, format!("{} is damaged: {cause}", path.display()))
                .with_hint("mend that file, or delete it to start afresh")
        })
    }

    pub fn write_local(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let path = self.local_path(name);
        let json = serde_json::to_vec(value).map_err(io::Error::other).or_cannot("write", &path)?;
        durable::replace_private(&path, json)
    }

    pub fn cache_path(&self, name: &str) -> PathBuf {
        self.git_dir().join("cache").join(name)
    }

    /// A cache that is absent, damaged or from another version is simply not there.
    pub fn read_cache<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = fs::read(self.cache_path(name)).ok()?;
        let (json, checksum) = bytes.split_last_chunk()?;
        serde_json::from_slice(json)
            .ok()
            .filter(|_| crc32fast::hash(json).to_le_bytes() == *checksum)
    }

    /// A failure costs only time, so it is not one.
    pub fn write_cache(&self, name: &str, value: &impl Serialize) {
        let Ok(mut bytes) = serde_json::to_vec(value) else { return };
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        if self.exists() {
            let path = self.cache_path(name);
            overwrite(&path, &bytes).or_else(|_| replace_unsynced(&path, &bytes)).ok();
        }
    }
}

/// Spares a hook the making of a file. What a reader finds half written fails its checksum.
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = fs::File::options().write(true).open(path)?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)
}

/// A reader finds the old content, the new, or no file.
pub fn replace_unsynced(path: &Path, content: &[u8]) -> Result<()> {
    let folder = durable::parent(path);
    let mut file = durable::private_temporary(folder).or_else(|_| {
        fs::create_dir_all(folder).or_cannot("create", folder)?;
        durable::private_temporary(folder)
    })?;
    file.write_all(content).or_cannot("write", path)?;
    // Some file systems flush a file that is renamed over another.
    fs::remove_file(path).ok();
    durable::publish(file, path)
}
