//! Every other prompt on the path. Instructions, corrections and prohibitions outlast the rest.

use std::collections::HashSet;

use super::digest::Said;
use super::excerpt::Keep;
use super::item::{Item, Priority};
use super::turns::Turn;
use super::wording;
use crate::tokens::estimate;

/// The tokens of a prompt's opening and end.
const ENDS: usize = 80;

/// `shown` are the turns that stand under the request.
pub fn items(turns: &[Turn<'_>], shown: &[usize], folder: &str) -> Vec<Item> {
    let first = turns.iter().position(|turn| !turn.asks_nothing());
    let (mut items, mut seen) = (Vec::new(), HashSet::new());
    for (age, (at, turn)) in turns.iter().enumerate().rev().enumerate() {
        let &Said { ref text, ref attachments, force, instructions, .. } = turn.said;
        let is_repeat = !seen.insert(text) && !turn.is_answer && attachments.is_none();
        if shown.contains(&at) {
            continue;
        }
        // A path costs as much as a short prompt, so it is given only in place of words.
        let speaker = turn.said.label(text.is_empty().then_some(folder));
        let item = Item::citing(speaker, turn.place).counted_as("prompt");
        let mut item = item.quoting(text, Keep::Instructions);
        let is_slight = is_repeat || turn.asks_nothing() && !turn.is_answer;
        let (priority, rank) = match is_slight {
            true if turn.is_for_the_host() => (Priority::Low, age),
            // It costs a line, where the excerpts that it competes with cost many.
            true => (Priority::High, age / 2),
            false => (Priority::Prompts, age),
        };
        item = item.claim(priority, rank, ENDS);
        if Some(at) == first {
            item = item.claim(Priority::Instructions, 0, ENDS + instructions.min(300));
        } else if !is_repeat && (force >= 2 || turn.is_answer) {
            // A short prohibition was typed, where a long text that holds one may be pasted.
            let grade = usize::from(force < 3) * 2 + usize::from(estimate(text) > 2 * ENDS);
            let rank = 1 + grade * turns.len() + age;
            item = item.claim(Priority::Instructions, rank, ENDS + instructions.min(60));
        }
        let rank = if Some(at) == first { 0 } else { age };
        item = item.claim(priority.max(Priority::High), 4 + rank, 250);
        items.push(item.claim(Priority::Low, rank, 1000));
        items.extend(replied_to(turns, at).map(|it| it.claim(Priority::Medium, 10 + age, 50)));
    }
    items.reverse();
    items
}

/// How the reply before a `yes` ended, which is what was agreed to.
fn replied_to(turns: &[Turn<'_>], at: usize) -> Option<Item> {
    let (turn, before) = (&turns[at], &turns[at.checked_sub(1)?]);
    let text = &turn.said.text;
    let is_reply = !turn.is_answer && !wording::is_command(text) && wording::is_reply(text);
    let closing = before.closing.filter(|_| is_reply && before.stopped.is_none())?;
    Some(Item::citing("Agent", before.last_step?).quoting(closing, Keep::End))
}
