use serde_json::json;

use super::*;
use crate::conversation::{Event, Part};
use crate::hosts::testing::{entries, events, events_as_it_grows, outline, write};

fn export(messages: &[Value]) -> Value {
    let info = json!({"id": "ses", "title": "Tidy", "directory": "/app", "time": {"created": 9}});
    json!({"info": info, "messages": messages})
}

fn read(messages: &[Value]) -> Vec<Event> {
    events_as_it_grows(&Opencode, &[export(messages)])
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn tool(id: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": "task", "callID": id, "state": state})
}

fn reply(parts: &[Value]) -> Value {
    json!({"info": {"role": "assistant", "finish": "tool-calls"}, "parts": parts})
}

fn conversation() -> Vec<Value> {
    let synthetic = json!({"type": "text", "text": "file body", "synthetic": true});
    let image = json!({"type": "file", "url": "data:image/png;base64,AQ=="});
    let failed = json!({"status": "error", "input": {"n": 1}, "error": "no", "metadata": {"sessionId": "kid"}});
    vec![
        json!({"info": {"role": "user", "summary": {}}, "parts": [text("Go"), synthetic, image]}),
        reply(&[
            json!({"type": "step-start"}),
            json!({"type": "reasoning", "text": "Hm"}),
            tool("c", failed),
        ]),
        json!({"info": {"role": "assistant", "summary": true, "finish": "stop"}, "parts": [text("So far")]}),
        json!({"info": {"role": "assistant", "finish": "stop"}, "parts": [text("Done"), {"type": "song"}]}),
        json!({"info": {"role": "assistant", "error": {"name": "MessageAbortedError"}}, "parts": []}),
    ]
}

#[test]
fn an_export_is_read() {
    assert_eq!(
        outline(&read(&conversation())),
        [
            r#"Human Go Media("image/png")"#,
            "Injected (synthetic) file body",
            "Reasoning Hm",
            r#"Call (task) #c {"n":1}"#,
            "Subagent (kid)",
            "Result #c error no",
            "Summary So far",
            r#"Unknown("song part")"#,
            "Raw (song part)",
            "Assistant Done",
            "TurnEnd(Completed)",
            "TurnEnd(Interrupted)",
        ]
    );
}

#[test]
fn a_message_read_while_its_tools_run_is_a_prefix() {
    let running = |start| json!({"status": "running", "time": {"start": start}});
    let done = |start, end| json!({"status": "completed", "time": {"start": start, "end": end}});
    let stages = [
        [running(1), json!({"status": "pending"})],
        [running(1), running(2)],
        [running(1), done(2, 3)],
        [done(1, 4), done(2, 3)],
    ];
    let stages = stages.map(|[a, b]| entries(&read(&[reply(&[tool("a", a), tool("b", b)])])));
    for (earlier, stage) in stages.iter().enumerate() {
        assert_eq!(stage[..], stages[3][..=earlier]);
    }
}

#[test]
fn only_the_hosts_own_spills_are_followed() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "tool-output/tool_1", "whole");
    let private = write(folder.path(), "private/tool-output/tool_2", "no");
    let cut =
        |path: &str| tool("c", json!({"status": "completed", "metadata": {"outputPath": path}}));
    let body = export(&[reply(&[cut("/moved/tool_1"), cut(private.to_str().unwrap())])]);
    let found = entries(&events(&Opencode, write(folder.path(), "ses.json", body.to_string())));
    assert_eq!(found[1].parts, [Part::original("whole".into())]);
    assert!(found[3].parts.is_empty() && found[3].cut_by_host);
}

#[test]
fn the_database_gives_what_its_export_does() {
    let home = tempfile::tempdir().unwrap();
    let path = write(home.path(), ".local/share/opencode/opencode.db", "");
    let database = rusqlite::Connection::open(&path).unwrap();
    let schema = "PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title, time_created);
        CREATE TABLE message (id TEXT, session_id, time_created, data);
        CREATE TABLE part (id, message_id TEXT, data);
        INSERT INTO session VALUES ('ses', NULL, '/app', 'Tidy', 9), ('kid', 'ses', '/other', '', 10);
        INSERT INTO message VALUES ('m', 'kid', 1, '{\"role\":\"user\"}');
        INSERT INTO part VALUES (1, 'm', '{\"cut'), (2, 'm', '{\"type\":\"text\",\"text\":\"\\ud83d\"}');";
    database.execute_batch(schema).unwrap();
    for (id, message) in (0..).zip(conversation()) {
        let row = (id, message["info"].to_string());
        database.execute("INSERT INTO message VALUES (?1, 'ses', ?1, ?2)", row).unwrap();
        for (index, part) in (0..).zip(message["parts"].as_array().unwrap()) {
            database
                .execute("INSERT INTO part VALUES (?, ?, ?)", (index, id, part.to_string()))
                .unwrap();
        }
    }

    let (host, sources) = crate::hosts::sessions(&path).unwrap();
    assert_eq!((host.name(), sources.len()), (NAME, 2));
    assert_eq!(events(host, sources[0].clone()), read(&conversation()));
    assert_eq!(
        outline(&events(host, sources[1].clone()))[1..],
        ["Raw (damaged part)", "Report (parent) \u{fffd}"]
    );
    assert_eq!(host.header(&sources[1]).unwrap().parent.unwrap().id, "ses");
    assert_eq!(host.find_subagent(&sources[0], "kid").as_ref(), Some(&sources[1]));
    let environment = Environment::new("/", [("HOME", home.path())]);
    assert_eq!(host.find_logs(&environment).logs, sources);

    database.execute_batch("DROP TABLE session").unwrap();
    let error = crate::hosts::sessions(&path).err().unwrap().to_string();
    assert!(error.ends_with("opencode database: no such table: session"), "{error}");
}
