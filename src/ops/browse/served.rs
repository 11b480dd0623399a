//! Makes the page that a server is asked for, from the archive as it is at that moment.

use std::cell::RefCell;

use super::pages::{self, Pages};
use crate::browse::{self, Results, STYLE};
use crate::context::Context;
use crate::error::Result;
use crate::ops;
use crate::search::{Found, Request};

pub struct Served {
    cx: Context,
    pages: Pages,
    /// The store's, when `pages` was read.
    generation: String,
}

impl Served {
    pub fn new(cx: Context, pages: Pages) -> Self {
        Self { cx, pages, generation: String::new() }
    }

    /// The file at `path` from the top of the site, if there is one.
    pub fn file(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        self.catch_up()?;
        let (cx, site) = (&self.cx, self.pages.site(true));
        let name = match (path, path.strip_prefix("pages/")) {
            ("index.html", _) => return Ok(Some(browse::index_page(&site))),
            (_, Some("style.css")) => return Ok(Some(STYLE.into())),
            (_, Some(name)) => name,
            _ => return Ok(None),
        };
        let page = browse::page_of(name);
        for (at, member) in site.tree.iter().enumerate() {
            if browse::session_link(member) == name {
                return Ok(Some(pages::session(cx, &site, at)?.content));
            }
            let mut chapters = member.numbered();
            if let Some((number, _, record)) =
                chapters.find(|(_, commit, _)| browse::chapter_link(commit) == page)
            {
                let mut files = pages::chapter(cx, &site, at, number, record)?.0.into_iter();
                return Ok(files.find(|file| file.name == name).map(|file| file.content));
            }
        }
        Ok(None)
    }

    /// The page of hits. It also says why, if the query is refused.
    pub fn search(&mut self, request: &Request) -> Result<Vec<u8>> {
        self.catch_up()?;
        let remarks = RefCell::new(Vec::new());
        let warn = |warning: &str| remarks.borrow_mut().push(warning.to_owned());
        let found = match ops::search::in_project(&self.cx, request, &warn) {
            Ok(found) => {
                remarks.borrow_mut().extend(Found { more: false, ..found.clone() }.remarks(""));
                found
            }
            Err(error) => {
                warn(&error.in_full());
                Found::default()
            }
        };
        let links = found.hits.iter().map(|hit| {
            let in_store = |path| ops::files::path_in_store(&self.cx, path);
            let chapter = hit.chapter.as_deref().map(in_store);
            self.pages.link(&self.cx, &in_store(&hit.path), Some(hit.line), chapter.as_deref())
        });
        let links = links.collect::<Result<_>>()?;
        let results = Results { found, links, remarks: remarks.into_inner() };
        Ok(browse::results_page(&self.pages.site(true), request, &results))
    }

    /// What was forgotten must go at once, and what is new should appear.
    fn catch_up(&mut self) -> Result<()> {
        let generation = self.cx.store.generation();
        self.cx = self.cx.reopened();
        if generation.is_empty() || generation != self.generation {
            (self.pages, self.generation) = (Pages::of(&self.cx)?, generation);
        }
        Ok(())
    }
}
