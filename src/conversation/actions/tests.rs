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
    for command in ["echo git commit -m x", "git commit --amend && ls -m x", "git commit -m \"$M\""]
    {
        assert!(commit_subjects(command).is_empty(), "{command}");
    }
}
