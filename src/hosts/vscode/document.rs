//! A chat is one document. Its log gives that whole, and then a line for each change.

use std::path::Path;

use serde_json::Value;

use crate::conversation::{Entry, Event, Kind};
use crate::error::Result;
use crate::hosts::blocks::{items, take};
use crate::hosts::records::{Position, Records};

/// The parser's own limit, beyond which a value could not be written out again.
const DEEPEST_PATH: usize = 127;

/// The document, if this record gives all of it.
pub fn whole(record: &Value) -> Option<&Value> {
    let chat = if record["kind"] == 0 { &record["v"] } else { record };
    let is_chat = ["responderUsername", "sessionId"].iter().any(|key| chat[key].is_string());
    (is_chat && chat["requests"].is_array()).then_some(chat)
}

/// The document after the last change. A line that cannot be applied is kept raw.
pub fn read(log: &Path, events: &mut Vec<Event>) -> Result<Value> {
    let (mut records, mut chat) = (Records::open(log, Position::default())?, Value::Null);
    while let Some(line) = records.next(events)? {
        if serde_json::from_str(&line).ok().and_then(|change| apply(change, &mut chat)).is_none() {
            events.push(Event::Unknown("change".into()));
            events.push(Entry::of_text(Kind::Raw, line).labelled("change").into());
        }
    }
    Ok(chat)
}

fn apply(mut change: Value, chat: &mut Value) -> Option<()> {
    let Some(kind) = change["kind"].as_u64() else {
        whole(&change)?;
        *chat = change;
        return Some(());
    };
    let (path, value) = (items(take(&mut change, "k")), take(&mut change, "v"));
    if path.len() > DEEPEST_PATH {
        return None;
    }
    let target = path.iter().try_fold(chat, |at, step| match (at, step) {
        (Value::Object(fields), Value::String(key)) => {
            Some(fields.entry(key).or_insert(Value::Null))
        }
        (Value::Array(list), index) => list.get_mut(usize::try_from(index.as_u64()?).ok()?),
        _ => None,
    })?;
    match kind {
        0 | 1 | 3 => *target = value,
        2 => {
            let mut list = items(target.take());
            list.truncate(change["i"].as_u64().map_or(usize::MAX, |length| length as usize));
            list.extend(items(value));
            *target = list.into();
        }
        _ => return None,
    }
    Some(())
}
