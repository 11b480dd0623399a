//! Writes the archive out as a static site.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::log::family_tree;
use crate::browse::{self, ChapterPage, Contents, Folder, Plan, Site};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::family::Member;
use crate::notice::plans::{self, Kept};
use crate::store::Store;
use crate::store::record::ChapterRecord;
use crate::transcript;

#[derive(Debug, Serialize)]
pub struct Browsable {
    /// The front page.
    pub path: String,
    pub chapters: usize,
    /// The chapters that could not be read. Their pages say so.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

/// Without `output` the site goes into the cache, which `forget` empties.
pub fn browse(cx: &Context, output: Option<&Path>) -> Result<Browsable> {
    let tree = family_tree(cx)?;
    if tree.is_empty() {
        return Err(Error::not_found("the archive is empty, so there is nothing to browse")
            .with_hint("`git chapters archive --all` fills it"));
    }
    let top = &cx.store.project().worktree;
    let project = top.file_name().unwrap_or(top.as_os_str()).to_string_lossy();
    let site = Site { project: &project, tree: &tree };
    let path: PathBuf = output.map_or_else(|| cx.store.cache_path("site"), |path| cx.locate(path));
    let folder = Folder::start(&path, &browse::index_page(&site))?;

    let store = cx.past_damage();
    let plans =
        |member| Ok(store.unless_damaged(own_plans(&cx.store, member))?.unwrap_or_default());
    let plans = tree.iter().map(plans).collect::<Result<Vec<_>>>()?;
    let mut pages = Vec::new();
    for (at, (member, plans)) in tree.iter().zip(&plans).enumerate() {
        let notice = member.notice_file().map(|file| store.text(file.blob)).transpose();
        let notice = store.unless_damaged(notice)?.flatten();
        folder.add(&browse::session_page(&site, at, notice.as_deref(), plans))?;
        let page = |(number, _, record)| ChapterPage { site: &site, at, number, record, plans };
        pages.extend(member.numbered().map(page));
    }
    let written = cx.in_parallel(&pages, |cx, page| {
        let (contents, failure) = match contents(&cx.store, page.record) {
            Ok(contents) => (contents, None),
            Err(cause) => (Contents::Absent(format!("This cannot be read: {cause}")), Some(cause)),
        };
        page.render(&contents).iter().try_for_each(|file| folder.add(file)).map(|()| failure)
    });
    Ok(Browsable {
        path: folder.index.display().to_string(),
        chapters: pages.len(),
        failures: written.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?,
    })
}

fn contents(store: &Store, record: &ChapterRecord) -> Result<Contents> {
    if record.forgotten {
        return Ok(Contents::Absent("This chapter was removed on request.".to_owned()));
    }
    transcript::expanded(store, record).map(Contents::Entries)
}

/// The plans that a member's own chapters propose, with the verdicts on its path.
fn own_plans(store: &Store, member: &Member) -> Result<Vec<Plan>> {
    let mut own = Vec::new();
    for plan in plans::along(&member.chapters) {
        let Kept::Archived(kept) = plan.kept else { continue };
        let (chapter, text) = (member.inherited + kept.chapter, store.text(kept.text.blob)?);
        own.push(Plan { title: plan.title, verdict: plan.verdict, chapter, text });
    }
    Ok(own)
}
