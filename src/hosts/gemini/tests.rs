use serde_json::json;

use super::*;
use crate::conversation::{Event, Part};
use crate::hosts::testing::{entries, events, events_as_it_grows, lines, outline, write};

const END: &str = "TurnEnd(Completed)";

fn header(id: &str, kind: &str) -> Value {
    json!({"sessionId": id, "projectHash": "0", "startTime": "2026-01-02T03:04:05Z", "kind": kind})
}

fn read(body: &[Value]) -> Vec<Event> {
    events_as_it_grows(&Gemini, &[&[header("s", "main")], body].concat())
}

fn says(id: &str, kind: &str, content: impl Into<Value>) -> Value {
    json!({"id": id, "type": kind, "content": content.into()})
}

fn answer(output: &str) -> Value {
    json!([{"functionResponse": {"id": "c", "response": {"output": output}}}])
}

fn calls(result: Value) -> Value {
    json!({"id": "2", "type": "gemini", "content": "Looking", "thoughts": [{"subject": "Plan", "description": "look"}],
        "toolCalls": [{"id": "c", "name": "ls", "args": {"dir": "."}, "result": result}]})
}

#[test]
fn a_message_that_is_appended_again_gives_only_what_is_new() {
    let mut words_only = calls(Value::Null);
    words_only["toolCalls"].take();
    let body = [
        says("1", "user", "Go"),
        words_only,
        json!({"$set": {"lastUpdated": "now"}}),
        calls(Value::Null),
        calls(answer("a.txt")),
        says("3", "user", answer("a.txt")),
        json!({"$patch": {"updates": [says("3", "user", answer("masked"))]}}),
        json!({"$set": {"messages": [says("1", "user", "shortened"), says("4", "gemini", "Done")]}}),
    ];
    let expected = [
        "Human Go",
        "Reasoning Plan look",
        "Assistant Looking",
        r#"Call (ls) #c {"dir":"."}"#,
        "Result #c a.txt",
        "Assistant Done",
        END,
    ];
    assert_eq!(outline(&read(&body)), expected);

    let mut document = header("s", "main");
    document["messages"] = json!([body[0], body[4], says("4", "gemini", "Done")]);
    assert_eq!(outline(&events_as_it_grows(&Gemini, &[document])), expected);
}

#[test]
fn the_hosts_context_is_told_from_what_was_typed() {
    let files = json!([{"text": "see @a"}, {"text": "\n--- Content from referenced files ---"}]);
    let events = read(&[
        says("1", "user", "<session_context>os</session_context>"),
        says("2", "user", "<hook_context>notice</hook_context>\n\nGo"),
        says("3", "user", "<hook_context> is what?"),
        says("4", "user", "<state_snapshot>so far</state_snapshot>"),
        says("5", "user", files),
    ]);
    assert_eq!(
        outline(&events),
        [
            "Injected (session_context) os",
            "Injected (hook_context) notice",
            "Human Go",
            END,
            "Human <hook_context> is what?",
            "Summary <state_snapshot>so far</state_snapshot>",
            "Injected (referenced files) \n--- Content from referenced files ---",
            END,
            "Human see @a",
        ]
    );
}

