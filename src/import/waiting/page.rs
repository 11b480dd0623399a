//! Shows waiting turns as a chapter would, so that search can find them and a reader can open them.

use jiff::Timestamp;

use super::{Waiting, file};
use crate::chapter::{self, Chapter, FrontMatter};
use crate::context::Context;
use crate::conversation::{Content, SessionKey};
use crate::error::Result;
use crate::import::redact::redact;
use crate::store::replace_unsynced;

#[expect(dead_code, reason = "for search")]
pub struct Page {
    /// Of its readable copy, as a stored file's.
    pub path: String,
    pub markdown: String,
    pub session: SessionKey,
    pub time: Option<Timestamp>,
}

/// Also writes each one's readable copy, which goes when its turns are committed.
#[expect(dead_code, reason = "for search")]
pub fn pages(cx: &Context) -> Result<Vec<Page>> {
    let pages =
        Vec::from_iter(Waiting::all(cx).into_iter().filter_map(|waiting| page(cx, waiting)));
    for Page { path, markdown, .. } in &pages {
        replace_unsynced(&cx.store.copy_path(path)?, markdown.as_bytes())?;
    }
    Ok(pages)
}

fn page(cx: &Context, Waiting { heading, mut steps, .. }: Waiting) -> Option<Page> {
    steps.retain(|step| step.entry.kind.is_spoken());
    for step in &mut steps {
        step.entry.parts.retain(|part| matches!(part.content, Content::Text(_)));
    }
    if cx.settings.redact_secrets {
        redact(&cx.redactor, &mut steps);
    }
    let session = heading.header.key;
    let front = FrontMatter {
        title: "The newest turns, which wait for their chapter to fill".to_owned(),
        session: session.name(),
        host: session.host.clone(),
        log: format!("{} {}-{}", heading.unit, steps.first()?.place, steps.last()?.place),
        ended: steps.iter().filter_map(|step| step.entry.time).max(),
        messages: chapter::count_messages(steps.iter().map(|step| &step.entry)),
        ..FrontMatter::default()
    };
    let chapter = Chapter { front, entries: steps.into_iter().map(|step| step.entry).collect() };
    let (markdown, time) = (chapter::render(&chapter).0, chapter.front.ended);
    Some(Page { path: file::page_path(&session), markdown, session, time })
}
