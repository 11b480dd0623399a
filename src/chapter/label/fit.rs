//! Makes a phrase short by giving up its least telling parts first.

use std::borrow::Cow;

use super::{phrase, words};
use crate::text::shorten;
use crate::tokens;

/// `text` within `room` estimated tokens. It ends in `…` only if it had to be cut mid-clause.
pub fn fit(text: &str, room: usize) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    let mut lighteners = [without_asides, main_clause].into_iter();
    while tokens::estimate(&text) > room {
        let Some(lighten) = lighteners.next() else { return cut(&text, room).into() };
        text = lighten(&text).map_or(text, Cow::Owned);
    }
    text
}

fn without_asides(text: &str) -> Option<String> {
    let (mut kept, mut rest) = (String::new(), text);
    while rest.contains('(')
        && let Some((before, aside)) = rest.split_once(" (")
        && let Some((_, after)) = aside.split_once(')').filter(|(aside, _)| !aside.contains('('))
    {
        kept.push_str(before);
        rest = after;
    }
    (rest.len() < text.len()).then(|| kept + rest)
}

/// Drops an opening such as `While this follows the pattern,`.
fn main_clause(text: &str) -> Option<String> {
    let (_, main) = is_subordinate(text).then(|| text.split_once(", "))??;
    let (main, _) = phrase::gist(main);
    (words::count(main) >= 3).then(|| phrase::capitalised(main))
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
    let ends = (limit / 2..text.len().min(limit + 1)).rev();
    let mut ends = ends.filter(|&end| matches!(text.as_bytes()[end], b' ' | b',' | b';'));
    let end = ends.find(|&end| JOINTS.iter().any(|joint| text[end..].starts_with(joint)))?;
    let clauses = text[..end].trim_end_matches([',', ' ']);
    let is_whole = clauses.matches('(').count() == clauses.matches(')').count();
    (clauses.len() > limit / 2 && is_whole && !is_subordinate(clauses)).then_some(clauses)
}

/// After a clause if one will do, else after a word that says something.
fn cut(text: &str, room: usize) -> String {
    let head = tokens::head(text, room);
    if let Some(clauses) = leading_clauses(text, head.len()) {
        return clauses.to_owned();
    }
    let cut = shorten(text, head.chars().count());
    let mut kept = cut.trim_end_matches('…');
    let dangles = |word: &str| words::is_empty(word) || !word.chars().any(char::is_alphanumeric);
    while let Some((rest, _)) = kept.rsplit_once(' ').filter(|(_, last)| dangles(last)) {
        kept = rest;
    }
    [kept.trim_end_matches([',', ':', ';']), "…"].concat()
}
