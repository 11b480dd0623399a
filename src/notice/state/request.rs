//! What the agent is working on, and whether it finished, failed or was cut off.

use super::digest::{Event, LONGEST_PROMPT};
use super::excerpt::Keep;
use super::item::Priority::{High, Medium, Request};
use super::item::{Item, Place, span};
use super::path::Path;
use super::source::{Source, reply_at};
use super::turns::Turn;
use super::wording;
use crate::store::record::{Location, Unfinished};

/// How far back a run of questions and short replies is followed to the request that began it.
const FURTHEST: usize = 6;

/// The newest prompts that are shown with that request.
const NEWEST: usize = 4;

/// A last turn that failed or is open.
pub struct Stop {
    /// Words to follow "The turn". `None` while it is open.
    pub stopped: Option<String>,
    /// The request, never a mere `continue`, and the last prompt typed during the turn.
    pub requests: Vec<Location>,
    pub last_step: Option<Location>,
}

/// `recorded` is what the last chapter's commit says: `None` if its last turn was completed. That
/// turn may be a mere command, and the one that matters an earlier one.
pub fn stop(turns: &[Turn<'_>], recorded: Option<&Unfinished>, path: &Path<'_>) -> Option<Stop> {
    let last = turns.iter().rposition(|turn| !turn.is_for_the_host())?;
    let (turns, is_recorded) = (&turns[..=last], last + 1 == turns.len());
    let worked = turns.iter().rposition(|turn| turn.last_step.is_some());
    let failure = match turns[last].asks_nothing() {
        true => turns[worked.unwrap_or(0)..].iter().rev().find_map(|turn| turn.stopped),
        false => turns[last].stopped,
    };
    let recorded = recorded.filter(|_| is_recorded);
    if recorded.is_none() && failure.is_none() && (is_recorded || turns[last].is_finished()) {
        return None;
    }
    let stopped = recorded.and_then(|turn| turn.stopped.as_deref()).or(failure.map(|(_, why)| why));
    let goes_on = |at: usize| {
        let before = &turns[at - 1];
        turns[at].asks_nothing() || !before.is_finished() && before.stopped.is_none()
    };
    let first = (1..=last).rfind(|at| !goes_on(*at)).unwrap_or(0);
    let typed = turns[first + 1..].iter().rfind(|turn| !turn.asks_nothing());
    let requests = std::iter::once(&turns[first]).chain(typed);
    let last_step = worked.filter(|worked| *worked >= first).and_then(|at| turns[at].last_step);
    Some(Stop {
        stopped: stopped.map(str::to_owned),
        requests: requests.map(|turn| path.location(turn.place)).collect(),
        last_step: last_step.map(|place| path.location(place)),
    })
}

/// The turns that this part shows: the last, and those without which it makes no sense.
pub fn shown(turns: &[Turn<'_>]) -> Vec<usize> {
    let Some(last) = turns.len().checked_sub(1) else { return Vec::new() };
    let mut followed = 0;
    let mut leans = |at: usize| {
        let (turn, text) = (&turns[at], &turns[at].said.text);
        let is_aside = !turn.changed_files && wording::is_question(text);
        let is_dependent = is_aside || wording::is_reply(text) || wording::is_command(text);
        followed += usize::from(!turn.asks_nothing());
        turn.asks_nothing()
            || followed <= FURTHEST && (is_dependent || !turns[at - 1].is_finished())
    };
    let first = (1..=last).rfind(|at| !leans(*at)).unwrap_or(0);
    let real = turns.iter().rposition(|turn| !turn.asks_nothing());
    let failed = turns.iter().rposition(|turn| turn.stopped.is_some());
    let is_shown =
        |at: &usize| *at + NEWEST > last || [Some(first), real, failed].contains(&Some(*at));
    (first..=last).filter(is_shown).collect()
}

/// A prompt that `is_quoted` whole elsewhere in the notice is only cited.
pub fn items(
    turns: &[Turn<'_>],
    shown: &[usize],
    recent: &[Source<'_>],
    stop: Option<&Stop>,
    folder: &str,
    is_quoted: &dyn Fn(&Turn<'_>) -> bool,
) -> Vec<Item> {
    let mut items = Vec::new();
    let real = turns.iter().rposition(|turn| !turn.asks_nothing());
    let current = turns.iter().rposition(|turn| !turn.is_for_the_host());
    for &at in shown {
        let turn = &turns[at];
        let rank = if Some(at) == real { 0 } else { turns.len() - at };
        let (speaker, text) = (turn.said.label(Some(folder)), &turn.said.text);
        let item = match is_quoted(turn) && !text.is_empty() {
            true => Item::citing(format!("{speaker}, as quoted above"), turn.place),
            false => Item::citing(speaker, turn.place).quoting(text, Keep::Instructions),
        };
        let item =
            item.counted_as("prompt").claim(Request, rank, 90).claim(Request, 100 + rank, 300);
        items.push(item.claim(High, rank, 900).claim(Medium, rank, LONGEST_PROMPT));
        let stopped = |why: &str| match why.split_once(": ") {
            Some(("failed", cause)) => format!("That turn failed: {}", span(cause, 70)),
            _ => "That turn was interrupted".to_owned(),
        };
        let ending = match (turn.stopped, stop) {
            (Some((place, why)), _) => Item::citing(stopped(why), place),
            _ if Some(at) != current => {
                items.extend(reply(turns, at, recent, rank));
                continue;
            }
            (_, None) => Item::new("That turn finished: its reply is under The last steps"),
            _ if turn.last_step.is_none() && !turn.is_answer => {
                Item::new("The agent has not answered it")
            }
            (_, Some(Stop { stopped: Some(why), .. })) => Item::new(stopped(why)),
            _ => Item::new("That turn is not finished: it stands where The last steps end"),
        };
        items.push(ending.claim(Request, rank, 0));
    }
    items
}

/// The reply to a turn before the last. The prompt after it may mean nothing without it.
fn reply(turns: &[Turn<'_>], at: usize, recent: &[Source<'_>], rank: usize) -> Option<Item> {
    let (place, end) = turns[at].last_step.zip(turns[at].closing)?;
    let text = reply_at(recent, place).unwrap_or(end.to_owned());
    let item = Item::citing("Agent", place).quoting(text, Keep::Reasons).claim(Request, rank, 0);
    let age = turns[at + 1..].iter().filter(|turn| turn.last_step.is_some()).count();
    Some(match age {
        ..=1 => item.claim(Request, 200, 200).claim(High, 2, 500).claim(Medium, 2, 900),
        _ => item.claim(High, 3 * age, 150).claim(Medium, 3 * age, 400),
    })
}

/// The objective that stands, whether the host logged it or only the command that set it.
pub fn goal(events: &[(Place, Event)]) -> Option<Item> {
    let (place, goal) = events.iter().rev().find_map(|(place, event)| match event {
        Event::Goal(goal) => Some((place, goal.as_deref())),
        Event::Prompt(said) => match said.text.strip_prefix("/goal ")?.trim() {
            "clear" | "stop" | "off" | "reset" | "none" | "cancel" => Some((place, None)),
            "pause" | "resume" | "edit" | "status" => None,
            goal => Some((place, Some(goal))),
        },
        _ => None,
    })?;
    let item = Item::citing("The standing goal", *place).quoting(goal?, Keep::Instructions);
    Some(item.counted_as("goal").claim(Request, 1, 150).claim(High, 0, 600))
}
