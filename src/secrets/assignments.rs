//! Values that their name gives away: in env files, JSON, YAML, XML, code, headers, query strings,
//! command lines and plain sentences, also when all that is quoted inside a JSON string.

use std::ops::Range;

use super::names::{Promise, promise};
use super::values::{
    is_expression, is_location, is_one_of, is_placeholder, is_technical, looks_random,
};
use super::{Hit, run_end};

/// Bounds the work for each name. Longer values are documents, not credentials.
const LONGEST_VALUE: usize = 8192;
const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ntlm"];

/// How a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writing {
    /// In quotes or tags, so certainly data.
    Quoted,
    /// As in an env file or a command line, where data needs no quotes.
    Shell,
    /// Data in YAML or a sentence, but in code the name of something else.
    Bare,
}

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let bytes = text.as_bytes();
    for at in memchr::memchr3_iter(b'=', b':', b'>', bytes) {
        assignment(text, at, hits);
    }
    for start in occurrences!(text, " -") {
        flag(text, start + 1, hits);
    }
    for at in occurrences!(text, " is ") {
        if let Some((promise, _)) = promise(&text[..at]) {
            value(text, at + " is ".len(), promise, Writing::Bare, hits);
        }
    }
    for at in occurrences!(text, "Bearer ") {
        let range = unquoted(text, at + "Bearer ".len());
        if is_secret(&text[range.clone()], Promise::Perhaps, Writing::Bare) {
            hits.push(Hit { kind: "authorization", range });
        }
    }
}

/// Takes the whole of `text` as the value of `name`.
pub(super) fn find_in_field(name: &str, text: &str, hits: &mut Vec<Hit>) {
    if let Some((promise, _)) = promise(name)
        && !text.trim_end().contains('\n')
    {
        judge(text, 0..text.trim_end().len(), promise, Writing::Quoted, hits);
    }
}

/// Looks at both sides of the `=`, `:` or `>` at `at`.
fn assignment(text: &str, at: usize, hits: &mut Vec<Hit>) {
    let is_padding = |byte: &u8| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\' | b']' | b'*');
    let padding = text[..at].bytes().rev().take(40).take_while(is_padding).count();
    let left = &text[..at - padding];
    let left = paired_name(left).unwrap_or(left);
    let Some((promise, name)) = promise(left) else { return };
    let before_name = &left[..left.len() - name.len()];
    let rest = &text[at..];
    if rest.starts_with('>') {
        let content = window(text, at + 1).split_once("</").filter(|_| before_name.ends_with('<'));
        if let Some((content, _)) = content.filter(|(content, _)| !content.contains(['<', '\n'])) {
            judge(text, at + 1..at + 1 + content.len(), promise, Writing::Quoted, hits);
        }
        return;
    }
    if ["==", "::", ":-", ":?", ":+"].iter().any(|operator| rest.starts_with(operator)) {
        return;
    }
    let operator = [":=", "=>", ":** "].iter().find(|operator| rest.starts_with(**operator));
    let after = at + operator.map_or(1, |operator| operator.len());
    let mut start = run_end(text, after, |byte| matches!(byte, b' ' | b'\t'));
    let is_tight = rest.starts_with('=') && padding == 0;
    if is_tight && start > after {
        return;
    }
    if rest.starts_with(':') {
        // A type may come first: `API_KEY: &str = "…"`.
        let end = unquoted(text, start).end;
        if end > start && text[end..].starts_with(" = ") {
            start = end + " = ".len();
        }
    }
    let is_capitals = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_setting = name.starts_with('-') || before_name.ends_with(['?', '&', ';']);
    let is_shell = is_tight && (is_capitals || is_setting);
    let word = &text[unquoted(text, start)];
    // In YAML a word ends its line, where in code a comma would follow.
    let is_yaml_word = rest.starts_with(": ")
        && (is_capitals || word.len() >= 14)
        && word.bytes().all(|byte| byte.is_ascii_lowercase())
        && matches!(text.as_bytes().get(start + word.len()), None | Some(b'\r' | b'\n'));
    let is_data =
        is_shell || is_yaml_word || rest.starts_with('=') && quoted(text, start).is_some();
    value(text, start, promise, if is_data { Writing::Shell } else { Writing::Bare }, hits);
}

/// In a list of `name: API_KEY, value: …` pairs, the text up to the end of the name.
fn paired_name(left: &str) -> Option<&str> {
    let before = left.strip_suffix("value")?;
    let is_between = |byte: &u8| b" \t\r\n,\"'\\".contains(byte);
    let gap = before.bytes().rev().take(80).take_while(is_between).count();
    let name = &before[..before.len() - gap];
    (gap > 0 && name.ends_with(|c: char| c.is_ascii_uppercase())).then_some(name)
}

