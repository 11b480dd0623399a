use serde_json::{Value, json};

use super::Pi;
use crate::conversation::Event;
use crate::hosts::Host;
use crate::hosts::testing::{entries, events_as_it_grows, lines, outline, write};

fn header() -> Value {
    json!({"type": "session", "version": 3, "id": "s", "timestamp": "2026-03-14T09:00:00Z", "cwd": "/p"})
}

fn record(id: &str, parent: &str, message: Value) -> Value {
    let parent = Some(parent).filter(|parent| !parent.is_empty());
    json!({"type": "message", "id": id, "parentId": parent, "timestamp": "2026-03-14T09:30:00Z", "message": message})
}

/// A prompt `id`, and its answer `id.`.
fn turn(id: &str, parent: &str) -> [Value; 2] {
    let answer = json!({"role": "assistant", "content": [{"type": "text", "text": "ok"}], "stopReason": "stop"});
    [
        record(id, parent, json!({"role": "user", "content": id})),
        record(&format!("{id}."), id, answer),
    ]
}

fn read(records: impl IntoIterator<Item = Value>) -> Vec<Event> {
    events_as_it_grows(&Pi, &Vec::from_iter([header()].into_iter().chain(records)))
}

#[test]
fn a_jump_in_the_tree_rewinds_the_turns_that_it_leaves() {
    let turns = [("a", ""), ("b", "a."), ("c", "b."), ("d", "a."), ("e", "c."), ("f", "")];
    let mut told = outline(&read(turns.into_iter().flat_map(|(id, parent)| turn(id, parent))));
    told.retain(|line| !line.starts_with("TurnEnd") && line != "Assistant ok");
    assert_eq!(
        told[2..],
        [
            "Human c",
            "Rewind { turns: 2 }",
            "Human d",
            "Rewind { turns: 1 }",
            "Remark (branch) The user went back to turns that were rewound. What follows goes on from those.",
            "Human e",
            "Rewind { turns: 2 }",
            "Human f"
        ]
    );
}

#[test]
fn a_lost_record_is_no_rewind() {
    let events = read([turn("a", ""), turn("c", "lost")].concat());
    assert!(!events.iter().any(|event| matches!(event, Event::Rewind { .. })));
}

#[test]
fn a_fork_names_its_parent_and_its_copy_ends_at_the_first_new_record() {
    let mut records = [vec![header()], turn("a", "").into(), turn("b", "a.").into()].concat();
    records[0]["parentSession"] = r"C:\logs\2026-03-14T08-00-00-000Z_the_parent.jsonl".into();
    records[1..3].iter_mut().for_each(|copy| copy["timestamp"] = "2026-03-14T08:00:00Z".into());
    assert_eq!(outline(&events_as_it_grows(&Pi, &records))[3..5], ["CopyEnds", "Human b"]);
    let folder = tempfile::tempdir().unwrap();
    let log = write(folder.path(), "log.jsonl", lines(&records));
    assert_eq!(Pi.header(&log.into()).unwrap().parent.unwrap().id, "the_parent");
}

#[test]
fn a_command_that_the_user_kept_from_the_model_is_not_conversation() {
    let run = |id, parent, hidden| {
        let message = json!({"role": "bashExecution", "command": "ls", "output": "a", "exitCode": 0, "excludeFromContext": hidden});
        record(id, parent, message)
    };
    assert_eq!(
        outline(&read([run("a", "", false), run("b", "a", true)])),
        [
            "Human !ls",
            "Result a",
            "TurnEnd(Completed)",
            "Injected (command kept from the model) ls\na"
        ]
    );
}

#[test]
fn only_a_file_named_as_its_own_is_taken_for_a_whole_output() {
    let folder = tempfile::tempdir().unwrap();
    for (name, parts) in [("pi-bash-796e59ac63566dc6.log", 2), ("pi-notes.log", 1), ("id_rsa", 1)] {
        let details = json!({"fullOutputPath": write(folder.path(), name, "all")});
        let message = json!({"role": "toolResult", "content": "end", "details": details});
        let result = entries(&read([record("a", "", message)])).remove(0);
        assert_eq!((result.cut_by_host, result.parts.len()), (true, parts), "{name}");
    }
}

#[test]
fn what_our_extension_logged_as_typed_is_the_users() {
    let custom = |kind| json!({"type": "custom", "customType": kind, "data": "/compact Keep it"});
    assert_eq!(
        outline(&read([custom("another"), custom("chapters-typed")])),
        ["Human /compact Keep it", "TurnEnd(Completed)"]
    );
}
