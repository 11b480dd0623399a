//! Calls by which an agent read the archive. They and their results only repeat what it holds, and
//! would outrank it.

use std::collections::HashSet;

use crate::chapter::names::FOLDER;
use crate::conversation::Entry;
use crate::hosts::tools;

const TOOLS: [&str; 5] =
    ["chapters_search", "chapters_artifact", "chapters_log", "chapters_state", "chapters_blame"];
const SUBCOMMANDS: [&str; 6] = ["search", "artifact", "show", "log", "blame", "export"];
const READERS: [&str; 7] = ["cat", "head", "tail", "sed", "nl", "grep", "rg"];

/// The indexes of those calls and results among `entries`. One that failed is news.
pub fn among(entries: &[Entry]) -> HashSet<usize> {
    let exchanges = tools::exchanges(entries).into_iter().filter(|(call, result)| {
        is_echo(&entries[*call]) && result.is_none_or(|at| !entries[at].error)
    });
    exchanges.flat_map(|(call, result)| [call].into_iter().chain(result)).collect()
}

/// False for a call that does anything else as well.
fn is_echo(call: &Entry) -> bool {
    let label = call.label.as_deref().unwrap_or_default();
    let mut texts = call.parts.iter().filter_map(|part| part.as_text());
    if TOOLS.iter().any(|tool| label.ends_with(tool)) {
        return true;
    } else if !texts.any(|text| text.contains("chapters")) || !tools::edits(call).is_empty() {
        return false;
    }
    let commands = tools::commands(call);
    if !commands.is_empty() {
        return commands.iter().all(|command| only_reads_archive(command));
    }
    let script = call.argument("").unwrap_or_default();
    tools::path(call).is_some_and(is_stored)
        || TOOLS.iter().any(|tool| script.contains(&format!("{tool}(")))
}

fn only_reads_archive(command: &str) -> bool {
    let lines = command.split(['\n', ';']);
    let steps = lines.flat_map(|line| line.split("&&")).flat_map(|step| step.split("||"));
    // What follows a pipe only narrows the output.
    let programs = steps.filter_map(|step| step.split('|').next());
    programs.map(|program| Vec::from_iter(program.split_whitespace())).all(
        |words| match words[..] {
            [] | ["cd", _] => true,
            ["git", "chapters", ref rest @ ..] | ["git-chapters", ref rest @ ..] => {
                let subcommand = rest.iter().find(|word| !word.starts_with('-'));
                subcommand.is_some_and(|word| SUBCOMMANDS.contains(word)) && !rest.contains(&"put")
            }
            [program, .., last] => READERS.contains(&program) && is_stored(last),
            [_] => false,
        },
    )
}

/// The settings are in the same folder, and are not archived.
fn is_stored(path: &str) -> bool {
    path.contains(FOLDER) && !path.contains(".toml")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_command_is_an_echo_only_if_it_does_nothing_else() {
        let runs = |command| is_echo(&Entry::tool_call(None, "Bash", json!({"command": command})));
        assert!(runs("cd /app && git chapters search 'retry loop' 2>&1 | head -20"));
        assert!(runs("sed -n 1,80p .dsh-chapters/2026-03-14-ac946d6a/chapters/001-a.md"));
        assert!(!runs("git chapters search retry; cargo test"));
        assert!(!runs("make | git chapters artifact put"));
        assert!(!runs("git chapters push"));
        assert!(!runs("cat .dsh-chapters/config.toml"));
    }
}
