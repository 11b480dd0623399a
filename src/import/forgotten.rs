//! Keeps logs from bringing back what was forgotten.

use super::point::AttachPoint;
use super::report::Archived;
use super::steps::StepReader;
use crate::context::Context;
use crate::conversation::{Copied, Header, Kind, SessionKey};
use crate::error::Result;
use crate::logs::Log;
use crate::removal::Removals;
use crate::removal::private::Private;
use crate::store::Store;
use crate::store::record::{Origin, Parent};

/// The logs that may be archived. The others are named in `archived`.
pub fn unforgotten(cx: &Context, logs: Vec<Log>, archived: &mut Archived) -> Result<Vec<Log>> {
    let mut kept = Vec::new();
    for log in logs {
        if is_forgotten(&cx.store, &log.header)? {
            cx.observer.note(&format!("{} was forgotten, so its log is left out.", log.header.key));
            archived.forgotten.push(log.header.key.name());
        } else {
            kept.push(log);
        }
    }
    Ok(kept)
}

/// A subagent goes with the session that started it, even one that was never archived.
pub fn is_forgotten(store: &Store, header: &Header) -> Result<bool> {
    let top = header.key.agent.as_ref().map(|_| SessionKey { agent: None, ..header.key.clone() });
    let starter = header.parent.as_ref().filter(|_| header.subagent);
    for key in [Some(&header.key), starter, top.as_ref()].into_iter().flatten() {
        if store.is_forgotten(key)? && !Private::of(store)?.continued.contains(key) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A host's fork opens with a copy of its parent, which is skipped if the store holds it. This
/// skips what the store held until it was forgotten.
pub fn skip_forgotten_copy(
    store: &Store,
    header: &Header,
    reader: &mut StepReader<'_>,
    place: &mut AttachPoint,
) -> Result<()> {
    if header.copied == Copied::No {
        return Ok(());
    }
    let removals = Removals::of(store)?;
    let mut source = match (&header.copied, &header.parent) {
        _ if removals.sessions().next().is_none() => return Ok(()),
        (Copied::Marked, Some(parent)) if leads_to_forgotten(store, parent, place)? => Some(parent),
        _ => None,
    };
    let mut copied = 0;
    while let Some(step) = reader.find(|step| step.entry.kind.is_spoken())? {
        let is_copy = match (&header.copied, step.entry.kind) {
            (Copied::Unmarked { opening }, Kind::Human) if !step.newly_read => {
                let prompted = step.entry.time.and_then(|time| removals.prompted(opening, time));
                source = prompted.or(source);
                prompted.is_some()
            }
            (Copied::Unmarked { .. }, _) => source.is_some(),
            _ => step.copied && source.is_some(),
        };
        if !is_copy {
            break;
        }
        let after = step.index + 1;
        copied += usize::from(!step.newly_read);
        reader.skip_to(after)?;
    }
    if let Some(source) = source.filter(|_| copied > 0) {
        let parent = Parent::Session(source.clone());
        place.origin.get_or_insert(Origin { parent, copied: 0, left_at: None }).copied += copied;
        place.awaits = None;
    }
    Ok(())
}

fn leads_to_forgotten(store: &Store, parent: &SessionKey, place: &AttachPoint) -> Result<bool> {
    let path = place.base.as_ref().map(|base| store.path_to(base)).transpose()?;
    let mut chapters = path.iter().flatten().filter_map(|commit| commit.record.chapter());
    Ok(store.is_forgotten(parent)? || chapters.any(|chapter| chapter.forgotten))
}
