//! The JavaScript through which some hosts let a model call all its other tools.

use std::str::Chars;

use crate::conversation::Entry;

pub fn of(call: &Entry) -> Option<&str> {
    let source = call.argument("").or_else(|| call.argument("code"))?;
    (source.contains("tools.") && !source.trim_start().starts_with("***")).then_some(source)
}

/// Each string's value, with the key or variable that it is given to, if any.
pub fn strings(script: &str) -> impl Iterator<Item = (&str, String)> {
    let mut rest = script.chars();
    std::iter::from_fn(move || {
        loop {
            let before = &script[..script.len() - rest.as_str().len()];
            match rest.next()? {
                '/' if rest.as_str().starts_with('/') => drop(rest.find(|&c| c == '\n')),
                quote @ ('"' | '\'' | '`') => {
                    let raw = before.ends_with("String.raw");
                    return Some((key_ending(before), literal(&mut rest, quote, raw)));
                }
                _ => {}
            }
        }
    })
}

fn key_ending(code: &str) -> &str {
    let key = code.trim_end().strip_suffix([':', '=']).unwrap_or_default();
    let key = key.trim_end().trim_end_matches(['"', '\'']);
    key.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default()
}

fn literal(rest: &mut Chars, quote: char, raw: bool) -> String {
    let mut text = String::new();
    // Ending at a line's end limits the harm of a quote inside a regular expression.
    while let Some(next) = rest.next().filter(|&c| c != quote && (c != '\n' || quote == '`')) {
        match next {
            '\\' if raw => text.extend(std::iter::once(next).chain(rest.next())),
            '\\' => text.extend(escaped(rest)),
            _ => text.push(next),
        }
    }
    text
}

fn escaped(rest: &mut Chars) -> Option<char> {
    match rest.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '\n' => None,
        'u' => {
            let (digits, after) = rest.as_str().split_at_checked(4)?;
            let code = u32::from_str_radix(digits, 16).ok()?;
            *rest = after.chars();
            Some(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
        }
        other => Some(other),
    }
}
