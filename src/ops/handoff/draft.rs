//! Gathers what a notice will say, and the limits that it must keep.

use super::HandOff;
use super::parent::Parent;
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::Result;
use crate::family;
use crate::import::Unarchived;
use crate::logs::find;
use crate::notice::state::{Checkouts, History, Layout, Stop, Surroundings};
use crate::notice::{Draft, Limits, OpenRequest, Purpose};
use crate::ops::plans::plans_along;
use crate::rules;
use crate::share::Link;
use crate::store::{CopyState, Store};
use crate::text::{counted, one_line};
use crate::tokens;
use crate::transcript;
use crate::window;

pub fn draft<'a>(
    cx: &Context,
    parent: &'a Parent,
    request: &HandOff,
    purpose: Purpose,
) -> Result<Draft<'a>> {
    let chapters = parent
        .chapters()
        .map(|chapter| Ok((chapter, cx.store.copy_state(&chapter.file)?)))
        .collect::<Result<Vec<_>>>()?;
    let flagged = chapters.iter().filter(|(_, state)| *state != CopyState::Intact).count();
    if flagged > 0 {
        cx.observer.warn(&format!(
            "{} modified or missing, and marked ⚠; `git chapters restore` mends that",
            counted(flagged, "chapter copy")
        ));
    }
    let given = request.title.as_ref().map(|title| one_line(&cx.redacted(title)));
    Ok(Draft {
        purpose,
        title: given.filter(|title| !title.is_empty()).unwrap_or_else(|| title(parent)),
        project: Link::of(&cx.store)?.map(|link| link.project_line()),
        core_rules: rules::core_rules(cx)?,
        session_rules: if request.fork {
            Vec::new()
        } else {
            rules::session_rules(cx, &parent.key, &parent.path)?
        },
        plans: if request.fork || request.no_plan {
            Vec::new()
        } else {
            plans_along(cx, &parent.path, parent.left.as_ref())
        },
        note: None,
        plot: None,
        request: None,
        stop: None,
        state: None,
        unarchived: parent.left.as_ref().map(Unarchived::to_string),
        chapters,
        parent: parent.key.name(),
        root: parent.base().record.position().unwrap_or_default().0,
        folder: cx.store.project().folder_from(cx.environment.directory()),
        hints: cx.settings.retrieval_hints,
    })
}

/// The title of the session whose chapter ends the path.
fn title(parent: &Parent) -> String {
    let last = parent.chapters().next_back().map(|chapter| &chapter.session);
    let own = parent.chapters().filter(|chapter| Some(&chapter.session) == last);
    family::title(&Vec::from_iter(own))
}

/// `## Where things stand` for a `draft` that has everything else.
pub fn state(
    cx: &Context,
    parent: &Parent,
    history: &History<'_>,
    request: &HandOff,
    draft: &Draft<'_>,
    checkouts: Checkouts,
) -> Option<Layout> {
    let is_repeated = matches!(draft.request, Some(OpenRequest::Words(_)));
    let around = Surroundings {
        fork: request.fork,
        folder: &draft.folder,
        checkouts,
        quoted: draft.stop.as_ref().filter(|_| is_repeated).map_or(&[], |stop| &stop.requests),
        plot: parent.plot().filter(|_| draft.plot.is_none()),
    };
    (!request.no_state && cx.settings.state_tokens > 0).then(|| history.layout(&cx.store, &around))
}

pub fn limits(cx: &Context, parent: &Parent, request: &HandOff, fold: bool) -> Result<Limits> {
    let host = request.host.as_deref().unwrap_or(&parent.key.host);
    // A log that cannot be found costs only the finer figure.
    let log = find::of_session(&cx.store, &parent.key).ok().flatten();
    let log = log.as_ref().map(|log| log.source.path.as_path());
    let own = window::Parent { id: &parent.key.id, facts: &parent.facts, log };
    let (given, own) =
        ((request.window, request.system_tokens), (host == parent.key.host).then_some(own));
    Ok(Limits {
        budget: window::budget_for(cx, host, given, own)?,
        tokenizer: cx.settings.tokenizer,
        rule_tokens: cx.settings.core_rules_budget_tokens,
        state_tokens: cx.settings.state_tokens,
        page_tokens: cx.settings.sizes().target,
        may_fold: fold || cx.settings.fold_old_chapters,
        cap: request.cap,
    })
}

/// The open turn's prompts, word for word, or a pointer if they would take over a quarter of the room.
pub fn open_request(
    store: &Store,
    parent: &Parent,
    stop: Option<&Stop>,
    limits: &Limits,
) -> Result<Option<OpenRequest>> {
    let cap_in_tokens = limits.cap.map_or(usize::MAX, |bytes| bytes / 3);
    let room = limits.budget.allowance.min(cap_in_tokens) / 4;
    let mut entries = Vec::new();
    for location in stop.iter().flat_map(|stop| &stop.requests) {
        entries.extend(transcript::entry_at(store, parent.base(), location)?);
    }
    let request = Vec::from_iter(entries.iter().flat_map(Entry::texts)).join("\n\n");
    Ok(match tokens::estimate(&request) {
        0 => None,
        size if size > room => Some(OpenRequest::TooLong(size)),
        _ => Some(OpenRequest::Words(request)),
    })
}
