//! The shell commands that a call runs, and the commits that they make.

use super::{names, path, script};
use crate::conversation::{Entry, Part, Slot};

pub fn commands(call: &Entry) -> Vec<String> {
    let keys = || names(|names| names.commands);
    if let Some(script) = script::of(call) {
        let strings = script::strings(script).filter(|(key, _)| keys().any(|name| name == *key));
        return strings.map(|(_, command)| command).collect();
    }
    // An editor's `command` says what to do with its `path`.
    let line = keys().find_map(|name| call.argument(name)).filter(|_| path(call).is_none());
    let is_word =
        |part: &&Part| matches!(&part.slot, Slot::Argument(at) if at.starts_with("command["));
    let words: Vec<_> = call.parts.iter().filter(is_word).filter_map(Part::as_text).collect();
    match (line, &words[..]) {
        (Some(line), _) | (None, &[_, "-c" | "-lc" | "-Command", line]) => vec![line.to_owned()],
        (None, []) => Vec::new(),
        (None, words) => shlex::try_join(words.iter().copied()).into_iter().collect(),
    }
}

/// The subject of each commit that a shell command makes.
pub fn commit_subjects(command: &str) -> Vec<String> {
    // An apostrophe inside single quotes must not end them. No command holds a zero byte.
    let command = command.replace(r"'\''", "\0").replace(r#"'"'"'"#, "\0");
    let commits = command.match_indices(" commit ").filter(|(at, _)| runs_git(&command[..*at]));
    let subjects = commits.filter_map(|(at, word)| subject(&command[at + word.len() - 1..]));
    subjects.map(|subject| subject.replace('\0', "'")).collect()
}

/// Whether `before` ends in `git` and its own options, at the start of a command.
fn runs_git(before: &str) -> bool {
    let start = before.rsplit(['\n', ';', '&', '|', '(']).next().unwrap_or_default();
    let mut words = start.split_whitespace().skip_while(|word| word.contains('='));
    words.next() == Some("git") && words.next().is_none_or(|word| word.starts_with('-'))
}

fn subject(options: &str) -> Option<&str> {
    let (line, below) = options.split_once('\n').unwrap_or((options, ""));
    let own = line.split("&&").next().unwrap_or(line);
    let flags = [" -m", " -am", " -qm", " -sm", " -qam", " --message=", " --message "];
    let message = flags.iter().filter_map(|flag| Some(own.find(flag)? + flag.len())).min();
    let subject = match message.map(|start| line[start..].trim_start()) {
        Some(message) if !message.starts_with("\"$(") => quoted(message),
        _ if own.contains("<<") => below.lines().find(|line| !line.trim().is_empty())?,
        _ => return None,
    };
    Some(subject.trim()).filter(|subject| !subject.is_empty() && !subject.starts_with('$'))
}

/// The shell word that `text` starts with, up to the end of the line if its quote is still open.
fn quoted(text: &str) -> &str {
    let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) else {
        return text.split_whitespace().next().unwrap_or_default();
    };
    let inner = &text[1..];
    let end = inner.match_indices(quote).find(|(at, _)| !inner[..*at].ends_with('\\'));
    end.map_or(inner, |(at, _)| &inner[..at])
}
