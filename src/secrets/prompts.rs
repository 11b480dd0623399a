//! Passwords that a script types at a prompt, with expect's `send` or pexpect's `sendline`.

use super::extent::{line_after, quoted, skip_blanks};
use super::names::{self, Promise};
use super::values::{Writing, is_secret};
use super::words::is_one_of;
use super::{Hit, run_end};

/// How far before a `send` its `expect` may stand.
const LOOK_BACK: usize = 400;

/// Scripts leave out the first letter, which may be a capital.
const PROMPTS: &[&str] = &["assword", "assphrase", "asscode"];

const FLAGS: &[&str] = &["-s ", "-h ", "-i ", "-- "];

const ENTER: &[&str] = &["\\r", "\\n", "\\015", "\\012", "\\x0d", "\\x0D", "\\x0a", "\\x0A"];

/// After the word for a password, these say that none is wanted any more.
#[rustfmt::skip]
const NEWS: &[&str] = &[
    "accepted", "changed", "expires", "saved", "stored", "success", "successful", "successfully",
    "unchanged", "updated", "verified",
];

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let (mut read, mut answered) = (0, 0);
    for at in occurrences!(text, "send") {
        let Some((start, is_line)) = argument_of(text, at).filter(|_| at >= read) else {
            continue;
        };
        let literal = quoted(text, start);
        let sent = literal.clone().unwrap_or_else(|| {
            start..run_end(text, start, |byte| byte > b' ' && !b";}\"'".contains(&byte))
        });
        read = sent.end;
        let value = without_enter(&text[sent.clone()]);
        let is_entered = is_line || value.len() < sent.len() || sends_enter(text, sent.end);
        let is_call = !text[at..].starts_with("send ");
        // The `send it` of a comment answers no prompt.
        if !is_entered && !is_call && literal.is_none() && !value.starts_with('$') {
            continue;
        }
        let earlier = std::mem::replace(&mut answered, sent.end);
        // In Tcl a bare word is text, and `$env(PW)` is a variable even in quotes.
        let is_variable = if is_call { literal.is_none() } else { value.starts_with('$') };
        if !is_entered || is_variable {
            continue;
        }
        let Some(writing) = writing_after(awaited(text, earlier, at)) else { continue };
        // An escaped `$` is text to Tcl, but a variable again once a shell has read the script.
        let (judged, writing) =
            value.strip_prefix("\\$").map_or((value, writing), |rest| (rest, Writing::Near));
        if is_secret(judged, Promise::Password, writing) {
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
    for _ in FLAGS {
        let Some(flag) = FLAGS.iter().find(|it| rest.starts_with(**it)) else { break };
        rest = &rest[flag.len()..];
        if *flag == "-i " {
            let in_process = |c: char| c.is_alphanumeric() || "$_:()".contains(c);
            rest = rest.trim_start_matches(in_process).trim_start_matches(' ');
        }
    }
    Some((skip_blanks(text, text.len() - rest.len()), false))
}

fn without_enter(mut sent: &str) -> &str {
    while let Some(before) = ENTER.iter().find_map(|enter| sent.strip_suffix(enter)) {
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
    let mut places = text[near..at].rmatch_indices("expect").map(|(expect, _)| near + expect);
    let Some(expect) = places.find(|expect| is_wait(text, *expect)) else { return "" };
    // A push scans whole chapters, and must not pair one message with the next.
    let parts =
        |line: &str| line.starts_with("```") || line.starts_with("##") && line.contains('·');
    if text[expect..at].lines().any(parts) { "" } else { &text[answered.max(expect)..at] }
}

/// Whether the `expect` at `at` waits for output. `pexpect.EOF`, `unexpected`, a test's
/// `expect(user)` and Rust's `var("TOKEN").expect("…")` do not.
fn is_wait(text: &str, at: usize) -> bool {
    let (before, end) = (&text[..at], at + "expect".len());
    if !text[end..].starts_with('(') {
        return text[end..].starts_with([' ', '\t', '_', '{', '"', '\\']);
    }
    // Whatever the call looks like, this is a prompt.
    let mut quotes = line_after(text, end, 80).split(['"', '\'', '/']).skip(1).step_by(2);
    if quotes.any(|it| it.trim_end().ends_with("assword:")) {
        return true;
    }
    let is_method = before.ends_with(['.', '>']);
    if is_method { !before.ends_with(").") } else { quoted(text, end + 1).is_some() }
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
