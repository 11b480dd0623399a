//! A session's whole conversation.

mod markdown;

use self::markdown::Dialogue;
use super::select::{self, Session};
use super::waiting;
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::Result;
use crate::store::record::PlanEvent;
use crate::transcript::{self, ChapterSlice};
use crate::vault;

/// A session's conversation, chapter by chapter, with artifacts expanded.
pub fn export(
    cx: &Context,
    session: &Session,
    reveal: bool,
) -> Result<impl Iterator<Item = Result<Vec<Entry>>>> {
    let slices = slices(cx, session)?;
    Ok(slices.into_iter().map(move |slice| entries(cx, &slice, reveal)))
}

/// What the user and the agent said to each other, with the plans that were proposed.
pub fn markdown(cx: &Context, session: &Session, reveal: bool) -> Result<String> {
    let slices = slices(cx, session)?;
    let named = slices.last().and_then(|last| last.chapter().facts.title.as_ref());
    let title = named.or(slices.first().map(|first| &first.chapter().title));
    let mut dialogue = Dialogue::new(&session.key, title.map_or("", String::as_str));
    for slice in &slices {
        let mut plans = Vec::new();
        for event in &slice.chapter().plans {
            if let PlanEvent::Proposed { text, .. } = event {
                let text = vault::content(cx, text, reveal)?;
                plans.push(String::from_utf8_lossy(&text).into_owned());
            }
        }
        dialogue.add(&entries(cx, slice, reveal)?, &plans);
    }
    Ok(dialogue.finish())
}

fn slices(cx: &Context, session: &Session) -> Result<Vec<ChapterSlice>> {
    waiting::warn_of(cx, |source| source.session.as_ref() == Some(&session.key));
    transcript::slices(&cx.store, &select::tip_of(cx, session)?)
}

fn entries(cx: &Context, slice: &ChapterSlice, reveal: bool) -> Result<Vec<Entry>> {
    Ok(slice.trim(match reveal {
        true => vault::entries(cx, slice.chapter())?,
        false => transcript::expanded(&cx.store, slice.chapter())?,
    }))
}
