//! The pages of a site, and what each one shows.

use crate::browse::{self, ChapterPage, Contents, File, Plan, Site};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::family::Member;
use crate::notice::plans::{self, Kept};
use crate::search::WaitingPage;
use crate::store::record::ChapterRecord;
use crate::{chapter, transcript};

/// `at` is a session's place in the tree.
pub enum Page<'a> {
    Session { at: usize },
    Chapter { at: usize, number: usize, record: &'a ChapterRecord },
    Waiting(&'a WaitingPage),
}

/// Each with its name.
pub fn all(site: &Site) -> Vec<(String, Page<'_>)> {
    let mut pages = Vec::new();
    for (at, member) in site.tree.iter().enumerate() {
        pages.push((browse::session_link(member), Page::Session { at }));
        for (number, commit, record) in member.numbered() {
            pages.push((browse::chapter_link(commit), Page::Chapter { at, number, record }));
        }
    }
    pages.extend(site.waiting.iter().map(|page| (browse::waiting_link(page), Page::Waiting(page))));
    pages
}

/// A page and its attachments, and the reason if it only says that its chapter cannot be read.
pub fn render(cx: &Context, site: &Site, page: &Page<'_>) -> Result<(Vec<File>, Option<Error>)> {
    match *page {
        Page::Session { at } => {
            let (store, member) = (cx.past_damage(), &site.tree[at]);
            let notice = member.notice_file().map(|file| store.text(file.blob)).transpose();
            let notice = store.unless_damaged(notice)?.flatten();
            let plans = own_plans(cx, member, None)?;
            Ok((vec![browse::session_page(site, at, notice.as_deref(), &plans)], None))
        }
        Page::Chapter { at, number, record } => {
            let (contents, failure) = match contents(cx, record) {
                Ok(contents) => (contents, None),
                Err(why) => (Contents::Absent(format!("This cannot be read: {why}")), Some(why)),
            };
            let plans = &own_plans(cx, &site.tree[at], Some(number))?;
            Ok((ChapterPage { site, at, number, record, plans }.render(&contents), failure))
        }
        Page::Waiting(page) => {
            let (chapter, lines) = chapter::parse(&page.markdown)?;
            Ok((browse::waiting_page(site, page, &chapter, &lines), None))
        }
    }
}

fn contents(cx: &Context, record: &ChapterRecord) -> Result<Contents> {
    if record.forgotten {
        return Ok(Contents::Absent("This chapter was removed on request.".to_owned()));
    }
    let lines = transcript::parsed(&cx.store, record)?.1;
    Ok(Contents::Entries(transcript::expanded(&cx.store, record)?, lines))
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
