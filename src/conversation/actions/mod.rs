//! What a tool call does, judged by the names of its arguments, so that it holds for any host.

mod patch;
mod script;

use similar::{Algorithm, ChangeTag};

use super::{Entry, Kind, Part, Slot};

const PATHS: [&str; 5] = ["file_path", "filePath", "notebook_path", "target_file", "path"];
const REPLACEMENTS: [(&str, &str); 4] = [
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
];
const WHOLE_TEXTS: [&str; 4] = ["content", "file_text", "new_source", "insert_text"];
const COMMANDS: [&str; 2] = ["command", "cmd"];

/// One change to one file. Both texts may hold lines that stay as they are. `old` is empty where
/// the whole file is written, or text is added with nothing around it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edit {
    /// As the call gives it: absolute, or relative to where the agent ran.
    pub path: String,
    pub old: String,
    pub new: String,
}

impl Edit {
    /// Each line of the old and the new text, without its ending, as a diff shows them.
    pub fn changes(&self) -> Vec<(ChangeTag, &str)> {
        let [old, new] = [&self.old, &self.new].map(|text| text.lines().collect::<Vec<_>>());
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
        changes.map(|change| (change.tag(), change.value())).collect()
    }
}

/// The index of each call among `entries`, with that of its result. Calls that share an id, or have
/// none, are answered in order.
pub fn exchanges(entries: &[Entry]) -> Vec<(usize, Option<usize>)> {
    let (mut exchanges, mut open, mut last_words) = (Vec::new(), Vec::<usize>::new(), 0);
    for (at, entry) in entries.iter().enumerate() {
        match entry.kind {
            Kind::Call => {
                // A call of an earlier message whose id is used again will never be answered.
                open.retain(|&call| call >= last_words || entries[call].call != entry.call);
                open.push(at);
                exchanges.push((at, None));
            }
            Kind::Result => {
                if let Some(oldest) = open.iter().position(|&call| entries[call].call == entry.call)
                {
                    let call = open.remove(oldest);
                    let exchange = exchanges.partition_point(|(earlier, _)| *earlier < call);
                    exchanges[exchange].1 = Some(at);
                }
            }
            Kind::Human | Kind::Assistant | Kind::Reasoning => last_words = at + 1,
            _ => {}
        }
    }
    exchanges
}

/// The calls among `entries` that were not answered with an error.
pub fn successful_calls(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    let succeeded = |(_, result): &(_, Option<usize>)| result.is_none_or(|at| !entries[at].error);
    exchanges(entries).into_iter().filter(succeeded).map(|(call, _)| &entries[call])
}

/// The file that a call reads or writes, if it names just one.
pub fn path(call: &Entry) -> Option<&str> {
    PATHS.iter().find_map(|name| call.argument(name))
}

/// The changes that a call asks for. Arguments that were moved to artifacts are not seen.
pub fn edits(call: &Entry) -> Vec<Edit> {
    let Some(path) = path(call) else { return patches(call) };
    let edit = |old: &str, new: &str| Edit { path: path.into(), old: old.into(), new: new.into() };
    let replacement = |prefix: &str| {
        REPLACEMENTS.iter().find_map(|(old, new)| {
            let new = call.argument(&format!("{prefix}{new}"))?;
            Some(edit(call.argument(&format!("{prefix}{old}")).unwrap_or_default(), new))
        })
    };
    let whole = || WHOLE_TEXTS.iter().find_map(|name| Some(edit("", call.argument(name)?)));
    match replacement("").or_else(whole) {
        Some(edit) => vec![edit],
        None => (0..).map_while(|index| replacement(&format!("edits[{index}]."))).collect(),
    }
}

/// A patch may be a tool's input, part of a shell command, or a string in a script.
fn patches(call: &Entry) -> Vec<Edit> {
    let texts = call.parts.iter().filter_map(Part::as_text).filter(|text| patch::is_in(text));
    match script_of(call) {
        _ if texts.clone().next().is_none() => Vec::new(),
        Some(script) => script::strings(script).flat_map(|(_, text)| patch::edits(&text)).collect(),
        None => texts.flat_map(patch::edits).collect(),
    }
}

/// The JavaScript through which some hosts let a model call all its other tools.
fn script_of(call: &Entry) -> Option<&str> {
    let source = call.argument("").or_else(|| call.argument("code"))?;
    (source.contains("tools.") && !source.trim_start().starts_with("***")).then_some(source)
}

