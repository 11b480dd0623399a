//! Makes a phrase short by giving up its least telling parts first.

use super::{phrase, words};
use crate::text::shorten;
use crate::tokens;

/// `text` within `room` estimated tokens. It ends in `…` only if it had to be cut mid-clause.
pub fn fit(text: &str, room: usize) -> String {
    let fits = |text: &str| tokens::head(text, room).len() == text.len();
    let mut text = text.to_owned();
    for lighten in [without_asides, main_clause] {
        if !fits(&text) {
            text = lighten(&text);
        }
    }
    if fits(&text) {
        return text;
    }
    let head = tokens::head(&text, room);
    leading_clauses(&text, head.len()).map_or_else(|| cut(&text, head.chars().count()), Into::into)
}

fn without_asides(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while rest.contains('(')
        && let Some((before, aside)) = rest.split_once(" (")
        && let Some((_, after)) = aside.split_once(')').filter(|(aside, _)| !aside.contains('('))
    {
        kept.push_str(before);
        rest = after;
    }
    kept + rest
}

/// Drops an opening such as `While this follows the pattern,`.
fn main_clause(text: &str) -> String {
    let main = is_subordinate(text).then(|| text.split_once(", ")).flatten();
    match main.map(|(_, main)| phrase::gist(main).0).filter(|main| words::count(main) >= 3) {
        Some(main) => phrase::capitalised(main),
        None => text.to_owned(),
    }
}

fn is_subordinate(text: &str) -> bool {
    const OPENINGS: &str = "after|although|as|based on|because|before|for|given|if|in|once|since|\
        to|when|while|with";
    phrase::after_any(text, OPENINGS).is_some()
}

/// The clauses that end within `limit` bytes, if they fill most of them and can stand alone.
fn leading_clauses(text: &str, limit: usize) -> Option<&str> {
    const JOINTS: [&str; 15] = [
        ", and ",
        ", then ",
        "; ",
        " — ",
        " - ",
        " so ",
        " because ",
        " and then ",
        " before ",
        " while ",
        " since ",
        " but ",
        ", which ",
        " to confirm ",
        " to make sure ",
    ];
    let mut ends =
        (0..text.len().min(limit + 1)).rev().filter(|&end| b" ,;".contains(&text.as_bytes()[end]));
    let end = ends.find(|&end| JOINTS.iter().any(|joint| text[end..].starts_with(joint)))?;
    let clauses = text[..end].trim_end_matches([',', ' ']);
    let is_whole = clauses.matches('(').count() == clauses.matches(')').count();
    (clauses.len() > limit / 2 && is_whole && !is_subordinate(clauses)).then_some(clauses)
}

fn cut(text: &str, characters: usize) -> String {
    let cut = shorten(text, characters);
    let mut kept = cut.trim_end_matches('…');
    let dangles = |word: &str| words::is_empty(word) || !word.chars().any(char::is_alphanumeric);
    while let Some((rest, _)) = kept.rsplit_once(' ').filter(|(_, last)| dangles(last)) {
        kept = rest;
    }
    format!("{}…", kept.trim_end_matches([',', ':', ';']))
}