/// `--password VALUE`, and the short flags of the two programs most often given a password.
fn flag(text: &str, start: usize, hits: &mut Vec<Hit>) {
    let end = run_end(text, start, |byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let name = &text[start..end];
    let follows = |program: &str| {
        let near = &text[text.floor_char_boundary(start.saturating_sub(200))..start];
        near.rsplit(['\n', '|', ';']).next().is_some_and(|command| command.contains(program))
    };
    let has_argument = text[end..].starts_with(' ');
    if has_argument && matches!(name, "-u" | "--user") && follows("curl ") {
        let both = quoted(text, end + 1).unwrap_or_else(|| unquoted(text, end + 1));
        if let Some(colon) = text[both.clone()].find(':') {
            judge(text, both.start + colon + 1..both.end, Promise::Password, Writing::Shell, hits);
        }
    } else if name.starts_with("-p") && (follows("mysql ") || follows("mysqldump ")) {
        value(text, start + "-p".len(), Promise::Password, Writing::Shell, hits);
    } else if has_argument
        && name.starts_with("--")
        && !text[end + 1..].starts_with('-')
        && let Some((promise, _)) = promise(name)
    {
        value(text, end + 1, promise, Writing::Bare, hits);
    }
}

fn value(text: &str, start: usize, promise: Promise, writing: Writing, hits: &mut Vec<Hit>) {
    if let Some(range) = quoted(text, start) {
        let writing = if writing == Writing::Shell { writing } else { Writing::Quoted };
        judge(text, range, promise, writing, hits);
    } else if matches!(promise, Promise::Authorization | Promise::Cookies) {
        let line = window(text, start).split(['\n', '"', '\'', '`', '\\']).next().unwrap_or("");
        judge(text, start..start + line.len(), promise, writing, hits);
    } else {
        let range = unquoted(text, start);
        let is_call = text[range.end..].starts_with(['(', '[']);
        if !is_call && !is_expression(&text[range.clone()]) {
            judge(text, range, promise, writing, hits);
        }
    }
}

fn judge(text: &str, range: Range<usize>, promise: Promise, writing: Writing, hits: &mut Vec<Hit>) {
    let value = &text[range.clone()];
    match promise {
        Promise::Authorization => {
            let scheme = value.split_once(' ').map(|(scheme, _)| scheme);
            let scheme = scheme.filter(|scheme| is_one_of(scheme, SCHEMES));
            let start = range.start + scheme.map_or(0, |scheme| scheme.len() + 1);
            let range = unquoted(&text[..range.end], start);
            let promise = if scheme.is_some() { Promise::Token } else { Promise::Perhaps };
            let credentials = &text[range.clone()];
            if !is_expression(credentials) && is_secret(credentials, promise, Writing::Quoted) {
                hits.push(Hit { kind: "authorization", range });
            }
        }
        Promise::Cookies => {
            for (equals, _) in value.match_indices('=') {
                let range = unquoted(&text[..range.end], range.start + equals + 1);
                if is_secret(&text[range.clone()], Promise::Perhaps, Writing::Quoted) {
                    hits.push(Hit { kind: "cookie", range });
                }
            }
        }
        _ if !is_secret(value, promise, writing) => {}
        Promise::Password => hits.push(Hit { kind: "password", range }),
        Promise::Token | Promise::Perhaps => hits.push(Hit { kind: "credential", range }),
    }
}

fn is_secret(value: &str, promise: Promise, writing: Writing) -> bool {
    if value.len() < 6 || is_placeholder(value) || is_location(value) || is_technical(value) {
        return false;
    }
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let is_one_word = !has(u8::is_ascii_whitespace);
    let is_random = is_one_word && value.is_ascii() && looks_random(value);
    match (promise, writing) {
        (Promise::Password, Writing::Shell) => true,
        (Promise::Password, Writing::Quoted) => is_one_word && (is_mixed || value.is_ascii()),
        (Promise::Password, Writing::Bare) => is_random || is_mixed && !value.contains('_'),
        (Promise::Token, Writing::Bare) => is_random && value.len() >= 12,
        (Promise::Token, _) => {
            let digits = value.bytes().filter(u8::is_ascii_digit).count();
            let is_name = value.contains(['_', '.', '-']) && digits < 3;
            let is_typed = is_mixed && is_one_word && value.is_ascii() && !is_name
                || value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
            value.len() >= 10 && (is_random || is_typed)
        }
        _ => is_random && value.len() >= 20 && !is_expression(value),
    }
}

fn window(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + LONGEST_VALUE)]
}

/// What is inside the quotes that open at `start`. They close as they opened: `"`, `\"` or `\\\"`.
fn quoted(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = window(text, start);
    let escapes = rest.len() - rest.trim_start_matches('\\').len();
    let quote = rest[escapes..].chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let inside = &rest[escapes + 1..];
    for (at, found) in inside.match_indices([quote, '\n']) {
        let content = inside[..at].trim_end_matches('\\');
        if found == "\n" {
            break;
        } else if at - content.len() == escapes {
            let first = start + escapes + 1;
            // `"token=" + token + "&"`: this quote closes a string rather than opens one.
            let closes = content.starts_with([' ', ',', ')', ';', '+']) && content.contains(' ');
            return Some(first..first + if closes { 0 } else { content.len() });
        }
    }
    // The line was cut short.
    Some(unquoted(text, start + escapes + 1))
}

/// The word at `start`, less what belongs to the sentence, list or query around it.
fn unquoted(text: &str, start: usize) -> Range<usize> {
    let rest = window(text, start);
    let opens_pair = |rest: &str| {
        let name = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        name.len() < rest.len() && name.starts_with(['=', ':'])
    };
    let end = rest.char_indices().find(|&(at, c)| match c {
        '&' | ';' | ',' => opens_pair(&rest[at + 1..]),
        '<' => rest[at..].starts_with("</"),
        _ => !c.is_ascii_graphic() && !c.is_alphabetic() || "\"'`\\".contains(c),
    });
    let word = &rest[..end.map_or(rest.len(), |(at, _)| at)];
    if is_placeholder(word) {
        return start..start;
    }
    start..start + word.trim_end_matches([',', ';', '.', ':', ')', ']', '}']).len()
}
