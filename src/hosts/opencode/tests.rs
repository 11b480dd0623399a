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
    assert!(error.ends_with("database: no such table: session"), "{error}");
}

fn version_2() -> Vec<Value> {
    let call =
        |name: &str, state: Value| json!({"type": "tool", "id": "c", "name": name, "state": state});
    let failed = json!({"status": "completed", "input": {"command": "make"},
        "content": [text("no rule")], "metadata": {"exit": 2}});
    let started = json!({"status": "running", "input": {}, "metadata": {"sessionID": "kid"}});
    let mut messages = vec![
        json!({"type": "user", "text": "Build", "files": [{"data": "AQ==", "mime": "image/png"}]}),
        json!({"type": "system", "text": "New tools"}),
        json!({"type": "assistant", "finish": "tool-calls",
            "content": [call("shell", failed), call("subagent", started)]}),
        json!({"type": "synthetic", "text": "Found", "metadata": {"source": "subagent", "childID": "kid"}}),
        json!({"type": "compaction", "status": "completed", "summary": "So far", "recent": "[User]: Build"}),
        json!({"type": "idle", "outcome": "failed", "error": {"type": "provider", "message": "quota"}}),
        json!({"type": "shell", "command": "ls", "status": "exited", "output": {"output": "a"}}),
        json!({"type": "dream"}),
    ];
    (100..).zip(&mut messages).for_each(|(at, message)| message["time"] = json!({"created": at}));
    messages
}

#[test]
fn an_export_of_version_2_is_read() {
    assert_eq!(
        outline(&read(&version_2())),
        [
            r#"Human Build Media("image/png")"#,
            "Injected (system) New tools",
            r#"Call (shell) #c {"command":"make"}"#,
            "Result #c error no rule",
            "Call (subagent) #c {}",
            "Subagent (kid)",
            "Report (kid) Found",
            "Summary So far",
            r#"TurnEnd(Failed("quota"))"#,
            "Human !ls",
            "Result a",
            "TurnEnd(Completed)",
            r#"Unknown("dream")"#,
            "Raw (dream)",
        ]
    );
}

