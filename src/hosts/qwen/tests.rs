use serde_json::{Value, json};

use super::Qwen;
use crate::hosts::testing::{entries, events, events_as_it_grows, lines, outline, write};

/// Each record follows the one before, and is named by its number.
fn log(records: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let link = |(at, mut record): (usize, Value)| {
        let parent = json!(at.checked_sub(1).map(|at| at.to_string()));
        record.as_object_mut().unwrap().entry("parentUuid").or_insert(parent);
        (record["uuid"], record["sessionId"]) = (at.to_string().into(), "s".into());
        record
    };
    records.into_iter().enumerate().map(link).collect()
}

fn message(kind: &str, part: Value) -> Value {
    json!({"type": kind, "message": {"parts": [part]}})
}

fn turn(prompt: &str) -> Vec<Value> {
    vec![message("user", json!({"text": prompt})), message("assistant", json!({"text": "ok"}))]
}

fn result(tool: &str, output: &str) -> Value {
    message(
        "tool_result",
        json!({"functionResponse": {"id": "c", "name": tool, "response": {"output": output}}}),
    )
}

#[test]
fn a_rewind_and_a_summary_take_nothing_away() {
    let history = json!([{"parts": [{"text": "In short"}]}, {"parts": [{"text": "Got it."}]}]);
    let rest = vec![
        json!({"type": "system", "subtype": "rewind", "parentUuid": "1"}),
        json!({"type": "system", "subtype": "chat_compression", "systemPayload": {"compressedHistory": history}}),
    ];
    let told =
        outline(&events_as_it_grows(&Qwen, &log([turn("a"), turn("b"), turn("c"), rest].concat())));
    assert_eq!(told[8..], ["TurnEnd(Completed)", "Rewind { turns: 2 }", "Summary In short"]);
}

#[test]
fn a_forks_copy_is_marked() {
    let mut records = log([turn("a"), turn("b")].concat());
    records[..2].iter_mut().for_each(|copy| copy["forkedFrom"] = json!({"sessionId": "p"}));
    assert_eq!(outline(&events_as_it_grows(&Qwen, &records))[3..5], ["CopyEnds", "Human b"]);
}

#[test]
fn a_plan_has_its_verdict() {
    let call =
        json!({"functionCall": {"id": "c", "name": "exit_plan_mode", "args": {"plan": "Lex"}}});
    for (output, verdict) in
        [("User approved.", "Approved"), ("Plan execution was not approved.", "Rejected")]
    {
        let records = log([message("assistant", call.clone()), result("exit_plan_mode", output)]);
        let told = outline(&events_as_it_grows(&Qwen, &records));
        assert_eq!([&*told[1], &*told[3]], [r#"Plan("Lex")"#, &format!("Verdict({verdict})")]);
    }
}

#[test]
fn a_whole_output_is_taken_only_from_its_own_folder() {
    let home = tempfile::tempdir().unwrap();
    write(home.path(), "tmp/h/shell.output", "all");
    write(home.path(), "key.output", "private");
    for (logged, parts) in [("/old/.qwen/tmp/h/shell.output", 2), ("/x/tmp/../key.output", 1)] {
        let cut =
            result("shell", &format!("Too large.\nThe full output has been saved to: {logged}\n"));
        let file = write(home.path(), "projects/p/chats/s.jsonl", lines(&log([cut])));
        let result = entries(&events(&Qwen, file)).remove(0);
        assert_eq!((result.cut_by_host, result.parts.len()), (true, parts), "{logged}");
    }
}
