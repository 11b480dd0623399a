//! The closing replies of earlier turns, newest first, and where the host's own summary is.

use super::digest::Event;
use super::excerpt::Keep;
use super::item::Priority::{Files, High, LastSteps, Low, Medium};
use super::item::{Item, Place, span};
use super::source::{Source, reply_at};
use super::turns::Turn;

/// Older replies are only counted.
const MOST: usize = 100;

/// `shown` are the replies that stand under the request.
pub fn items(
    turns: &[Turn<'_>],
    recent: &[Source<'_>],
    events: &[(Place, Event)],
    shown: &[Place],
) -> Vec<Item> {
    let mut worked = turns.iter().rev().flat_map(|turn| {
        let last = turn.last_step.map(|place| (turn, place, turn.closing));
        let earlier = turn.handed_off.iter().rev();
        last.into_iter().chain(earlier.map(move |&(place, text)| (turn, place, Some(text))))
    });
    // The newest stands under the last steps.
    worked.next();
    let closed =
        worked.filter_map(|(turn, place, closing)| Some((turn, place, closing?))).enumerate();
    let first = turns.iter().find(|turn| !turn.asks_nothing()).map(|turn| turn.place);
    let item = |(age, (turn, place, closing)): (usize, (&Turn<'_>, Place, &str))| {
        if age >= MOST && first != Some(turn.place) {
            return Item::citing("", place).counted_as("earlier reply");
        }
        let prompt = match &turn.said.attachments {
            _ if turn.handed_off.first().is_some_and(|(own, _)| *own < place) => "a notice".into(),
            Some(attached) if turn.said.text.is_empty() => attached.what.clone(),
            _ => span(&turn.said.text, 12),
        };
        let item = Item::citing(format!("Agent, in reply to {prompt}"), place);
        let item = item.counted_as("earlier reply");
        let text = reply_at(recent, place).unwrap_or(closing.to_owned());
        let item = item.quoting(text, Keep::Reasons);
        // The first reply often lays out all the work.
        let item = if first == Some(turn.place) { item.claim(High, 8, 300) } else { item };
        match age {
            0 => item.claim(LastSteps, 5, 150).claim(High, 10, 350).claim(Medium, 12, 900),
            1..4 => item.claim(High, 6 + 3 * age, 130).claim(Medium, 4 * age, 400),
            _ => item.claim(Medium, age, 130).claim(Low, age, 400),
        }
    };
    let mut items: Vec<_> =
        closed.filter(|(_, (_, place, _))| !shown.contains(place)).map(item).collect();
    if let Some((place, _)) = events.iter().rfind(|(_, event)| matches!(event, Event::Summary)) {
        let item = Item::citing("The host's newest summary, which a model wrote, is", *place);
        items.push(item.claim(Files, 0, 0));
    }
    items
}
