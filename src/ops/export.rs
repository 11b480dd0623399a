//! A session's whole conversation.

use super::select::{self, Session};
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::Result;
use crate::transcript;
use crate::vault;

/// A session's conversation, chapter by chapter, with artifacts expanded.
pub fn export(
    cx: &Context,
    session: &Session,
    reveal: bool,
) -> Result<impl Iterator<Item = Result<Vec<Entry>>>> {
    Ok(transcript::slices(&cx.store, &select::tip_of(cx, session)?)?.into_iter().map(
        move |slice| {
            let entries = match reveal {
                true => vault::entries(cx, slice.chapter())?,
                false => transcript::expanded(&cx.store, slice.chapter())?,
            };
            Ok(slice.trim(entries))
        },
    ))
}
