//! Makes entries fit to commit: no secrets, no injected text, and originals in place of stubs.

use jiff::Timestamp;

use super::redact::redact;
use super::steps::NOTICE_LABEL;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Content, Entry, Kind, Part, Slot, Step};
use crate::error::Result;
use crate::store::Store;
use crate::store::record::StoredFile;
use crate::stub;
use crate::vault::{self, VaultEntry};

/// What stays on this machine.
pub struct TakenOut {
    pub secrets: Vec<VaultEntry>,
    /// Each after the number of its entry.
    pub injected: Vec<(usize, Part)>,
}

pub fn prepare(cx: &Context, steps: &mut [Step]) -> Result<TakenOut> {
    let mut injected = Vec::new();
    for (number, entry) in steps.iter_mut().map(|step| &mut step.entry).enumerate() {
        // A time on every call and result would cost a reader more than it tells.
        entry.time = entry
            .time
            .filter(|_| matches!(entry.kind, Kind::Human | Kind::Assistant | Kind::Report))
            .map(to_the_second);
        match entry.kind {
            Kind::Injected => {
                injected.extend(leave_out(&cx.store, entry)?.into_iter().map(|part| (number, part)))
            }
            Kind::Result => add_stubbed_original(cx, entry)?,
            _ => {}
        }
    }
    let secrets = if cx.settings.redact_secrets { redact(&cx.redactor, steps) } else { Vec::new() };
    Ok(TakenOut { secrets, injected })
}

/// Gives the parts that the archive would otherwise lack.
fn leave_out(store: &Store, entry: &mut Entry) -> Result<Vec<Part>> {
    let size = Part { slot: Slot::Text, content: Content::LeftOut(entry.bytes()) };
    let text = std::mem::replace(&mut entry.parts, vec![size]);
    let id = entry.label.as_deref().and_then(|label| label.strip_prefix(NOTICE_LABEL));
    let Some(id) = id.filter(|id| id.bytes().all(|byte| byte.is_ascii_digit())) else {
        return Ok(text);
    };
    // A notice that this store lacks may hold the only copy of its handoff note.
    if store.notice(id)?.is_none() {
        entry.parts.extend(text.into_iter().map(|part| Part { slot: Slot::Original, ..part }));
    }
    Ok(Vec::new())
}

fn add_stubbed_original(cx: &Context, entry: &mut Entry) -> Result<()> {
    let Some(path) = entry.texts().find_map(stub::cited_path) else { return Ok(()) };
    match cx.store.pinned(&path)? {
        Some(blob) => entry
            .parts
            .push(Part::original(vault::revealed_file(&cx.store, &StoredFile { path, blob })?)),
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
