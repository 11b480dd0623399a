//! Passwords that a script types at a prompt, with expect's `send` or pexpect's `sendline`.

use super::extent::{quoted, skip_blanks};
use super::names::{self, Promise};
use super::values::{Writing, is_secret};
use super::{Hit, run_end};

/// How far before a `send` its `expect` may stand.
const LOOK_BACK: usize = 400;

/// Scripts leave out the first letter, which may be a capital.
const PROMPTS: &[&str] = &["assword", "assphrase", "asscode"];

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
        let Some(prompt) = prompt(text, earlier, at) else { continue };
        // Without a colon it may be news of a password, and what is sent a command.
        let writing = if prompt.contains(':') { Writing::Data } else { Writing::Quoted };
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

/// The line that waits for a password before the `send` at `at`. All before `answered` has had its
/// answer, as in an `expect` with several patterns.
fn prompt(text: &str, answered: usize, at: usize) -> Option<&str> {
    let near = text.floor_char_boundary(at.saturating_sub(LOOK_BACK));
    let expect = near + text[near..at].rfind("expect")?;
    let lines = text[expect.max(answered)..at].lines();
    lines
        .filter(|line| !line.trim_start().starts_with('#'))
        .find(|line| PROMPTS.iter().any(|word| line.contains(word)) || names::first(line).is_some())
}
