//! Searches the archive.

use std::fmt::Write;

use super::rules::rules;
use super::{file_filter, select};
use crate::chapter::names::{FOLDER, display_path};
use crate::context::Context;
use crate::error::Result;
use crate::hosts;
use crate::import::waiting;
use crate::search::{self, Found, Hit, Kind, Request, Searched};
use crate::store::Store;
use crate::text::{one_line, printable, shorten};

/// `session` names the session to keep to. Paths are from the top of the project.
pub fn search(cx: &Context, mut request: Request, session: Option<&str>) -> Result<Found> {
    request.filter.session =
        session.map(|name| select::session(cx, Some(name))).transpose()?.map(|s| s.key);
    in_project(cx, &request, &|warning| cx.observer.warn(warning))
}

pub fn in_project(cx: &Context, request: &Request, warn: &dyn Fn(&str)) -> Result<Found> {
    in_stores(std::slice::from_ref(&cx.store), &|_| Ok(cx.clone()), request, warn)
}

/// One ranking over several archives. Most searches need nothing of a project but its index, so
/// `open` is called only for those that do.
pub fn in_stores(
    stores: &[Store],
    open: &dyn Fn(&Store) -> Result<Context>,
    request: &Request,
    warn: &dyn Fn(&str),
) -> Result<Found> {
    request.filter.host.as_deref().map(hosts::named).transpose()?;
    let (mut archives, mut request) = (Vec::new(), request.clone());
    for store in stores {
        request.filter = file_filter::from_the_top(store, request.filter)?;
        let mut pages = Vec::new();
        match (!waiting::file::all(store).is_empty()).then(|| open(store)) {
            Some(Ok(cx)) => pages = waiting::page::pages(&cx),
            Some(Err(cause)) => {
                let top = store.project().worktree.display();
                warn(&format!("not searched: the newest turns in {top}: {cause}"));
            }
            None => {}
        }
        archives.push(Searched { store, waiting: pages });
    }
    let mut found = search::search(&archives, &request, warn)?;
    for hit in &mut found.hits {
        hit.path = display_path(&hit.path);
        hit.chapter = hit.chapter.as_deref().map(display_path);
        // A reader must not take a mere proposal for an order.
        let holds = |store: &&Store| store.project().worktree.display().to_string() == hit.project;
        if let Some(store) = stores.iter().filter(|_| hit.kind == Kind::Rule).find(holds) {
            let known = open(store).and_then(|cx| rules(&cx, None));
            let known = known.inspect_err(|cause| warn(&cause.in_full())).unwrap_or_default();
            hit.title = match known.iter().find(|rule| rule.path == hit.path) {
                Some(rule) => format!("{:?} {:?} rule", rule.status, rule.scope).to_lowercase(),
                None => "a rule that may not bind".to_owned(),
            };
        }
    }
    Ok(found)
}

/// Hits for reading, with paths that open from the working directory: relative ones in the project
/// of `here`, else absolute.
pub fn list_hits(here: Option<&Context>, hits: &[Hit]) -> String {
    let folder = here.map(|cx| cx.store.project().folder_from(cx.environment.directory()));
    let mut list = String::new();
    for hit in hits {
        let up = match &folder {
            Some(folder) => folder.strip_suffix(FOLDER).unwrap_or_default().to_owned(),
            None => format!("{}/", hit.project),
        };
        let title = Some(shorten(&hit.title, 70)).filter(|title| !title.is_empty());
        let about = one_line(&Vec::from_iter(hit.facts().into_iter().chain(title)).join(" · "));
        writeln!(list, "{up}{}:{}\n  {about}", hit.path, hit.line).ok();
        if let Some(chapter) = &hit.chapter {
            writeln!(list, "  cited in {up}{chapter}").ok();
        }
        writeln!(list, "  > {}", printable(&hit.snippet)).ok();
    }
    list
}
