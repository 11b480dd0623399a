//! Makes entries fit to commit: no secrets, no injected text, and originals in place of stubs.

use jiff::Timestamp;

use super::steps::NOTICE_LABEL;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Content, Entry, Kind, Part, Slot, Step};
use crate::error::Result;
use crate::secrets::Secret;
use crate::store::{Hidden, Store};
use crate::stub;
use crate::vault;

/// Returns the secrets that were taken out.
pub fn prepare(cx: &Context, steps: &mut [Step]) -> Result<Vec<Hidden>> {
    let mut hidden = Vec::new();
    for (entry_number, entry) in steps.iter_mut().map(|step| &mut step.entry).enumerate() {
        // A time on every call and result would cost a reader more than it tells.
        entry.time = entry
            .time
            .filter(|_| matches!(entry.kind, Kind::Human | Kind::Assistant | Kind::Report))
            .map(to_the_second);
        match entry.kind {
            Kind::Injected => leave_out(&cx.store, entry)?,
            Kind::Result => add_stubbed_original(cx, entry)?,
            _ => {}
        }
        for (part_number, part) in entry.parts.iter_mut().enumerate() {
            let secrets = redact_part(cx, part);
            hidden.extend((!secrets.is_empty()).then_some(Hidden {
                entry: entry_number,
                part: part_number,
                secrets,
            }));
        }
    }
    Ok(hidden)
}

fn redact_part(cx: &Context, part: &mut Part) -> Vec<Secret> {
    let secrets = match &part.slot {
        _ if !cx.settings.redact_secrets => None,
        Slot::Media(_) => None,
        Slot::Argument(name) | Slot::Literal(name) => {
            part.content.edit_as_text(|text| cx.redactor.redact_field(name, text))
        }
        _ => part.content.edit_as_text(|text| cx.redactor.redact(text)),
    };
    secrets.unwrap_or_default()
}

fn leave_out(store: &Store, entry: &mut Entry) -> Result<()> {
    let size = Part { slot: Slot::Text, content: Content::LeftOut(entry.bytes()) };
    let text = std::mem::replace(&mut entry.parts, vec![size]);
    // A notice that this store lacks may hold the only copy of its handoff note.
    if let Some(id) = entry.label.as_deref().and_then(|label| label.strip_prefix(NOTICE_LABEL))
        && id.bytes().all(|byte| byte.is_ascii_digit())
        && store.notice(id)?.is_none()
    {
        entry.parts.extend(text.into_iter().map(|part| Part { slot: Slot::Original, ..part }));
    }
    Ok(())
}

fn add_stubbed_original(cx: &Context, entry: &mut Entry) -> Result<()> {
    let Some(path) = entry.texts().find_map(stub::cited_path) else { return Ok(()) };
    match cx.store.pinned(&path)? {
        Some(blob) => entry.parts.push(Part::original(vault::revealed_file(
            &cx.store,
            &path,
            cx.store.blob(blob)?,
        )?)),
        None => cx.observer.warn(&format!(
            "a stub cites {}, which this machine lacks; only the stub is archived",
            display_path(&path)
        )),
    }
    Ok(())
}

pub fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