#[test]
fn an_upgraded_session_is_its_old_rows_and_then_its_new_ones() {
    let home = tempfile::tempdir().unwrap();
    let path = write(home.path(), "elsewhere/work.sqlite", "");
    let database = rusqlite::Connection::open(&path).unwrap();
    let run = |statements: &str| database.execute_batch(statements).unwrap();
    run("CREATE TABLE session_v2 (id, parent_id, directory, title, time_created);
         CREATE TABLE session_message (id TEXT, session_id, type, seq, time_created, time_updated, data);
         INSERT INTO session_v2 VALUES ('ses', NULL, '/app', 'Tidy', 9);");
    for (seq, mut message) in (10..).zip(version_2()) {
        let kind = message.as_object_mut().unwrap().remove("type").unwrap();
        let insert = "INSERT INTO session_message VALUES (?1, 'ses', ?2, ?1, ?1, ?1, ?3)";
        database.execute(insert, (seq, kind.as_str(), message.to_string())).unwrap();
    }
    let environment = Environment::new("/", [("HOME", home.path()), ("OPENCODE_DB", &path)]);
    let source = Opencode.find_session(&environment, "ses").unwrap().unwrap();
    let story = || outline(&events(&Opencode, source.clone()));
    let fresh = story();
    assert_eq!(fresh, outline(&read(&version_2())));

    run(r#"CREATE TABLE session (id, parent_id, directory, title, time_created);
        CREATE TABLE message (id TEXT, session_id, time_created, data);
        CREATE TABLE part (id TEXT, message_id TEXT, data);
        CREATE TABLE todo (session_id, content, status, position);
        INSERT INTO session VALUES ('ses', NULL, '/app', 'Tidy', 9), ('unmigrated', NULL, '/app', '', 9);
        INSERT INTO message VALUES ('m', 'ses', 1, '{"role":"user"}');
        INSERT INTO part VALUES ('p', 'm', '{"type":"text","text":"Old"}');
        INSERT INTO session_message VALUES ('m', 'ses', 'user', 0, 1, 1, '{"text":"[Copied] Old"}');"#);
    assert_eq!(story(), [&["Human Old".to_owned()], &fresh[..]].concat());
    assert_eq!(Opencode.find_logs(&environment).logs.len(), 2);

    for (change, last) in [
        (
            "INSERT INTO session_message VALUES ('n', 'ses', 'user', 30, 30, 30, '{\"text\":\"More\"}')",
            "Human More",
        ),
        ("INSERT INTO todo VALUES ('ses', 'Sweep', 'pending', 0)", "Tasks [pending] Sweep"),
    ] {
        let before = Opencode.revision(&source).unwrap();
        run(change);
        assert_ne!(Opencode.revision(&source).unwrap(), before);
        assert_eq!(story().last().unwrap(), last);
    }
}

#[test]
fn a_commands_whole_output_comes_only_from_the_hosts_folder() {
    let folder = tempfile::tempdir().unwrap();
    for (name, originals) in [("opencode/shell/p/sh_1.out", 1), ("mine/shell/p/sh_1.out", 0)] {
        let spill = write(folder.path(), name, "whole");
        let shown =
            format!("end\n\n[showing lines 9-9 of 9; full output saved to {}]", spill.display());
        let state = json!({"status": "completed", "content": [text(&shown)], "metadata": {"truncated": true}});
        let reply = json!({"type": "assistant", "time": {"created": 1}, "content": [{"type": "tool", "state": state}]});
        let result = entries(&read(&[reply])).pop().unwrap();
        assert_eq!((result.cut_by_host, result.parts.len()), (true, 1 + originals));
    }
}

#[test]
fn an_export_may_follow_a_status_line_and_a_fork_opens_like_its_parent() {
    let folder = tempfile::tempdir().unwrap();
    let first = json!({"info": {"role": "user", "time": {"created": 5}}, "parts": [text("Go")]});
    for gap in ["", "\n"] {
        let saved =
            format!("Exporting session: ses{gap}{:#}", export(std::slice::from_ref(&first)));
        let log = Source::from(write(folder.path(), "ses.json", saved));
        let copied = Opencode.header(&log).unwrap().copied;
        assert_eq!(copied, Copied::Unmarked { opening: "opencode-5".into() });
        assert!(outline(&events(&Opencode, log)).contains(&"Human Go".to_owned()));
    }
}

#[test]
fn kilos_database_is_told_from_opencodes_by_its_name_or_its_tables() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("kilo.db", "other", "kilo"),
        ("copy.db", "kilo_board", "kilo"),
        ("x.db", "other", "opencode"),
    ];
    for (name, table, expected) in cases {
        let path = folder.path().join(name);
        let tables = format!(
            "CREATE TABLE session (id, parent_id, directory, title, time_created);
             CREATE TABLE message (id, session_id, time_created, data);
             CREATE TABLE part (id, message_id, data);
             CREATE TABLE {table} (id);
             INSERT INTO session VALUES ('child', 'parent', '/p', 'A title', 1)"
        );
        rusqlite::Connection::open(&path).unwrap().execute_batch(&tables).unwrap();
        let (host, sources) = crate::hosts::sessions(&path).unwrap();
        let header = host.header(&sources[0]).unwrap();
        assert_eq!([host.name(), &header.key.host, &header.parent.unwrap().host], [expected; 3]);
    }
}

#[test]
fn kilos_export_is_told_by_its_version() {
    let folder = tempfile::tempdir().unwrap();
    for (version, expected) in [("7.7.9", "kilo"), ("1.19.5", "opencode")] {
        let export = json!({"info": {"id": "s", "version": version}, "messages": []});
        assert_eq!(
            crate::hosts::detect(&write(folder.path(), "s.json", export.to_string()))
                .unwrap()
                .name(),
            expected
        );
    }
}

#[test]
fn a_spill_in_kilos_own_folder_is_followed_from_an_export() {
    let folder = tempfile::tempdir().unwrap();
    let spill = write(folder.path(), "kilo/tool-output/tool_1", "whole");
    let cut = tool("c", json!({"status": "completed", "metadata": {"outputPath": spill}}));
    let log = write(folder.path(), "ses.json", export(&[reply(&[cut])]).to_string());
    assert_eq!(entries(&events(&Kilo, log))[1].parts, [Part::original("whole".into())]);
}
