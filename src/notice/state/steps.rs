//! The newest replies and calls, the last check, and what still runs.

use super::calls::{self, Sort};
use super::digest::Event;
use super::excerpt::{Keep, sentences};
use super::files::Names;
use super::item::Priority::{High, LastSteps, Low, Medium};
use super::item::{Item, Place, Priority, span};
use super::source::Source;
use super::wording;
use crate::conversation::{Entry, Kind};

/// How many calls back the steps go.
const CALLS: usize = 40;

/// This many calls come before all but the request, the tasks and the user's instructions.
const NEWEST: usize = 6;

/// How many older replies are given for the reason that they hold.
const MOST_REASONS: usize = 10;

const MOST_JOBS: usize = 6;

/// The steps, oldest first. `conclusions` are the replies that another part shows. If the turn
/// `is_open`, the code in hand matters more.
pub fn items(
    recent: &[Source<'_>],
    names: &Names,
    conclusions: &[Place],
    events: &[(Place, Event)],
    is_open: bool,
) -> Vec<Item> {
    let check = events.iter().rev().find_map(|(place, event)| last_check(*place, event, events));
    let checked_at = check.as_ref().and_then(|check| check.source).map(|(_, result)| result);
    let (mut items, mut sorts, mut replies, mut reasons) = (Vec::new(), Vec::new(), 0, 0);
    for (newer, source) in recent.iter().rev().enumerate() {
        let results = source.results();
        for (at, entry) in source.entries.iter().enumerate().rev() {
            let (place, age) = (source.places[at], sorts.len());
            let said = |speaker: &str| {
                let text = entry.texts().collect::<Vec<_>>().join("\n");
                Item::citing(speaker, place).quoting(text, Keep::Reasons)
            };
            match entry.kind {
                _ if entry.rewound || conclusions.contains(&place) => {}
                // In a long turn, these are the only record of what was decided.
                Kind::Assistant
                    if age >= NEWEST && reasons < MOST_REASONS && gives_a_reason(entry) =>
                {
                    reasons += 1;
                    let item = said("Agent").claim(High, 8 + 2 * reasons, 100);
                    items.push(item.claim(Medium, 10 + 2 * reasons, 300));
                }
                _ if age >= CALLS => {}
                _ if entry.is_request() => {
                    let item = Item { is_divider: true, ..Item::citing("A new prompt", place) };
                    items.push(item.claim(by_age(age / 2), 0, 0));
                }
                Kind::Assistant if age >= 3 && replies > 0 && only_announces(entry) => {}
                Kind::Assistant => {
                    replies += 1;
                    let item = said("Agent").claim(by_age(age), age, 90);
                    items.push(match replies {
                        1 => item
                            .counted_as("last reply")
                            .claim(LastSteps, 0, 150)
                            .claim(LastSteps, 4, 450)
                            .claim(High, 0, 1200),
                        2 | 3 if age < 20 => item.claim(LastSteps, 3, 90).claim(High, 4, 400),
                        _ => item.claim(Medium, age, 400),
                    });
                }
                Kind::Report => {
                    let name = span(entry.label.as_deref().unwrap_or("subagent"), 20);
                    let item = said(&format!("Report of another agent, {name}"));
                    let item = item.counted_as("agent report");
                    items.push(item.claim(by_age(age), age, 100).claim(Medium, age, 500));
                }
                // Its result opens the next chapter, which shows both.
                Kind::Call if results[at].is_none() && newer > 0 => {}
                Kind::Call => {
                    let size = if age < NEWEST { 90 } else { 45 };
                    let line = calls::line(source, (at, results[at]), names, events, size);
                    let Some((item, sort)) = line else { continue };
                    // A file that was read is named under Files.
                    let is_named = sort == Sort::Read && age >= NEWEST;
                    let item = item.claim(if is_named { Low } else { by_age(age) }, age, 0);
                    let alike = sorts.iter().filter(|later| **later == sort).count();
                    sorts.push(sort);
                    items.push(match results[at] {
                        Some(result) if checked_at == Some(source.places[result]) => item,
                        _ => with_text(item, sort, age, alike, is_open),
                    });
                    if is_open && age < 4 && sort != Sort::Edit {
                        let script = calls::script(source, at);
                        items.extend(script.map(|script| script.claim(High, 5 + 2 * age, 250)));
                    }
                }
                _ => {}
            }
        }
    }
    while items.pop_if(|item| item.is_divider).is_some() {}
    items.reverse();
    items.extend(check);
    items.extend(jobs(events));
    items
}

fn gives_a_reason(reply: &Entry) -> bool {
    reply.texts().any(|text| sentences(text).any(|range| wording::reason(&text[range]) == 2))
}

/// `Now the tests:`, which the call after it says too.
fn only_announces(reply: &Entry) -> bool {
    reply.texts().all(|text| sentences(text).count() == 1 && text.len() < 160)
}

fn by_age(calls: usize) -> Priority {
    match calls {
        ..NEWEST => LastSteps,
        NEWEST..30 => High,
        _ => Medium,
    }
}

/// Claims space for what a call wrote or printed. `age` calls follow it, `alike` of them of its sort.
fn with_text(mut item: Item, sort: Sort, age: usize, alike: usize, is_open: bool) -> Item {
    if is_open && age < 3 {
        item = item.claim(High, 6 + 2 * age, if sort == Sort::Edit { 900 } else { 600 });
    }
    match (sort, is_open) {
        (Sort::Failure, _) if age < NEWEST => {
            item.claim(LastSteps, 2 + age, 120).claim(High, 3, 300)
        }
        (Sort::Failure, _) => item.claim(Medium, age, 80),
        (Sort::Edit, true) if alike < 3 => {
            item.claim(High, 3 + 2 * alike, 250).claim(High, 8 + 2 * alike, 800)
        }
        (Sort::Edit, true) => item.claim(High, 10 + alike, 70).claim(Medium, 5 + alike, 300),
        (Sort::Edit, false) => item.claim(Medium, 5 + 2 * alike, 120),
        (Sort::Read, true) if alike < 3 && age < 8 => {
            item.claim(High, 4 + 3 * alike, 300).claim(Medium, 3 + alike, 600)
        }
        (Sort::Read, _) => item.claim(Low, age, 200),
        (Sort::Other, _) if age == 0 => item.claim(LastSteps, 2, 120).claim(High, 5, 300),
        (Sort::Other, true) if age < 8 => {
            item.claim(High, 4 + age, 120).claim(Medium, 2 * age, 300)
        }
        (Sort::Other, true) => item.claim(High, age, 70),
        (Sort::Other, false) => item.claim(Medium, 8 + age, 80),
    }
}

fn last_check(place: Place, check: &Event, events: &[(Place, Event)]) -> Option<Item> {
    let Event::Check { command, ending, output, called, job } = check else { return None };
    let is_edit = |event: &Event| matches!(event, Event::Changed { .. } | Event::Rewrote);
    let is_stale = events.iter().any(|(at, event)| at > called && is_edit(event));
    let when = if is_stale { "before later edits" } else { "with no edit since" };
    let label = format!("The last test, build or lint, {when}: {} →", span(command, 60));
    let ends_job = |event: &Event| matches!(event, Event::Ended(id) if Some(id) == job.as_ref());
    let item = match events.iter().find(|(at, event)| at > called && ends_job(event)) {
        Some((end, _)) => Item::citing(format!("{label} ran in the background, and ended"), *end),
        None => {
            let item = Item::citing(format!("{label} {ending}"), *called);
            Item { source: Some(("output", place)), ..item.quoting(output, Keep::Errors) }
        }
    };
    let item = item.counted_as("test result");
    Some(item.claim(LastSteps, 1, 100).claim(High, 1, 300))
}

/// What the last session started, and was not seen to end.
fn jobs(events: &[(Place, Event)]) -> Vec<Item> {
    let (mut ended, mut items, mut is_last_turn) = (Vec::new(), Vec::new(), true);
    for (place, event) in events.iter().rev() {
        match event {
            Event::NewSession => break,
            Event::Prompt(said) => is_last_turn &= wording::is_command(&said.text),
            Event::Ended(id) => ended.push(id),
            // A test run that nobody waited for has long ended.
            Event::Started { id, what }
                if !ended.contains(&id) && (is_last_turn || !wording::is_check(what)) =>
            {
                let label =
                    format!("Started, and not seen to end: {} as {}", span(what, 40), span(id, 30));
                let item = Item::citing(label, *place).counted_as("background job");
                let priority = if items.len() < MOST_JOBS { LastSteps } else { Low };
                items.push(item.claim(priority, 2 + items.len(), 0));
            }
            _ => {}
        }
    }
    items.reverse();
    items
}

/// The agent's own last line on the state of the work.
pub fn plot(recent: &[Source<'_>], plot: &str) -> Item {
    let entries = recent.iter().flat_map(|source| source.entries.iter().zip(&source.places));
    let mut replies = entries.filter(|(entry, _)| entry.kind == Kind::Assistant);
    let place = replies.rfind(|(entry, _)| entry.texts().any(|text| text.contains(plot)));
    let item = place.map_or(Item::new("Agent"), |(_, place)| Item::citing("Agent", *place));
    item.quoting(plot, Keep::End).claim(LastSteps, 0, 200)
}
