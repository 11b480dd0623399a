//! Results for a model: plain, with paths that open from where it runs.

use crate::chapter::names::display_path;
use crate::context::Context;
use crate::ops::blame::Blame;
use crate::ops::files::as_seen_from_here;
use crate::ops::log::Log;
use crate::ops::mention::Mention;
use crate::ops::state::State;
use crate::search::WaitingPage;
use crate::text::{counted, day, one_line};

/// How many of the turns that are not archived are listed.
const LATEST_TURNS: usize = 5;

pub fn log(cx: &Context, log: &Log, pages: &[WaitingPage]) -> String {
    let mut text = waiting(cx, pages);
    for row in &log.rows {
        let member = &log.tree[row.at];
        let origin = member.origin().map(|origin| format!(" ({origin})")).unwrap_or_default();
        let (id, title, date) = (&member.short_id, member.title(), day(member.tip.time));
        text += &format!("{id} {title}{origin}\n  {date} · {}\n", member.particulars());
        for prompt in &row.prompts {
            let path = as_seen_from_here(cx, &prompt.path);
            text += &format!("  > {} ({path}:{})\n", prompt.start(), prompt.line);
        }
    }
    match log.more {
        0 if text.is_empty() => "No session matches.".to_owned(),
        0 => text,
        more => format!("{text}And {}; raise limit.\n", counted(more, "more session")),
    }
}

pub fn state(cx: &Context, State { block, waiting: pages, unarchived }: &State) -> String {
    let mut text = waiting(cx, pages);
    if !unarchived.is_empty() {
        let count = counted(unarchived.len(), "turn");
        text += &format!("Its log ends with {count} in no chapter, the last of which began:\n");
        let latest = &unarchived[unarchived.len().saturating_sub(LATEST_TURNS)..];
        text.extend(latest.iter().map(|turn| format!("> {}\n", turn.request)));
    }
    match block.as_deref() {
        None => text,
        Some("") => text + "Nothing fits; raise tokens.",
        Some(block) if text.is_empty() => block.to_owned(),
        Some(block) => format!("{text}\nBefore those turns:\n\n{block}"),
    }
}

fn waiting(cx: &Context, pages: &[WaitingPage]) -> String {
    let row = |WaitingPage { path, source, .. }: &WaitingPage| {
        let session = source.session.as_ref().map(|key| one_line(&key.to_string()));
        format!(
            "The newest turns of {} ({}) are in no chapter yet: read {}\n",
            session.unwrap_or_default(),
            day(source.time.unwrap_or_default()),
            as_seen_from_here(cx, &display_path(path))
        )
    };
    pages.iter().map(row).collect()
}

pub fn blame(cx: &Context, blame: &Blame) -> String {
    let mut text = String::new();
    for written in &blame.chapters {
        let mention @ Mention { path, line, short_id, number, title, .. } = &written.mention;
        let (path, title) = (as_seen_from_here(cx, path), one_line(title));
        text += &format!(
            "{path}:{line}\n  {short_id} ch. {number} {title} ({})\n",
            mention.particulars()
        );
        text.extend(mention.quotes().map(|(label, quote)| format!("  {label} {quote}\n")));
        let (edits, details) = (counted(written.edits, "edit"), blame.details(written));
        text += &format!("  {edits}, +{} −{}{details}\n", written.added, written.removed);
    }
    text.extend(blame.remark().map(|remark| format!("{remark}; try chapters_search.")));
    text
}