#[test]
fn rewinds_count_live_turns_and_errors_fail_one() {
    let events = read(&[
        says("1", "user", "a"),
        says("2", "user", "b"),
        json!({"$rewindTo": "2"}),
        says("3", "user", "c"),
        says("4", "error", "quota"),
        json!({"$rewindTo": "4"}),
        json!({"$rewindTo": "1"}),
    ]);
    let outline = outline(&events);
    assert_eq!(outline[4], "Rewind { turns: 1 }");
    assert_eq!(
        outline[outline.len() - 2..],
        [r#"TurnEnd(Failed("quota"))"#, "Rewind { turns: 2 }"]
    );
}

#[test]
fn a_spill_is_read_only_from_the_projects_own_folder() {
    let project = tempfile::tempdir().unwrap();
    write(project.path(), "tool-outputs/session-s/c.txt", "whole");
    let private = write(project.path(), "private.txt", "no");
    for (logged, originals) in [
        ("/moved/tool-outputs/session-s/c.txt", vec![Part::original("whole".into())]),
        ("/moved/tool-outputs/../private.txt", vec![]),
        (private.to_str().unwrap(), vec![]),
    ] {
        let cut = answer(&format!("Output too large. For full output see: {logged}\nhead"));
        let log = write(project.path(), "chats/s.jsonl", lines(&[header("s", "main"), calls(cut)]));
        let result = entries(&events(&Gemini, log)).pop().unwrap();
        assert!(result.cut_by_host);
        assert_eq!(result.parts[1..], originals);
    }
}

#[test]
fn a_projects_logs_and_subagents_are_found() {
    let home = tempfile::tempdir().unwrap();
    let save = |name: &str, text: String| write(home.path(), &format!(".gemini/tmp/{name}"), text);
    let marker = save("app/.project_root", "/my app".into());
    let old = save("app/chats/session-1-s.json", lines(&[header("s", "main")]));
    let parent = Source::from(save("app/chats/session-1-s.jsonl", lines(&[header("s", "main")])));
    let child = Source::from(save("app/chats/s/kid.jsonl", lines(&[header("kid", "subagent")])));
    save("app/logs.json", lines(&[header("t", "main")]));
    let environment = Environment::new("/", [("HOME", home.path())]);
    assert_eq!(Gemini.find_logs(&environment).logs, [child.clone(), parent.clone()]);
    assert_eq!(Gemini.find_session(&environment, "s").unwrap().as_ref(), Some(&parent));
    assert_eq!(Gemini.find_subagent(&parent, "kid").as_ref(), Some(&child));
    let header = Gemini.header(&child).unwrap();
    assert_eq!((header.parent.unwrap().id, header.directory), ("s".into(), Some("/my app".into())));
    assert!(Gemini.is_side_file(&old) && Gemini.is_side_file(&marker));
    assert!(!Gemini.is_side_file(&parent.path));
}

#[test]
fn a_prompt_that_is_typed_again_after_a_summary_is_no_repeat() {
    let at = |second: u32, text: &str| json!({"id": second.to_string(), "type": "user", "content": text, "timestamp": second});
    let summary = "<state_snapshot>so far</state_snapshot>";
    let said = entries(&read(&[at(1, "go on"), at(10, summary), at(11, "go on"), at(60, "go on")]));
    let times = said.iter().map(|entry| entry.time.unwrap().as_second());
    assert_eq!(Vec::from_iter(times), [1, 10, 60]);
}

#[test]
fn a_second_file_with_one_id_is_a_session_under_the_first() {
    let project = tempfile::tempdir().unwrap();
    let [first, resumed, subagent] =
        [(1, "main"), (2, "main"), (3, "subagent")].map(|(time, kind)| {
            let name = format!("chats/session-{time}-s.jsonl");
            Gemini
                .header(&write(project.path(), &name, lines(&[header("s", kind)])).into())
                .unwrap()
        });
    assert_eq!((resumed.key.name(), resumed.parent), ("s/session-2-s".into(), Some(first.key)));
    assert_eq!((subagent.subagent, subagent.parent), (true, Some(resumed.key)));
}

#[test]
fn a_result_whose_last_line_names_its_file_is_completed() {
    let project = tempfile::tempdir().unwrap();
    write(project.path(), "tool-outputs/c.txt", "whole");
    for remark in [
        "... [Tool output truncated to conserve memory. For full output see: /x/tool-outputs/c.txt]",
        "Full output saved to: /x/tool-outputs/c.txt",
    ] {
        let log = lines(&[header("s", "main"), calls(answer(&format!("head\n{remark}")))]);
        let result = entries(&events(&Gemini, write(project.path(), "chats/s.jsonl", log))).pop();
        assert_eq!(result.unwrap().parts[1..], [Part::original("whole".into())]);
    }
}

#[test]
fn a_summary_in_any_form_is_known_by_the_hosts_answer() {
    let folder = tempfile::tempdir().unwrap();
    let log = [
        header("s", "main"),
        says("1", "user", "Go"),
        says("2", "user", "In short, we went."),
        json!({"$set": {"lastUpdated": "now"}}),
        says("3", "gemini", json!([{"text": summaries::FILLER}])),
        says("4", "user", "Go"),
    ];
    let said = outline(&events(&Gemini, write(folder.path(), "log.jsonl", lines(&log))));
    assert_eq!(said[..2], ["Human Go", "Summary In short, we went."]);
    assert!(said.len() == 4 && said[3].starts_with("Repeat"), "{said:?}");
}

#[test]
fn inline_data_of_no_stated_type_is_a_file() {
    let prompt = says("1", "user", json!([{"text": "Look"}, {"inlineData": {"data": "AAEC"}}]));
    let file = Part::media("application/octet-stream", vec![0, 1, 2]);
    assert_eq!(entries(&read(&[prompt]))[0].parts, [Part::text("Look"), file]);
}
