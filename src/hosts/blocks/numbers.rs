//! A parsed number keeps about 17 digits and none of its spelling, so both are taken from the text.

use std::collections::{HashMap, VecDeque};

use crate::conversation::{Content, Entry, Slot};

/// Spells the fractions and huge integers among a call's arguments as `json` does.
pub fn respell(call: &mut Entry, json: &str) {
    let mut spellings = None;
    for part in call.parts.iter_mut().filter(|part| matches!(part.slot, Slot::Literal(_))) {
        let Content::Text(text) = &mut part.content else { continue };
        let Some(value) = inexact(text) else { continue };
        let same = spellings.get_or_insert_with(|| numbers_in(json)).get_mut(&value);
        if let Some(spelling) = same.and_then(VecDeque::pop_front) {
            spelling.clone_into(text);
        }
    }
}

/// The bits of a number that is not a 64-bit integer.
fn inexact(text: &str) -> Option<u64> {
    let is_exact = text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok();
    text.parse().ok().filter(|_| !is_exact).map(f64::to_bits)
}

fn numbers_in(json: &str) -> HashMap<u64, VecDeque<&str>> {
    let (mut in_string, mut escaped) = (false, false);
    let words = json.split(|character: char| {
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
        in_string || !(character.is_ascii_digit() || "+-.eE".contains(character))
    });
    let mut numbers = HashMap::<_, VecDeque<_>>::new();
    for (value, word) in
        words.filter(|word| !word.is_empty()).filter_map(|word| Some((inexact(word)?, word)))
    {
        numbers.entry(value).or_default().push_back(word);
    }
    numbers
}
