//! Finds the page, and the message on it, for a place in the archive.

use crate::browse::{self, Site};
use crate::context::Context;
use crate::conversation::{Content, Part};
use crate::error::{Error, Result};
use crate::family::Member;
use crate::ops::{files, waiting};
use crate::{chapter, transcript};

/// The address, from the top of the site, of the `PATH[:LINE]` that the user gave.
pub fn address(cx: &Context, site: &Site, place: &str) -> Result<String> {
    let (name, lines) = files::split_lines(place);
    let path = match waiting::page(cx, name)? {
        Some(page) => page.path,
        None => files::stored_file(cx, name)?.path,
    };
    let link = link(cx, site, &path, lines.map(|lines| lines.from.line), None)?;
    link.map(|link| format!("pages/{link}")).ok_or_else(|| {
        Error::not_found(format!("{name} is in no chapter, so it has no page"))
            .with_hint("`git chapters show` prints it")
    })
}

/// The link to the message that has `line` of `path`, or that cites it if it is an artifact.
/// `cited_in` chooses among the chapters that do.
pub fn link(
    cx: &Context,
    site: &Site,
    path: &str,
    line: Option<usize>,
    cited_in: Option<&str>,
) -> Result<Option<String>> {
    let start_among = |starts: Vec<usize>| starts.into_iter().rfind(|start| Some(*start) <= line);
    if let Some(page) = site.waiting.iter().find(|page| page.path == path) {
        let start = start_among(chapter::parse(&page.markdown)?.1);
        return Ok(Some(browse::waiting_link(page) + &browse::fragment(start)));
    }
    let mut chapters = site.tree.iter().flat_map(Member::numbered);
    let Some((_, commit, record)) = chapters.find(|(_, commit, record)| {
        cited_in.is_none_or(|chapter| record.file.path == chapter)
            && commit.record.stored_files().iter().any(|file| file.path == path)
    }) else {
        let opens = |member: &&Member| member.notice_file().is_some_and(|it| it.path == path);
        return Ok(site.tree.iter().find(opens).map(browse::session_link));
    };
    let cites = |part: &Part| match &part.content {
        Content::Cited(citation) => citation.paths.iter().any(|cited| cited == path),
        _ => false,
    };
    let parsed = (!record.forgotten).then(|| transcript::parsed(&cx.store, record)).transpose()?;
    let start = parsed.and_then(|(chapter, starts)| match record.file.path == path {
        true => start_among(starts),
        false => Some(starts[chapter.entries.iter().position(|it| it.parts.iter().any(cites))?]),
    });
    Ok(Some(browse::chapter_link(commit) + &browse::fragment(start)))
}
