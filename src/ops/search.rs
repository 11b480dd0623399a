//! Searches the archive.

use std::fmt::Write;

use super::rules::rules;
use super::select;
use crate::chapter::names::{FOLDER, display_path};
use crate::context::Context;
use crate::error::Result;
use crate::hosts;
use crate::search::{self, Found, Hit, Kind, Request};
use crate::text::{one_line, printable, shorten};

/// `session` names the session to keep to. Paths are from the top of the project.
pub fn search(cx: &Context, mut request: Request, session: Option<&str>) -> Result<Found> {
    request.filter.session =
        session.map(|name| select::session(cx, Some(name))).transpose()?.map(|s| s.key);
    in_projects(std::slice::from_ref(cx), &request, &|warning| cx.observer.warn(warning))
}

/// One ranking over the archives of several projects.
pub fn in_projects(projects: &[Context], request: &Request, warn: &dyn Fn(&str)) -> Result<Found> {
    request.filter.host.as_deref().map(hosts::named).transpose()?;
    let stores: Vec<_> = projects.iter().map(|cx| &cx.store).collect();
    let mut found = search::search(&stores, request, warn)?;
    for hit in &mut found.hits {
        hit.path = display_path(&hit.path);
        hit.chapter = hit.chapter.as_deref().map(display_path);
        // A reader must not take a mere proposal for an order.
        let holds =
            |cx: &&Context| cx.store.project().worktree.display().to_string() == hit.project;
        if let Some(cx) = projects.iter().filter(|_| hit.kind == Kind::Rule).find(holds)
            && let Some(rule) = rules(cx, None)?.iter().find(|rule| rule.path == hit.path)
        {
            hit.title = format!("{:?} {:?} rule", rule.status, rule.scope).to_lowercase();
        }
    }
    Ok(found)
}

/// Hits for reading, with paths that open from the working directory.
pub fn list_hits(cx: &Context, hits: &[Hit]) -> String {
    let folder = cx.store.project().folder_from(cx.environment.directory());
    let up = folder.strip_suffix(FOLDER).unwrap_or_default();
    let mut list = String::new();
    for hit in hits {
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
