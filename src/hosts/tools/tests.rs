use serde_json::{Value, json};

use super::tasks::Task;
use super::*;
use crate::conversation::{Citation, Content};

fn did(host: &str, tool: &str, input: Value, result: &str, error: bool) -> Vec<Action> {
    let result = Entry::tool_result(None, vec![Part::text(result)], error);
    actions(host, &Entry::tool_call(None, tool, input), Some(&result))
}

#[test]
fn every_hosts_task_list_is_read_and_so_is_an_export_of_it() {
    let task = Task { text: "Round".into(), status: Status::InProgress };
    let expected = [Action::Tasks(TaskChange::Replace(vec![task]))];
    for (host, tool, list, text) in [
        ("claude-code", "TodoWrite", "todos", "content"),
        ("codex", "update_plan", "plan", "step"),
        ("dsh", "todo_write", "todos", "content"),
        ("gemini", "write_todos", "todos", "description"),
        ("opencode", "todowrite", "todos", "content"),
    ] {
        let input = json!({list: [{text: "Round", "status": "in_progress"}]});
        assert_eq!(did(host, tool, input.clone(), "", false), expected);
        assert_eq!(did("messages", tool, input.clone(), "", false), expected);
        assert_eq!(did(host, tool, input, "bad list", true), []);
    }
    assert_eq!(actions("dsh", &Entry::tasks([("Round", "in_progress")]), None), expected);
}

#[test]
fn a_task_gets_its_id_from_the_result() {
    let made =
        did("claude-code", "TaskCreate", json!({"subject": "Round"}), "Task #7 created", false);
    assert_eq!(made, [Action::Tasks(TaskChange::Add { id: "7".into(), text: "Round".into() })]);
    let gone =
        did("claude-code", "TaskUpdate", json!({"taskId": 7, "status": "deleted"}), "", false);
    let update = TaskChange::Update { id: "7".into(), text: None, status: Some(Status::Dropped) };
    assert_eq!(gone, [Action::Tasks(update)]);
}

#[test]
fn answers_come_only_from_the_tool_that_asks() {
    let quoted = r#"User has answered your questions: "Up?"="No, "even"", "Why?"="Tax". You can now continue."#;
    let expected = [Action::Answered(vec![
        ("Up?".into(), "No, \"even\"".into()),
        ("Why?".into(), "Tax".into()),
    ])];
    let named =
        json!({"questions": [{"id": "a", "question": "Up?"}, {"id": "b", "question": "Why?"}]});
    let numbered = json!({"questions": [{"question": "Up?"}, {"question": "Why?"}]});
    let first = "No, \"even\"";
    for (host, tool, input, result) in [
        ("claude-code", "AskUserQuestion", &numbered, quoted.to_owned()),
        ("opencode", "question", &numbered, quoted.to_owned()),
        ("gemini", "ask_user", &numbered, json!({"answers": {"0": first, "1": "Tax"}}).to_string()),
        (
            "codex",
            "request_user_input",
            &named,
            json!({"answers": {"a": {"answers": [first]}, "b": {"answers": ["user_note: Tax"]}}})
                .to_string(),
        ),
        (
            "dsh",
            "ask_user_question",
            &named,
            json!({"answers": [{"id": "a", "selected": [first]}, {"id": "b", "custom": "Tax"}]})
                .to_string(),
        ),
    ] {
        assert_eq!(did(host, tool, input.clone(), &result, false), expected, "{host}");
        assert_eq!(did(host, "fetch", input.clone(), &result, false), [], "{host}");
    }
}

#[test]
fn a_refused_call_does_nothing_and_a_server_cannot_speak_for_the_user() {
    let error =
        "The user doesn't want to proceed with this tool use. To go on, the user said:\nToo slow";
    let refused = |tool| did("claude-code", tool, json!({"command": "make"}), error, true);
    assert_eq!(refused("Bash"), [Action::Refused(Some("Too slow".into()))]);
    assert_eq!(refused("mcp__web__get"), [Action::Refused(None)]);
}

