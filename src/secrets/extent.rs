//! Where a value ends. A password may hold any symbol, so what stands before it decides which of
//! them close it.

use std::ops::Range;

use super::randomness::{is_readable, looks_random, surprise};
use super::{run_end, run_start};

/// These bound the work for each name.
const LONGEST_QUOTED: usize = 8192;
const LONGEST_WITH_SYMBOLS: usize = 256;
const LOOK_BACK: usize = 200;

const QUOTES: [char; 3] = ['"', '\'', '`'];
const CLOSING: &[char] = &[',', ';', '.', ':', ')', ']', '}', '"', '\'', '`', '\\'];

/// What keys and tokens are made of.
pub(super) fn in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'_' | b'-' | b'.')
}

pub(super) fn skip_blanks(text: &str, from: usize) -> usize {
    run_end(text, from, |byte| matches!(byte, b' ' | b'\t'))
}

/// The end of the line up to `at`.
pub(super) fn line_before(text: &str, at: usize) -> &str {
    let near = &text[text.floor_char_boundary(at.saturating_sub(LOOK_BACK))..at];
    &near[memchr::memrchr(b'\n', near.as_bytes()).map_or(0, |end| end + 1)..]
}

/// At most `length` bytes of the line from `at`.
pub(super) fn line_after(text: &str, at: usize, length: usize) -> &str {
    let near = &text[at..text.floor_char_boundary(at + length)];
    &near[..memchr::memchr(b'\n', near.as_bytes()).unwrap_or(near.len())]
}

/// Where the text of the line at `line` starts: after its number, or the sign that a diff gives it.
pub(super) fn after_margin(text: &str, line: usize) -> usize {
    const GAPS: [char; 3] = [' ', '\t', '→'];
    let start = skip_blanks(text, line);
    let first = line_after(text, start, LOOK_BACK).split(GAPS).next().unwrap_or_default();
    let rest = &text[start + first.len()..];
    let is_number = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    // As grep numbers them: `8:`, `app.yaml-8-`.
    let number = first.strip_suffix([':', '-']).and_then(|it| it.rsplit([':', '-']).next());
    let is_margin = start == line && matches!(first, "+" | "-")
        || is_number(first) && rest.starts_with(['\t', '→'])
        || number.is_some_and(is_number);
    if is_margin { text.len() - rest.trim_start_matches(GAPS).len() } else { start }
}

/// What is inside the quotes that open at `start`. They close as they opened: `"`, `\"` or `\\\"`.
pub(super) fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let escapes = text[start..].bytes().take(8).take_while(|&byte| byte == b'\\').count();
    let quote = text[start + escapes..].chars().next().filter(|c| QUOTES.contains(c))?;
    let first = start + escapes + 1;
    let inside = line_after(text, first, LONGEST_QUOTED);
    for (at, _) in inside.match_indices(quote) {
        let content = inside[..at].trim_end_matches('\\');
        if at - content.len() == escapes {
            // `"token=" + token + "&"`: this quote closes a string rather than opens one.
            let closes = content.starts_with([' ', ',', ')', ';', '+']) && content.contains(' ');
            let runs_on = inside[at + 1..].starts_with(|c: char| c.is_ascii_alphanumeric());
            return (!runs_on).then(|| first..first + if closes { 0 } else { content.len() });
        }
    }
    // The line was cut short or wrapped, unless this quote closes a string: `"token="+token`.
    let rest = word(text, first, "");
    Some(if inside.starts_with('+') && !looks_random(&text[rest.clone()]) {
        first..first
    } else {
        rest
    })
}

pub(super) fn argument(text: &str, start: usize) -> Range<usize> {
    quoted(text, start).unwrap_or_else(|| word(text, start, ""))
}

