//! The files that make up a thread. A rewind opens a new file, and a fork may hold no more of its
//! parent than a pointer.

use std::path::{Path, PathBuf};

use super::NAME;
use super::find::{Home, Name};
use super::record::{Meta, Record};
use crate::conversation::{Checkout, Copied, Header, SessionKey};
use crate::error::Result;
use crate::hosts::{files, ids, records, time};

#[derive(Default)]
pub struct File {
    pub path: PathBuf,
    pub meta: Meta,
    /// The first ordinal that is no part of this history.
    pub end: Option<u64>,
    /// The file is the thread's own, and not one that a fork points at.
    pub own: bool,
    /// An earlier file of the same thread comes before this one.
    pub follows_rewind: bool,
    /// The history that this file continues is not there.
    pub lacks_base: bool,
}

/// Every file up to `log`, in the order to read them.
pub fn files(log: &Path, home: &Home) -> Result<Vec<File>> {
    let mut files = thread(log, home)?;
    while let Some(pointer) = files[0].meta.history_base.clone() {
        let base = home.file(&pointer.thread_id).and_then(|base| thread(&base, home).ok());
        let is_circular = |base: &[File]| files.iter().any(|file| file.meta.id == base[0].meta.id);
        let Some(mut base) = base.filter(|base| !is_circular(base)) else {
            files[0].lacks_base = true;
            break;
        };
        base.iter_mut().for_each(|file| file.own = false);
        base.last_mut().expect("a thread has a file").end = Some(pointer.end_ordinal_exclusive);
        files.splice(0..0, base);
    }
    Ok(files)
}

/// The files of one thread, up to `log`.
fn thread(log: &Path, home: &Home) -> Result<Vec<File>> {
    let mut paths = Vec::new();
    if let Some(name @ Name { segment: Some(_), .. }) = Name::of(log) {
        paths = home.segments(name.thread);
        paths.retain(|path| Name::of(path) < Some(name));
    }
    paths.push(log.to_owned());
    let file = |(index, path): (usize, PathBuf)| {
        let meta = meta(&path)?;
        Ok(File { path, meta, end: None, own: true, follows_rewind: index > 0, lacks_base: false })
    };
    paths.into_iter().enumerate().map(file).collect()
}

/// The first record, whatever stray lines precede it. Later ones of its kind repeat it, or are a parent's.
fn meta(log: &Path) -> Result<Meta> {
    let first = records::first(log, |text| {
        let meta = || {
            Record::parse(text).ok().filter(|record| record.kind == "session_meta")?.payload().ok()
        };
        text.starts_with('{').then(meta)
    })?;
    let mut meta: Meta = first.flatten().unwrap_or_default();
    if !ids::is_usable(&meta.id) {
        meta.id = Name::of(log).map_or(files::stem(log), |name| name.thread).to_owned();
    }
    Ok(meta)
}

pub fn header(log: &Path) -> Result<Header> {
    let meta = thread(log, &Home::of_log(log))?.swap_remove(0).meta;
    let git = |key: &str| meta.git[key].as_str().map(str::to_owned);
    Ok(Header {
        checkout: Checkout {
            remote: git("repository_url"),
            commit: git("commit_hash"),
            branch: git("branch"),
        },
        started: time::parse(&meta.timestamp),
        directory: meta.cwd.as_ref().map(PathBuf::from),
        parent: meta.parent().map(|id| SessionKey::new(NAME, id)),
        subagent: meta.is_subagent(),
        headless: meta.is_headless(),
        copied: if meta.has_copy() { Copied::Marked } else { Copied::No },
        ..Header::new(SessionKey::new(NAME, &meta.id))
    })
}
