//! The archive as a site: written out whole, or made a page at a time for a server.

mod address;
mod pages;
mod served;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::address::address;
pub use self::served::Served;
use crate::browse::{self, Folder, Site};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::family;
use crate::ops::waiting;
use crate::search::Filter;

pub fn site(cx: &Context, is_served: bool) -> Result<Site> {
    let (tree, top) = (family::tree(&cx.past_damage())?, &cx.store.project().worktree);
    let waiting = waiting::admitted(cx, &Filter::default());
    let project = top.file_name().unwrap_or(top.as_os_str()).display().to_string();
    Ok(Site { project, tree, waiting, is_served })
}

/// Returns the front page, and why any chapters could not be read, as their pages say too.
/// Without `output` the site goes into the cache, which `forget` empties.
pub fn write(cx: &Context, site: &Site, output: Option<&Path>) -> Result<(PathBuf, Vec<Error>)> {
    let path = output.map_or_else(|| cx.store.cache_path("site"), |path| cx.locate(path));
    if output.is_none() && path.exists() {
        fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path)).or_cannot("remove", &path)?;
    }
    let folder = Folder::start(&path, &browse::index_page(site))?;
    let written = cx.in_parallel(&pages::all(site), |cx, (_, page)| {
        let (files, failure) = pages::render(cx, site, page)?;
        files.iter().try_for_each(|file| folder.add(file)).map(|()| failure)
    });
    Ok((folder.index, written.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?))
}
