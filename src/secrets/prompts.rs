//! Passwords that a script types at a prompt, with expect's `send` or pexpect's `sendline`.

use super::extent::{quoted, skip_blanks};
use super::names::{self, Promise};
use super::values::{Writing, is_secret};
use super::words::is_one_of;
use super::{Hit, run_end};

/// How far before a `send` its `expect` may stand.
const LOOK_BACK: usize = 400;

/// Scripts leave out the first letter, which may be a capital.
const PROMPTS: &[&str] = &["assword", "assphrase", "asscode"];

/// After the word for a password, these say that none is wanted any more.
#[rustfmt::skip]
const NEWS: &[&str] = &[
    "accepted", "changed", "expires", "saved", "stored", "success", "successful", "successfully",
    "unchanged", "updated", "verified",
];

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let mut answered = 0;
    for at in occurrences!(text, "send") {
        let Some((start, is_line)) = argument_of(text, at).filter(|_| at >= answered) else {
            continue;
        };
        let literal = quoted(text, start);
        let sent = literal.clone().unwrap_or_else(|| {
            start..run_end(text, start, |byte| byte > b' ' && !b";}\"'".contains(&byte))
        });
        let earlier = std::mem::replace(&mut answered, sent.end);
        let value = without_enter(&text[sent.clone()]);
        let is_entered = is_line || value.len() < sent.len() || sends_enter(text, sent.end);
        // In Tcl a bare word is text, and `$env(PW)` is a variable even in quotes.
        let is_variable = if is_line { literal.is_none() } else { value.starts_with('$') };
        if !is_entered || is_variable {
            continue;
        }
        let Some(writing) = writing_after(awaited(text, earlier, at)) else { continue };
        if is_secret(value, Promise::Password, writing) {
            hits.push(Hit { kind: "password", range: sent.start..sent.start + value.len() });
        }
    }
}

/// Where the text starts that the `send` at `at` types, and whether it presses Enter by itself.
fn argument_of(text: &str, at: usize) -> Option<(usize, bool)> {
    let rest = &text[at..];
    if let Some(call) = ["sendline(", "send("].iter().find(|call| rest.starts_with(**call)) {
        let start = at + call.len();
        let is_bytes = text[start..].starts_with("b'") || text[start..].starts_with("b\"");
        return Some((start + usize::from(is_bytes), *call == "sendline("));
    }
    let mut rest = rest.strip_prefix("send ")?;
    for flag in ["-s ", "-h ", "-- "] {
        rest = rest.strip_prefix(flag).unwrap_or(rest);
    }
    Some((skip_blanks(text, text.len() - rest.len()), false))
}

fn without_enter(mut sent: &str) -> &str {
    while let Some(before) = sent.strip_suffix("\\r").or(sent.strip_suffix("\\n")) {
        sent = before.trim_end_matches('\\');
    }
    sent
}

/// Whether the next command after `end` sends nothing but Enter.
fn sends_enter(text: &str, end: usize) -> bool {
    let next = run_end(text, end, |byte| b"\\\"'; \t\r\n".contains(&byte));
    let sent = argument_of(text, next).and_then(|(start, _)| quoted(text, start));
    sent.is_some_and(|sent| !sent.is_empty() && without_enter(&text[sent]).is_empty())
}

/// What is waited for before the `send` at `at`. All before `answered` has had its answer, as in an
/// `expect` with several patterns.
fn awaited(text: &str, answered: usize, at: usize) -> &str {
    let near = text.floor_char_boundary(at.saturating_sub(LOOK_BACK));
    text[near..at].rfind("expect").map_or("", |expect| &text[answered.max(near + expect)..at])
}

/// How surely what is sent is a password. `None` if `awaited` names none.
fn writing_after(awaited: &str) -> Option<Writing> {
    let lines = awaited.lines().filter(|line| !line.trim_start().starts_with('#'));
    let mut lines = lines.filter(|line| names_a_password(line)).peekable();
    lines.peek()?;
    // A line may hold several patterns.
    let asks = |line: &&str| {
        line.split(['"', '\'', '|', ';', '{', '}']).any(|it| names_a_password(it) && !is_news(it))
    };
    Some(match lines.find(asks) {
        Some(prompt) if prompt.contains(':') => Writing::Data,
        // It may be other news of a password, and what is sent a command.
        Some(_) => Writing::Quoted,
        None => Writing::Near,
    })
}

fn names_a_password(text: &str) -> bool {
    PROMPTS.iter().any(|word| text.contains(word)) || names::first(text).is_some()
}

/// `Password changed`, but neither `Updated password` nor `Password to be saved:`.
fn is_news(pattern: &str) -> bool {
    let ending = pattern.rsplit([':', '：']).next().unwrap_or_default();
    let words = ending.rsplit(|c: char| !c.is_alphabetic());
    words.take_while(|word| !names_a_password(word)).any(|word| is_one_of(word, NEWS))
}
