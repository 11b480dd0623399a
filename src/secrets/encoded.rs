//! Assignments that are URL-encoded, as in `password%3D…`, where no name stands next to its sign.

use super::{Hit, run_end, run_start};

/// `=` and `:`, encoded once and twice.
const SIGNS: &[&str] = &["%3D", "%3A", "%253D", "%253A"];

/// What `find` finds in each word of `text` that has an encoded sign, once that word is decoded.
pub(super) fn find(text: &str, find: impl Fn(&str) -> Vec<Hit>) -> Vec<Hit> {
    let in_word = |byte: u8| byte.is_ascii_graphic() && !b"\"`\\<>".contains(&byte);
    let (mut hits, mut end) = (Vec::new(), 0);
    for at in memchr::memchr_iter(b'%', text.as_bytes()) {
        let is_here = |sign: &&str| {
            text.get(at..at + sign.len()).is_some_and(|it| it.eq_ignore_ascii_case(sign))
        };
        if at < end || !SIGNS.iter().any(is_here) {
            continue;
        }
        let start = run_start(text, at, in_word);
        end = run_end(text, at, in_word);
        let (word, escapes) = decoded(&text[start..end]);
        let locate = |at| start + at + 2 * escapes.partition_point(|escape| *escape < at);
        for Hit { kind, range } in find(&word) {
            hits.push(Hit { kind, range: locate(range.start)..locate(range.end) });
        }
    }
    hits
}

/// Also gives the places in the result that were escapes. Those outside ASCII stay as they are.
fn decoded(word: &str) -> (String, Vec<usize>) {
    let (mut plain, mut escapes, mut rest) = (String::new(), Vec::new(), word.as_bytes());
    while let [first, after @ ..] = rest {
        if let [b'%', high @ b'0'..=b'7', low, after @ ..] = rest
            && let Some(low) = char::from(*low).to_digit(16)
        {
            escapes.push(plain.len());
            plain.push(char::from((high - b'0') * 16 + low as u8));
            rest = after;
        } else {
            plain.push(if *first == b'+' { ' ' } else { char::from(*first) });
            rest = after;
        }
    }
    (plain, escapes)
}
