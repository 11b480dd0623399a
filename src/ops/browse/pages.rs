//! Reads what each page shows, and finds the page for a place in the archive.

use crate::browse::{self, ChapterPage, Contents, File, Plan, Site};
use crate::context::Context;
use crate::conversation::{Content, Entry};
use crate::error::{Error, Result};
use crate::family::{self, Member};
use crate::notice::plans::{self, Kept};
use crate::ops::{files, waiting};
use crate::store::record::ChapterRecord;
use crate::transcript;

pub struct Pages {
    project: String,
    tree: Vec<Member>,
}

impl Pages {
    pub fn of(cx: &Context) -> Result<Self> {
        let (tree, top) = (family::tree(&cx.past_damage())?, &cx.store.project().worktree);
        if tree.is_empty() {
            return Err(Error::not_found("the archive is empty, so there is nothing to browse")
                .with_hint("`git chapters archive --all` fills it"));
        }
        Ok(Self { project: top.file_name().unwrap_or(top.as_os_str()).display().to_string(), tree })
    }

    pub(super) fn site(&self, is_served: bool) -> Site<'_> {
        Site { project: &self.project, tree: &self.tree, is_served }
    }

    /// The address, from the top of the site, of the `PATH[:LINE]` that the user gave.
    pub fn address(&self, cx: &Context, place: &str) -> Result<String> {
        let (name, lines) = files::split_lines(place);
        let path = match waiting::page(cx, name)? {
            Some(page) => page.path,
            None => files::stored_file(cx, name)?.path,
        };
        let link = self.link(cx, &path, lines.map(|lines| lines.from.line), None)?;
        link.map(|link| format!("pages/{link}")).ok_or_else(|| {
            Error::not_found(format!("{name} is in no chapter, so it has no page"))
                .with_hint("`git chapters show` prints it")
        })
    }

    /// The link to the message that has `line` of a chapter, or that cites an artifact. `chapter`
    /// chooses among those that cite it.
    pub(super) fn link(
        &self,
        cx: &Context,
        path: &str,
        line: Option<usize>,
        chapter: Option<&str>,
    ) -> Result<Option<String>> {
        let is_it = |record: &ChapterRecord| chapter.is_none_or(|path| record.file.path == path);
        let mut chapters = self.tree.iter().flat_map(Member::numbered);
        let Some((_, commit, record)) = chapters.find(|(_, commit, record)| {
            is_it(record) && commit.record.stored_files().iter().any(|file| file.path == path)
        }) else {
            let opens = |member: &&Member| member.notice_file().is_some_and(|it| it.path == path);
            return Ok(self.tree.iter().find(opens).map(browse::session_link));
        };
        let cites = |entry: &Entry| {
            entry.parts.iter().any(|part| {
                matches!(&part.content, Content::Cited(it) if it.paths.iter().any(|own| own == path))
            })
        };
        let parsed = (!record.forgotten).then(|| transcript::parsed(&cx.store, record));
        let start =
            parsed.transpose()?.and_then(|(chapter, lines)| match record.file.path == path {
                true => lines.into_iter().rfind(|start| Some(*start) <= line),
                false => chapter.entries.iter().position(cites).map(|at| lines[at]),
            });
        Ok(Some(browse::chapter_link(commit) + &start.map(browse::fragment).unwrap_or_default()))
    }
}

pub fn session(cx: &Context, site: &Site<'_>, at: usize) -> Result<File> {
    let (store, member) = (cx.past_damage(), &site.tree[at]);
    let notice = member.notice_file().map(|file| store.text(file.blob)).transpose();
    let notice = store.unless_damaged(notice)?.flatten();
    Ok(browse::session_page(site, at, notice.as_deref(), &own_plans(cx, member, None)?))
}

/// A chapter's page and attachments, and the reason if the page only says that it cannot be read.
pub fn chapter(
    cx: &Context,
    site: &Site<'_>,
    at: usize,
    number: usize,
    record: &ChapterRecord,
) -> Result<(Vec<File>, Option<Error>)> {
    let read = || {
        let lines = transcript::parsed(&cx.store, record)?.1;
        Ok(Contents::Entries(transcript::expanded(&cx.store, record)?, lines))
    };
    let (contents, failure): (_, Option<Error>) = match (!record.forgotten).then(read) {
        None => (Contents::Absent("This chapter was removed on request.".to_owned()), None),
        Some(Ok(contents)) => (contents, None),
        Some(Err(cause)) => {
            (Contents::Absent(format!("This cannot be read: {cause}")), Some(cause))
        }
    };
    let plans = &own_plans(cx, &site.tree[at], Some(number))?;
    Ok((ChapterPage { site, at, number, record, plans }.render(&contents), failure))
}

/// The plans that a member's own chapters propose, or `only` one of them, with the verdicts on its path.
fn own_plans(cx: &Context, member: &Member, only: Option<usize>) -> Result<Vec<Plan>> {
    let (store, mut own) = (cx.past_damage(), Vec::new());
    for plan in plans::along(&member.chapters) {
        let Kept::Archived(kept) = plan.kept else { continue };
        let chapter = member.inherited + kept.chapter;
        if only.is_none_or(|only| only == chapter)
            && let Some(text) = store.unless_damaged(store.text(kept.text.blob))?
        {
            own.push(Plan { title: plan.title, verdict: plan.verdict, chapter, text });
        }
    }
    Ok(own)
}
