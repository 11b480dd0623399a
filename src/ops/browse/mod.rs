//! The archive as a site: written out whole, or made a page at a time for a server.

mod pages;
mod served;

use std::fs;
use std::path::Path;

pub use self::pages::Pages;
pub use self::served::Served;
use crate::browse::{self, Folder};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};

pub struct Browsable {
    /// The front page.
    pub path: String,
    pub chapters: usize,
    /// The chapters that could not be read. Their pages say so.
    pub failures: Vec<Error>,
}

/// Without `output` the site goes into the cache, which `forget` empties.
pub fn browse(cx: &Context, pages: &Pages, output: Option<&Path>) -> Result<Browsable> {
    let path = output.map_or_else(|| cx.store.cache_path("site"), |path| cx.locate(path));
    if output.is_none() && path.exists() {
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).or_cannot("remove", &path)?;
    }
    let site = pages.site(false);
    let folder = Folder::start(&path, &browse::index_page(&site))?;
    let mut chapters = Vec::new();
    for (at, member) in site.tree.iter().enumerate() {
        folder.add(&pages::session(cx, &site, at)?)?;
        chapters.extend(member.numbered().map(|(number, _, record)| (at, number, record)));
    }
    let written = cx.in_parallel(&chapters, |cx, &(at, number, record)| {
        let (files, failure) = pages::chapter(cx, &site, at, number, record)?;
        files.iter().try_for_each(|file| folder.add(file)).map(|()| failure)
    });
    Ok(Browsable {
        path: folder.index.display().to_string(),
        chapters: chapters.len(),
        failures: written.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?,
    })
}
