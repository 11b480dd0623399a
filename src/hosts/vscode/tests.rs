use std::path::Path;

use serde_json::{Value, json};

use super::VsCode;
use crate::Environment;
use crate::hosts::Host;
use crate::hosts::testing::{events_as_it_grows, outline, write};

fn asked(text: &str) -> Vec<Value> {
    vec![
        json!({"kind": 0, "v": {"sessionId": "s", "requests": []}}),
        json!({"kind": 2, "k": ["requests"], "v": [{"message": {"text": text}, "response": [{"value": "I w"}]}]}),
    ]
}

fn finished(metadata: Value) -> Value {
    json!({"kind": 1, "k": ["requests", 0, "result"], "v": {"metadata": metadata}})
}

#[test]
fn a_reply_is_read_once_it_is_finished_and_as_the_model_gave_it() {
    let mut records = asked("Read it");
    assert!(outline(&events_as_it_grows(&VsCode, &records))[1].starts_with("Warning"));
    let leaf = |text| json!({"text": text, "lineBreakBefore": true});
    records.push(finished(json!({
        "toolCallRounds": [
            {"response": "I will.", "toolCalls": [{"id": "c", "name": "read_file", "arguments": "{\"filePath\":\"a\"}"}]},
            {"response": "Read.", "toolCalls": []}
        ],
        "toolCallResults": {"c": {"content": [{"value": {"node": {"children": [leaf("one"), leaf("two")]}}}]}}
    })));
    assert_eq!(
        outline(&events_as_it_grows(&VsCode, &records)),
        [
            "Human Read it",
            "Assistant I will.",
            r#"Call (read_file) #c {"filePath":"a"}"#,
            "Result #c one\ntwo",
            "Assistant Read.",
            "TurnEnd(Completed)"
        ]
    );
}

#[test]
fn otherwise_it_is_read_as_it_was_shown() {
    let shown = json!([
        {"value": "See "},
        {"kind": "inlineReference", "inlineReference": {"path": "/a"}},
        {"kind": "toolInvocationSerialized", "toolId": "search", "invocationMessage": "Searching"},
    ]);
    let splice = json!({"kind": 2, "k": ["requests", 0, "response"], "i": 0, "v": shown});
    let records = [asked("Look"), vec![splice, finished(json!({}))]].concat();
    assert_eq!(
        outline(&events_as_it_grows(&VsCode, &records))[1..4],
        [
            "Assistant See `/a`",
            r#"Call (search) {"description":"Searching"}"#,
            "Remark (no-results) The agent's log lacks the results of calls in this turn."
        ]
    );
}

#[test]
fn a_hooks_transcript_is_not_taken_for_the_clis() {
    let start = json!({"type": "session.start", "data": {"sessionId": "s", "vscodeVersion": "1"}});
    let records = [start, json!({"type": "user.message", "data": {"content": "Hi"}})];
    assert_eq!(outline(&events_as_it_grows(&VsCode, &records)), ["Human Hi"]);
}

#[test]
fn a_chat_is_found_once_with_its_workspaces_folder() {
    let home = tempfile::tempdir().unwrap();
    let workspace = home.path().join(".config/Code/User/workspaceStorage/h");
    write(&workspace, "workspace.json", r#"{"folder": "file:///c%3A/my%20project"}"#);
    for name in ["chatSessions/s.json", "chatSessions/s.jsonl"] {
        write(&workspace, name, asked("")[0].to_string());
    }
    let found = VsCode.find_logs(&Environment::new("/", [("HOME", home.path())]));
    let [log] = &found.logs[..] else { panic!("{:?}", found.logs) };
    assert_eq!(VsCode.header(log).unwrap().directory.unwrap(), Path::new("c:/my project"));
}