/// The shell commands that a call runs.
pub fn commands(call: &Entry) -> Vec<String> {
    if let Some(script) = script_of(call) {
        let strings = script::strings(script).filter(|(key, _)| COMMANDS.contains(key));
        return strings.map(|(_, command)| command).collect();
    }
    // An editor's `command` says what to do with its `path`.
    let line =
        COMMANDS.iter().find_map(|name| call.argument(name)).filter(|_| path(call).is_none());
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
pub fn commit_subjects(command: &str) -> Vec<&str> {
    let commits = command.match_indices(" commit ").filter(|(at, _)| runs_git(&command[..*at]));
    commits.filter_map(|(at, word)| subject(&command[at + word.len() - 1..])).collect()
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Update File: a.rs\n@@ fn f\n keep\n-one\n+\"two\"\n@@\n+three\n\
        *** Add File: b.rs\n+new\n*** Delete File: c.rs\n*** End Patch";

    fn call(input: Value) -> Entry {
        Entry::tool_call(None, "tool", input)
    }

    fn changes(input: Value) -> Vec<String> {
        edits(&call(input))
            .iter()
            .map(|Edit { path, old, new }| format!("{path}:{old}>{new}"))
            .collect()
    }

    #[test]
    fn calls_without_ids_are_answered_in_order() {
        let (call, words) = (call(json!({})), Entry::of_text(Kind::Human, "stop"));
        let result = Entry::tool_result(None, Vec::new(), false);
        let entries = [&call, &words, &call, &call, &result, &result].map(Entry::clone);
        assert_eq!(exchanges(&entries), [(0, None), (2, Some(4)), (3, Some(5))]);
    }

    #[test]
    fn edits_are_known_by_their_arguments() {
        assert_eq!(changes(json!({"filePath": "a", "oldString": "x", "newString": ""})), ["a:x>"]);
        assert_eq!(changes(json!({"file_path": "a", "content": PATCH})), [format!("a:>{PATCH}")]);
        assert_eq!(changes(json!({"notebook_path": "n", "new_source": "y"})), ["n:>y"]);
        let two =
            json!([{"old_string": "1", "new_string": "2"}, {"old_string": "3", "new_string": "4"}]);
        assert_eq!(changes(json!({"file_path": "a", "edits": two})), ["a:1>2", "a:3>4"]);
        assert!(changes(json!({"file_path": "a", "limit": 5})).is_empty());
    }

    #[test]
    fn a_patch_is_read_wherever_it_stands() {
        for input in [
            json!(PATCH),
            json!({"command": ["apply_patch", PATCH]}),
            json!({"cmd": format!("apply_patch <<'EOF'\n{PATCH}\nEOF\n+not a line of it")}),
            json!(format!("// it's a patch\nawait tools.apply_patch({})", json!(PATCH))),
            json!({"code": format!("await tools.apply_patch(`{PATCH}`)")}),
        ] {
            let expected =
                ["a.rs:keep\none\n>keep\n\"two\"\n", "a.rs:>three\n", "b.rs:>new\n", "c.rs:>"];
            assert_eq!(changes(input.clone()), expected, "{input}");
        }
    }

    #[test]
    fn commands_are_found_in_lines_lists_and_scripts() {
        for input in [
            json!({"cmd": "ls 'a b'"}),
            json!({"command": ["bash", "-lc", "ls 'a b'"]}),
            json!({"command": ["ls", "a b"]}),
            json!(r#"await tools.exec_command({"cmd": 'ls \'a\u0020b\'', workdir: "/"})"#),
        ] {
            assert_eq!(commands(&call(input.clone())), ["ls 'a b'"], "{input}");
        }
        assert!(commands(&call(json!({"command": "view", "path": "a"}))).is_empty());
    }

    #[test]
    fn a_commits_subject_is_found_however_it_is_quoted() {
        for command in [
            "git add . && git commit -q -m 'Fix a && b' -m body",
            "A=1 git -C x commit -am \"Fix a && b\n\nBody\"",
            "git commit -m \"$(cat <<'EOF'\nFix a && b\n\nBody\nEOF\n)\"",
            "git commit -F - <<EOF\nFix a && b\nEOF",
        ] {
            assert_eq!(commit_subjects(command), ["Fix a && b"], "{command}");
        }
        for command in
            ["echo git commit -m x", "git commit --amend && ls -m x", "git commit -m \"$M\""]
        {
            assert!(commit_subjects(command).is_empty(), "{command}");
        }
    }
}
