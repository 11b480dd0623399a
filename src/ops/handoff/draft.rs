//! Gathers what a notice will say, and fits it to the limits that it must keep.

use super::HandOff;
use super::parent::Parent;
use crate::chapter::names;
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::Result;
use crate::family;
use crate::import::Unarchived;
use crate::logs::find;
use crate::notice::state::{Checkouts, History, Surroundings};
use crate::notice::{self, Draft, Limits, Notice, OpenRequest, Purpose};
use crate::ops::plans::plans_along;
use crate::rules;
use crate::share::Link;
use crate::store::record::{ChapterRecord, Location};
use crate::store::{CopyState, Store};
use crate::text::{counted, one_line};
use crate::tokens;
use crate::transcript;
use crate::window;

pub fn notice(
    cx: &Context,
    parent: &Parent,
    history: &History<'_>,
    request: &HandOff,
    purpose: Purpose,
    note: Option<String>,
    checkouts: Checkouts,
) -> Result<Notice> {
    let is_checkpoint = purpose == Purpose::Checkpoint;
    let (limits, stop) = (limits(cx, parent, request, is_checkpoint)?, history.stop());
    let open = stop.as_ref().filter(|_| is_checkpoint).map_or(&[][..], |stop| &stop.requests);
    let open_request = open_request(&cx.store, parent, open, &limits)?;
    let folder = cx.store.project().folder_from(cx.environment.directory());
    let around = Surroundings {
        fork: request.fork,
        folder: &folder,
        checkouts,
        quoted: if let Some(OpenRequest::Words(_)) = open_request { open } else { &[] },
        plot: parent.plot().filter(|_| !is_checkpoint),
    };
    let has_state = !request.no_state && cx.settings.state_tokens > 0;
    let given = request.title.as_ref().map(|title| one_line(&cx.redacted(title)));
    let draft = Draft {
        purpose,
        title: given.filter(|title| !title.is_empty()).unwrap_or_else(|| title(parent)),
        chapters: with_copies(cx, parent)?,
        project: Link::of(&cx.store)?.map(|link| link.project_line()),
        core_rules: rules::core_rules(cx)?,
        session_rules: match request.fork {
            true => Vec::new(),
            false => rules::session_rules(cx, &parent.key, &parent.path)?,
        },
        plans: match request.fork || request.no_plan {
            true => Vec::new(),
            false => plans_along(cx, &parent.path, parent.left.as_ref()),
        },
        note,
        plot: parent.plot().filter(|_| is_checkpoint).map(str::to_owned),
        request: open_request,
        state: has_state.then(|| history.layout(&cx.store, &around)),
        stop,
        unarchived: parent.left.as_ref().map(Unarchived::to_string),
        parent: parent.key.name(),
        root: parent.base().record.position().unwrap_or_default().0,
        folder,
        hints: cx.settings.retrieval_hints,
    };

    let cache = format!("line-counts/{}.json", &names::sha256(draft.root)[..16]);
    let mut counts = cx.store.read_cache(&cache).unwrap_or_default();
    let notice = notice::fit(&draft, &limits, &mut counts);
    cx.store.write_cache(&cache, &counts);
    notice.inspect(|notice| notice.warning.into_iter().for_each(|it| cx.observer.warn(it)))
}

fn with_copies<'a>(
    cx: &Context,
    parent: &'a Parent,
) -> Result<Vec<(&'a ChapterRecord, CopyState)>> {
    let chapters = parent.chapters().map(|it| Ok((it, cx.store.copy_state(&it.file)?)));
    let chapters = chapters.collect::<Result<Vec<_>>>()?;
    let flagged = chapters.iter().filter(|(_, state)| *state != CopyState::Intact).count();
    if flagged > 0 {
        cx.observer.warn(&format!(
            "{} modified or missing, and marked ⚠; `git chapters restore` mends that",
            counted(flagged, "chapter copy")
        ));
    }
    Ok(chapters)
}

/// The title of the session whose chapter ends the path.
fn title(parent: &Parent) -> String {
    let last = parent.chapters().next_back().map(|chapter| &chapter.session);
    let own = parent.chapters().filter(|chapter| Some(&chapter.session) == last);
    family::title(&Vec::from_iter(own))
}

fn limits(cx: &Context, parent: &Parent, request: &HandOff, must_fold: bool) -> Result<Limits> {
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
        may_fold: must_fold || request.fold || cx.settings.fold_old_chapters,
        cap: request.cap,
    })
}

/// The open turn's prompts, word for word, or a pointer if they would take over a quarter of the room.
fn open_request(
    store: &Store,
    parent: &Parent,
    prompts: &[Location],
    limits: &Limits,
) -> Result<Option<OpenRequest>> {
    let cap_in_tokens = limits.cap.map_or(usize::MAX, |bytes| bytes / 3);
    let room = limits.budget.allowance.min(cap_in_tokens) / 4;
    let mut entries = Vec::new();
    for location in prompts {
        entries.extend(transcript::entry_at(store, parent.base(), location)?);
    }
    let request = Vec::from_iter(entries.iter().flat_map(Entry::texts)).join("\n\n");
    Ok(match tokens::estimate(&request) {
        0 => None,
        size if size > room => Some(OpenRequest::TooLong(size)),
        _ => Some(OpenRequest::Words(request)),
    })
}
