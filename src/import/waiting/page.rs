//! Shows waiting turns as a chapter would, so that search can find them and a reader can open them.

use std::fs;

use super::{Waiting, file};
use crate::chapter::{self, Chapter, FrontMatter, label};
use crate::context::Context;
use crate::conversation::Content;
use crate::import::redact::redact;
use crate::search::{Source, WaitingPage};
use crate::store::record::Earlier;
use crate::store::replace_unsynced;

/// Also writes each one's readable copy, which goes when its turns are committed.
pub fn pages(cx: &Context) -> Vec<WaitingPage> {
    let pages =
        Vec::from_iter(Waiting::all(cx).into_iter().filter_map(|waiting| page(cx, waiting)));
    for WaitingPage { path, markdown, .. } in &pages {
        let copied = cx.store.copy_path(path).and_then(|copy| {
            let is_current = fs::read(&copy).is_ok_and(|old| old == markdown.as_bytes());
            if is_current { Ok(()) } else { replace_unsynced(&copy, markdown.as_bytes()) }
        });
        if let Err(cause) = copied {
            cx.observer.warn(&format!("{cause}; `git chapters show` prints {path} all the same"));
        }
    }
    pages
}

fn page(cx: &Context, Waiting { heading, mut steps, .. }: Waiting) -> Option<WaitingPage> {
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
    let branch = steps.last()?.facts.branch.as_deref().map(|branch| cx.redacted(branch));
    let earlier = Earlier::of(&steps).unwrap_or_default();
    let entries = Vec::from_iter(steps.into_iter().map(|step| step.entry));
    let path = file::page_path(&session);
    let source = Source {
        session: Some(session),
        time: front.ended,
        title: front.title.clone(),
        chapter: Some(path.clone()),
        changed: label::files_changed(&entries, heading.header.directory.as_deref()),
        branch,
        earlier,
        subagent: heading.header.subagent,
    };
    Some(WaitingPage { path, markdown: chapter::render(&Chapter { front, entries }).0, source })
}
