//! The folder that a site is written to: `index.html`, and everything else in `pages/`.

use std::fs;
use std::io::{ErrorKind as IoKind, Write};
use std::path::{Path, PathBuf};

use super::html::GENERATOR;
use super::links::is_site_file;
use super::{File, STYLE};
use crate::error::{Error, IoContext, Result};
use crate::store::durable;

pub struct Folder {
    pub index: PathBuf,
    pages: PathBuf,
}

impl Folder {
    /// Starts a site in a folder that is absent, empty, or holds an earlier site. That site's pages
    /// go, since they may show what has since been forgotten; any other file stays.
    pub fn start(path: &Path, index_page: &[u8]) -> Result<Self> {
        let folder = Self { index: path.join("index.html"), pages: path.join("pages") };
        fs::create_dir_all(path).or_cannot("create", path)?;
        let is_empty = fs::read_dir(path).or_cannot("read", path)?.next().is_none();
        let is_ours = fs::read_to_string(&folder.index).is_ok_and(|page| page.contains(GENERATOR));
        if !is_empty && !is_ours {
            let problem = format!("{} holds files that `browse` did not write", path.display());
            return Err(Error::usage(problem).with_hint("name an empty folder, or a new one"));
        }
        // First, so that a run that is cut short still leaves the folder marked.
        durable::replace_private(&folder.index, index_page)?;
        fs::create_dir_all(&folder.pages).or_cannot("create", &folder.pages)?;
        for entry in fs::read_dir(&folder.pages).or_cannot("read", &folder.pages)? {
            let entry = entry.or_cannot("read", &folder.pages)?;
            if entry.file_name().to_str().is_some_and(is_site_file) {
                fs::remove_file(entry.path()).or_cannot("remove", &entry.path())?;
            }
        }
        folder.add(&File { name: "style.css".into(), content: STYLE.into() })?;
        Ok(folder)
    }

    pub fn add(&self, file: &File) -> Result<()> {
        let path = self.pages.join(&file.name);
        match durable::create_private(&path) {
            // A chapter can hold the same attachment twice.
            Err(cause) if cause.kind() == IoKind::AlreadyExists => Ok(()),
            made => {
                made.and_then(|mut made| made.write_all(&file.content)).or_cannot("write", &path)
            }
        }
    }
}
