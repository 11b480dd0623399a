//! Where damaged files are kept, for as long as something in them may be lost.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::store::{Store, durable};

pub fn damaged_folder(store: &Store) -> PathBuf {
    store.git_dir().join("damaged")
}

pub fn keep_damaged(store: &Store, path: &Path) -> Result<()> {
    let Some(content) = durable::read(path)? else { return Ok(()) };
    let name = path.file_name().unwrap_or_default().display();
    let name = format!("{name}.{:08x}", crc32fast::hash(&content));
    durable::replace(&damaged_folder(store).join(name), content)
}
