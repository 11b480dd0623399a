use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use super::Cursor;
use crate::Environment;
use crate::conversation::Entry;
use crate::hosts::testing::{events, events_as_it_grows, lines, outline, write};
use crate::hosts::tools::{Action, Status, TaskChange, actions};
use crate::hosts::{Host, sessions};
use crate::text::hex;

fn transcript() -> Vec<Value> {
    let message = |role, block| json!({"role": role, "message": {"content": [block]}});
    let call = json!({"type": "tool_use", "name": "Shell", "input": {"command": "ls"}});
    vec![
        message(
            "user",
            json!({"type": "text", "text": "<timestamp>Monday</timestamp>\n<user_query>\nList\n</user_query>"}),
        ),
        message("assistant", call.clone()),
        message("assistant", call),
        json!({"type": "turn_ended", "status": "success"}),
    ]
}

fn database(home: &Path, name: &str, tables: &str) -> Connection {
    let database = Connection::open(write(home, name, "")).unwrap();
    database.execute_batch(tables).unwrap();
    database
}

#[test]
fn a_transcript_says_once_in_a_turn_that_it_lacks_results() {
    assert_eq!(
        outline(&events_as_it_grows(&Cursor, &transcript()))[1..],
        [
            "Human List",
            r#"Call (Shell) {"command":"ls"}"#,
            "Remark (no-results) The agent's log lacks the results of calls in this turn.",
            r#"Call (Shell) {"command":"ls"}"#,
            "TurnEnd(Completed)"
        ]
    );
}

#[test]
fn the_editors_database_is_preferred_and_gives_only_the_conversation() {
    let home = tempfile::tempdir().unwrap();
    let tables =
        "CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value); CREATE TABLE ItemTable (key, value);
        INSERT INTO ItemTable VALUES ('cursorAuth/accessToken', 'tangerine')";
    let editor = database(home.path(), ".config/Cursor/User/globalStorage/state.vscdb", tables);
    let order =
        json!([{"bubbleId": "z"}, {"bubbleId": "gone"}, {"bubbleId": "y"}, {"bubbleId": "x"}]);
    let tool = json!({"name": "run", "toolCallId": "c", "status": "completed", "rawArgs": "{\"command\":\"ls\"}", "result": "{\"output\":\"a\\nb\",\"exitCode\":0}"});
    for (key, value) in [
        (
            "composerData:s",
            json!({"fullConversationHeadersOnly": order, "blobEncryptionKey": "tangerine"}),
        ),
        ("bubbleId:s:z", json!({"type": 1, "text": "List"})),
        ("bubbleId:s:y", json!({"type": 2, "thinking": {"text": "Hm"}, "toolFormerData": tool})),
        ("bubbleId:s:x", json!({"type": 2, "text": "Two."})),
    ] {
        editor.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, value.to_string())).unwrap();
    }
    let workspace = home.path().join(".config/Cursor/User/workspaceStorage/h");
    write(&workspace, "workspace.json", r#"{"folder": "file:///my%20project"}"#);
    let list = r#"CREATE TABLE ItemTable (key, value);
        INSERT INTO ItemTable VALUES ('composer.composerData', '{"allComposers": [{"composerId": "s"}]}')"#;
    database(&workspace, "state.vscdb", list);
    for id in ["s", "t"] {
        let name = format!(".cursor/projects/my-project/agent-transcripts/{id}/{id}.jsonl");
        write(home.path(), &name, lines(&transcript()));
    }

    let found = Cursor.find_logs(&Environment::new("/", [("HOME", home.path())]));
    let [whole, other] = &found.logs[..] else { panic!("{:?}", found.logs) };
    assert!(Cursor.is_filed_under(other, Path::new("/my project")));
    assert!(!Cursor.is_filed_under(other, Path::new("/my")));
    assert_eq!(Cursor.header(whole).unwrap().directory.unwrap(), Path::new("/my project"));
    let events = events(&Cursor, whole.clone());
    assert!(!format!("{events:?}").contains("tangerine"));
    assert_eq!(
        outline(&events),
        [
            "Human List",
            "Remark (missing) Cursor lists a message here, but did not keep it.",
            "Reasoning Hm",
            r#"Call (run) #c {"command":"ls"}"#,
            "Result #c a\nb {\"exitCode\":0}",
            "Assistant Two.",
            "TurnEnd(Completed)"
        ]
    );
}

#[test]
fn the_clis_database_is_read_in_the_order_of_its_list() {
    let home = tempfile::tempdir().unwrap();
    let store = database(
        home.path(),
        "store.db",
        "CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)",
    );
    let insert = |id: &str, data: &[u8]| {
        store.execute("INSERT INTO blobs VALUES (?, ?)", (id, data)).unwrap()
    };
    let messages = [
        json!({"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c", "result": "a"}]}),
        json!({"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c", "toolName": "Ls", "args": {}}]}),
        json!({"role": "user", "content": "<user_query>List</user_query>"}),
    ];
    for (id, message) in (0..).zip(messages) {
        insert(&hex(&[id]), message.to_string().as_bytes());
    }
    insert("list", b"\x10\x85\x01\x0a\x01\x02\x0a\x01\x01\x0a\x01\x00\x4a\x09file:///p");
    let about = json!({"agentId": "s", "latestRootBlobId": "list"}).to_string();
    store.execute("INSERT INTO meta VALUES ('0', ?)", [hex(about.as_bytes())]).unwrap();

    let (host, mut sources) = sessions(&home.path().join("store.db")).unwrap();
    assert_eq!(host.header(&sources[0]).unwrap().directory.unwrap(), Path::new("/p"));
    assert_eq!(
        outline(&events(host, sources[0].clone())),
        ["Human List", "Call (Ls) #c {}", "Result #c a"]
    );
    store.execute("UPDATE blobs SET data = x'0a7f' WHERE id = 'list'", []).unwrap();
    assert!(host.header(&sources.remove(0)).is_err());
}

#[test]
fn a_merge_changes_only_the_tasks_that_it_names() {
    let input = json!({"merge": true, "todos": [{"id": "a", "status": "completed"}]});
    let done = TaskChange::Update { id: "a".into(), text: None, status: Some(Status::Done) };
    let call = Entry::tool_call(None, "TodoWrite", input);
    assert_eq!(actions("cursor", &call, None), [Action::Tasks(done)]);
}