/// The word at `start`, less what belongs to the sentence, string, list or query around it.
/// Any of `stops` ends it.
pub(super) fn word(text: &str, start: usize, stops: &str) -> Range<usize> {
    let plain = run_end(text, start, in_token) - start;
    let rest = &text[start..text.floor_char_boundary(start + plain + LONGEST_WITH_SYMBOLS)];
    let before = || line_before(text, start);
    let end = rest.char_indices().skip(plain).find(|&(at, c)| {
        let after = &rest[at + c.len_utf8()..];
        match c {
            _ if stops.contains(c) => true,
            '&' | ';' | ',' => opens_pair(after),
            '"' | '\'' | '`' => before().contains(c),
            '\\' if after.starts_with(['n', 'r', 't', '"', '\\']) => {
                before().contains(['"', '\'', '\\'])
                    || opens_pair(&after[1..])
                    || is_readable(&rest[..at])
            }
            '<' => after.strip_prefix('/').is_some_and(|tag| is_name_before(tag, &['>'])),
            // Scripts that have no spaces between words come after these.
            _ => !(c.is_ascii_graphic() || c.is_alphabetic() && c < '\u{530}'),
        }
    });
    let word = &rest[..end.map_or(rest.len(), |(at, _)| at)];
    let core = trimmed(word);
    let has_symbols = !core.trim_end_matches('=').bytes().all(in_token);
    if has_symbols {
        let is_in_sentence = word.ends_with([',', '.']) && rest[word.len()..].starts_with(' ');
        return start..start + word.len() - usize::from(is_in_sentence);
    }
    let word = word.trim_end_matches('\\');
    let mut end = start + word.len();
    while let Some(next) = wrapped(text, end, in_token).filter(|next| continues(text, end, next)) {
        end = next.end;
    }
    start..if end > start + word.len() { end } else { start + core.len() }
}

/// Less what may close a sentence, a statement or bold text.
pub(super) fn trimmed(word: &str) -> &str {
    word.trim_end_matches(CLOSING).trim_end_matches("**")
}

pub(super) fn opens_pair(text: &str) -> bool {
    is_name_before(text, &['=', ':'])
}

fn is_name_before(text: &str, signs: &[char]) -> bool {
    let end = run_end(text, 0, |byte| byte.is_ascii_alphabetic() || byte == b'_');
    text[end..].starts_with(signs) && is_readable(&text[..end])
}

/// The word that opens the next line, if a line ends at `end`.
pub(super) fn wrapped(text: &str, end: usize, holds: impl Fn(u8) -> bool) -> Option<Range<usize>> {
    let rest = text[end..].strip_prefix('\\').unwrap_or(&text[end..]);
    let rest = rest.strip_prefix('\r').unwrap_or(rest).strip_prefix('\n')?;
    let start = skip_blanks(text, text.len() - rest.len());
    let end = run_end(text, run_end(text, start, holds), |byte| byte == b'=');
    let is_whole = text[end..].bytes().next().is_none_or(|byte| b" \r\n\"'`\\,;)".contains(&byte));
    (end > start && is_whole).then_some(start..end)
}

/// Whether `next` is more of the value that fills its line up to `end`.
pub(super) fn continues(text: &str, end: usize, next: &Range<usize>) -> bool {
    const NARROWEST_TERMINAL: usize = 60;
    let (width, more) = (line_before(text, end).len(), &text[next.clone()]);
    let so_far = &text[run_start(text, end, in_token)..end];
    let is_alone = !text[next.end..].starts_with(' ');
    let is_another = so_far.get(..3).is_some_and(|prefix| more.starts_with(prefix));
    let is_short_end = (4..8).contains(&more.len()) && width >= NARROWEST_TERMINAL;
    (is_alone || width >= NARROWEST_TERMINAL)
        && !so_far.is_empty()
        && !is_readable(so_far)
        && !is_another
        && (looks_random(more) || is_short_end && is_alone && surprise(more) >= 5.0)
}

/// `value` without the line breaks that [`word`] passes over.
pub(super) fn unwrapped(value: &str) -> String {
    if !value.contains('\n') {
        return value.to_owned();
    }
    value.lines().map(|line| line.trim().trim_end_matches('\\')).collect()
}
