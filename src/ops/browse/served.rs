//! Makes the page that a server is asked for, from the archive as it is at that moment.

use std::cell::RefCell;

use super::{address, pages};
use crate::browse::{self, Results, STYLE, Site};
use crate::context::Context;
use crate::error::Result;
use crate::ops;
use crate::search::{Filter, Found, Request};

pub struct Served {
    cx: Context,
    site: Site,
    /// The store's, when `site` was read.
    generation: String,
}

impl Served {
    pub fn new(cx: Context, site: Site) -> Self {
        Self { cx, site, generation: String::new() }
    }

    /// The file at `path` from the top of the site, if there is one.
    pub fn file(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        self.catch_up()?;
        let name = match (path, path.strip_prefix("pages/")) {
            ("index.html", _) => return Ok(Some(browse::index_page(&self.site))),
            (_, Some("style.css")) => return Ok(Some(STYLE.into())),
            (_, Some(name)) => name,
            _ => return Ok(None),
        };
        let (all, wanted) = (pages::all(&self.site), browse::page_of(name));
        let Some((_, page)) = all.iter().find(|(own, _)| *own == wanted) else { return Ok(None) };
        let (files, _) = pages::render(&self.cx, &self.site, page)?;
        Ok(files.into_iter().find(|file| file.name == name).map(|file| file.content))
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
            let path = in_store(&hit.path);
            address::link(&self.cx, &self.site, &path, Some(hit.line), chapter.as_deref())
        });
        let links = links.collect::<Result<_>>()?;
        let results = Results { found, links, remarks: remarks.into_inner() };
        Ok(browse::results_page(&self.site, request, &results))
    }

    /// What was forgotten must go at once, and what is new should appear.
    fn catch_up(&mut self) -> Result<()> {
        let generation = self.cx.store.generation();
        self.cx = self.cx.reopened();
        if generation.is_empty() || generation != self.generation {
            (self.site, self.generation) = (super::site(&self.cx, true)?, generation);
        } else {
            self.site.waiting = ops::waiting::admitted(&self.cx, &Filter::default());
        }
        Ok(())
    }
}
