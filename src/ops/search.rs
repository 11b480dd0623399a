//! Searches the archive.

use std::fmt::Write;

use super::rules::rules;
use super::select;
use crate::chapter::names::{FOLDER, display_path};
use crate::context::Context;
use crate::error::Result;
use crate::hosts;
use crate::search::{self, Found, Hit, Kind, Request, Speaker};
use crate::text::{one_line, printable, shorten};

/// `session` names the session to keep to. Paths are from the top of the project.
pub fn search(cx: &Context, mut request: Request, session: Option<&str>) -> Result<Found> {
    request.filter.host.as_deref().map(hosts::named).transpose()?;
    request.filter.session =
        session.map(|name| select::session(cx, Some(name))).transpose()?.map(|s| s.key);
    let mut found = search::search(&[&cx.store], &request, &|warning| cx.observer.warn(warning))?;
    let has_rules = found.hits.iter().any(|hit| hit.kind == Kind::Rule);
    let rules = if has_rules { rules(cx, None)? } else { Vec::new() };
    for hit in &mut found.hits {
        hit.path = display_path(&hit.path);
        hit.chapter = hit.chapter.as_deref().map(display_path);
        // A reader must not take a mere proposal for an order.
        if let Some(rule) = rules.iter().find(|rule| rule.path == hit.path) {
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
        let about = [
            Some(hit.kind.name().to_owned()),
            hit.date.map(|date| date.to_string()),
            hit.session.as_ref().map(|session| format!("session {}", shorten(session, 14))),
            (hit.speaker == Some(Speaker::Host)).then(|| "the host's summary".to_owned()),
            Some(shorten(&hit.title, 70)).filter(|title| !title.is_empty()),
        ];
        let about = one_line(&about.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        writeln!(list, "{up}{}:{}\n  {about}", hit.path, hit.line).ok();
        if let Some(chapter) = &hit.chapter {
            writeln!(list, "  cited in {up}{chapter}").ok();
        }
        writeln!(list, "  > {}", printable(&hit.snippet)).ok();
    }
    list
}
