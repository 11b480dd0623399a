//! Lists the turns that wait for a chapter, and opens them by the path that a search gave.

use super::files::path_in_store;
use crate::chapter::names::stem;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::import::waiting::page::pages;
use crate::search::{Filter, Source, WaitingPage};
use crate::text::one_line;

/// The newest first.
pub fn admitted(cx: &Context, filter: &Filter) -> Vec<WaitingPage> {
    let mut pages = pages(cx);
    pages.retain(|page| filter.admits(&page.source));
    pages.sort_by_key(|page| std::cmp::Reverse(page.source.time));
    pages
}

/// For a command that reads only chapters: names the waiting turns that might change its answer.
pub fn warn_of(cx: &Context, matter: impl Fn(&Source) -> bool) {
    let sources = pages(cx).into_iter().map(|page| page.source).filter(|source| matter(source));
    for session in sources.filter_map(|source| source.session) {
        let name = one_line(&session.name());
        cx.observer.warn(&format!(
            "the newest turns of {name} are in no chapter yet, and were left out; \
             `git chapters archive {name}` commits them"
        ));
    }
}

/// `None` if `name` is no such path.
pub fn page(cx: &Context, name: &str) -> Result<Option<WaitingPage>> {
    let path = path_in_store(cx, name);
    if path != format!("waiting/{}.md", stem(&path)) {
        return Ok(None);
    }
    pages(cx).into_iter().find(|page| page.path == path).map(Some).ok_or_else(|| {
        Error::not_found(format!("no turns wait at {name} any more"))
            .with_hint("search again, to find the chapter that has taken them")
    })
}