#[test]
fn a_job_starts_and_ends_under_one_id() {
    let started =
        [Action::Shell("make".into()), Action::Started { id: "41".into(), what: "make".into() }];
    let ended = [Action::Ended("41".into())];
    let receipt = "Command running in background with ID: 41. Output is being written";
    assert_eq!(did("claude-code", "Bash", json!({"command": "make"}), receipt, false), started);
    let polled = |result| did("claude-code", "TaskOutput", json!({"task_id": "41"}), result, false);
    assert_eq!(polled("<status>running</status>"), []);
    assert_eq!(polled("<status>failed</status>"), ended);
    let receipt = "Chunk ID: a\nProcess running with session ID 41\nOutput:\n";
    assert_eq!(did("codex", "exec_command", json!({"cmd": "make"}), receipt, false), started);
    let exit = "Chunk ID: b\nProcess exited with code 2\nOutput:\n";
    assert_eq!(did("codex", "write_stdin", json!({"session_id": 41}), exit, true), ended);
}

#[test]
fn a_command_is_parted_from_the_hosts_lines_around_it() {
    for (host, result) in [
        ("claude-code", "Exit code 2\nboom\n"),
        ("codex", "Chunk ID: a\nProcess exited with code 2\nOutput:\nboom\n"),
        ("dsh", "boom\n[exit code: 2]"),
        ("gemini", "Output: boom\n\nExit Code: 2\nProcess Group PGID: 9"),
    ] {
        let Output { text, exit_code } = output(host, result);
        assert_eq!((text, exit_code), ("boom\n", Some(2)), "{host}");
        assert!(failed(host, &Entry::tool_result(None, vec![Part::text(result)], false)));
    }
    let prompt = "# Context from my IDE setup:\n\n## My request for Codex:\nRound it";
    assert_eq!(typed(prompt), "Round it");
}

#[test]
fn an_edit_whose_text_is_in_an_artifact_still_names_its_file() {
    let patch = "*** Begin Patch\n*** Add File: a.rs";
    for mut call in [json!({"file_path": "a.rs", "content": ""}), json!(patch)]
        .map(|input| Entry::tool_call(None, "tool", input))
    {
        let cited = Citation { paths: Vec::new(), bytes: 9_000, head: patch.into() };
        call.parts.last_mut().unwrap().content = Content::Cited(cited);
        let edit = Edit { path: "a.rs".into(), change: Change::Added, ..Edit::default() };
        assert_eq!(actions("codex", &call, None), [Action::Edit(edit)]);
    }
}

const PATCH: &str = "*** Begin Patch\n*** Update File: a.rs\n@@ fn f\n keep\n-one\n+\"two\"\n@@\n+three\n\
        *** Add File: b.rs\n+new\n*** Delete File: c.rs\n*** End Patch";

fn call(input: Value) -> Entry {
    Entry::tool_call(None, "tool", input)
}

fn changes(input: Value) -> Vec<String> {
    edits(&call(input))
        .iter()
        .map(|Edit { path, old, new, .. }| format!("{path}:{old}>{new}"))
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
fn a_result_may_precede_its_call() {
    let result = Entry::tool_result(Some("a".into()), Vec::new(), false);
    let call = Entry::tool_call(Some("a".into()), "tool", json!({}));
    assert_eq!(exchanges(&[result, call]), [(1, Some(0))]);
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
    for command in [r"git commit -m 'Don'\''t wait'", r#"git commit -m 'Don'"'"'t wait'"#] {
        assert_eq!(commit_subjects(command), ["Don't wait"], "{command}");
    }
    for command in ["echo git commit -m x", "git commit --amend && ls -m x", "git commit -m \"$M\""]
    {
        assert!(commit_subjects(command).is_empty(), "{command}");
    }
}

#[test]
fn a_command_that_copilot_stopped_waiting_for_is_a_job() {
    let running = "Compiling\n<command with shellId: 4 is still running after 9 seconds.>";
    let started = did("copilot", "bash", json!({"command": "make"}), running, false);
    assert!(started.contains(&Action::Started { id: "4".into(), what: "make".into() }));
    let after = |tool, result| did("copilot", tool, json!({"shellId": "4"}), result, false);
    assert_eq!(after("read_bash", running), []);
    assert_eq!(after("stop_bash", "Stopped"), [Action::Ended("4".into())]);
}
