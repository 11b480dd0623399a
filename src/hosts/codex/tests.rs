use serde_json::{Value, json};

use super::*;
use crate::conversation::{Copied, Event, Fact};
use crate::hosts::testing::{events, events_as_it_grows, lines, outline, write};

const THREAD: &str = "01a00000-0001-7000-8000-000000000000";
const SEGMENT: &str = "01a00000-0002-7000-8000-000000000000";
const CHILD: &str = "01a00000-0003-7000-8000-000000000000";
const DONE: &str = "TurnEnd(Completed)";

fn record(kind: &str, payload: Value) -> Value {
    json!({"type": kind, "payload": payload})
}

fn meta(payload: Value) -> Value {
    record("session_meta", payload)
}

fn item(payload: Value) -> Value {
    record("response_item", payload)
}

fn event(payload: Value) -> Value {
    record("event_msg", payload)
}

fn message(role: &str, text: &str) -> Value {
    item(
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn typed(text: &str) -> Value {
    event(json!({"type": "user_message", "message": text}))
}

fn turn_in(mode: &str, prompt: &str, reply: &str) -> Vec<Value> {
    vec![
        event(json!({"type": "task_started", "collaboration_mode_kind": mode})),
        message("user", prompt),
        typed(prompt),
        event(json!({"type": "agent_message", "message": reply})),
        message("assistant", reply),
        event(json!({"type": "task_complete"})),
    ]
}

fn turn(prompt: &str) -> Vec<Value> {
    turn_in("default", prompt, "ok")
}

fn read(records: &[Value]) -> Vec<String> {
    outline(&events_as_it_grows(&Codex, &[&[meta(json!({"id": THREAD}))], records].concat()))
}

/// Writes a log whose records are numbered from `first`.
fn rollout(home: &Path, name: &str, first: u64, header: Value, turns: &[Vec<Value>]) -> Source {
    let mut records = [vec![meta(header)], turns.concat()].concat();
    records
        .iter_mut()
        .zip(first..)
        .for_each(|(record, ordinal)| record["ordinal"] = ordinal.into());
    let name = format!("sessions/2026/01/02/rollout-2026-01-02T03-04-05-{name}.jsonl");
    write(home, &name, lines(&records)).into()
}

fn story(source: &Source) -> Vec<String> {
    let mut seen = outline(&events(&Codex, source.clone()));
    seen.retain(|line| line != DONE && line != "Assistant ok" && !line.starts_with("Injected"));
    seen
}

#[test]
fn what_is_logged_twice_is_read_once() {
    assert_eq!(read(&[turn("c"), turn("c")].concat()), ["Human c", "Assistant ok", DONE].repeat(2));
    let reversed = [typed("a"), message("user", "a"), typed("a"), message("user", "a")];
    assert_eq!(read(&reversed), ["Human a", "Human a"]);
}

#[test]
fn a_person_may_type_what_looks_like_context() {
    let context = "<environment_context>x</environment_context>";
    let (injected, human) =
        (format!("Injected (environment_context) {context}"), format!("Human {context}"));
    assert_eq!(read(&[message("user", context)]), [injected.as_str()]);
    assert_eq!(read(&[message("user", context), typed(context)]), [injected.as_str(), &human]);
    let mut labelled = message("user", context);
    labelled["payload"]["internal_chat_message_metadata_passthrough"] =
        json!({"content_item_kinds": ["user.text"]});
    assert_eq!(read(&[labelled]), [human]);
}

#[test]
fn results_show_failures_cuts_and_images() {
    let output = |output: Value| {
        item(json!({"type": "function_call_output", "call_id": "c", "output": output}))
    };
    let log = [
        item(
            json!({"type": "function_call", "name": "sh", "call_id": "c", "arguments": r#"{"cmd":"a\nb"}"#}),
        ),
        output("Exit code: 2\nOutput:\nno".into()),
        output("Exit code: 0\nOutput:\nExit code: 2 …9 tokens truncated…".into()),
        output(json!([{"type": "input_image", "image_url": "data:image/png;base64,AAEC"}])),
        item(json!({"type": "novel"})),
    ];
    assert_eq!(
        read(&log),
        [
            r#"Call (sh) #c {"cmd":"a\nb"}"#,
            "Result #c error Exit code: 2\nOutput:\nno",
            "Result #c cut Exit code: 0\nOutput:\nExit code: 2 …9 tokens truncated…",
            r#"Result #c Media("image/png")"#,
            r#"Unknown("novel")"#,
            "Raw (novel)",
        ]
    );
}

#[test]
fn turns_end_with_or_without_markers() {
    let unmarked = [typed("a"), message("assistant", "ok"), typed("b")];
    assert_eq!(read(&unmarked), ["Human a", "Assistant ok", DONE, "Human b"]);
    let failure = event(json!({"type": "task_complete", "error": {"message": "No route"}}));
    assert_eq!(
        read(&[&turn("a")[..5], &[typed("steer")], &turn("b")[..3], &[failure]].concat()),
        [
            "Human a",
            "Assistant ok",
            "Human steer",
            "TurnEnd(Interrupted)",
            "Human b",
            r#"TurnEnd(Failed("No route"))"#
        ]
    );
}

#[test]
fn only_a_summary_is_taken_for_one() {
    let folder = tempfile::tempdir().unwrap();
    let before_compaction = |between: &str, summary: &str| {
        let compacted = record("compacted", json!({"message": summary}));
        let log = [message("assistant", "so far"), event(json!({"type": between})), compacted];
        outline(&events(&Codex, write(folder.path(), "log.jsonl", lines(&log))))
    };
    assert_eq!(
        before_compaction("token_count", "Summary: so far"),
        ["Summary so far", "Injected (summary-preface) Summary: "]
    );
    assert_eq!(before_compaction("token_count", ""), ["Assistant so far"]);
    assert_eq!(before_compaction("task_complete", "S"), ["Assistant so far", DONE, "Summary S"]);
}

#[test]
fn the_next_request_gives_a_plans_verdict() {
    let verdicts = |next: &[Vec<Value>]| {
        let proposal = turn_in("plan", "plan it", "Here.\n<proposed_plan>\nP\n</proposed_plan>");
        let mut seen = read(&[proposal, next.concat()].concat());
        seen.retain(|line| line.starts_with("Plan") || line.starts_with("Verdict"));
        assert_eq!(seen[0], r#"Plan("P\n")"#);
        seen[1..].join(" ")
    };
    let question = turn_in("plan", "why?", "A <proposed_plan>\n is a block</proposed_plan>");
    assert_eq!(verdicts(&[]), "");
    assert_eq!(verdicts(&[turn("something else"), turn("more")]), "Verdict(Unknown)");
    assert_eq!(
        verdicts(&[question, turn("Implement the plan.")]),
        "Verdict(Rejected) Verdict(Approved)"
    );
}

#[test]
fn a_thread_may_open_with_a_plan_and_have_a_title() {
    let home = tempfile::tempdir().unwrap();
    let prompt = format!("Read the approved plan at /other/attachments/{CHILD}/plan.md and go.");
    let log = rollout(home.path(), THREAD, 0, json!({"id": THREAD}), &[turn(&prompt)]);
    assert!(story(&log)[1].starts_with("Warning"));
    write(home.path(), &format!("attachments/{CHILD}/plan.md"), "P");
    assert_eq!(story(&log)[1..], [r#"Plan("P")"#, "Verdict(Approved)"]);
    let names = ["Old", "New"].map(|name| json!({"id": THREAD, "thread_name": name}));
    write(home.path(), "session_index.jsonl", lines(&names));
    assert_eq!(events(&Codex, log.clone())[0], Event::Fact(Fact::Title("New".into())));
    let echo = json!({"id": THREAD, "thread_name": "Continuation: New This session continues…"});
    write(home.path(), "session_index.jsonl", lines(&[echo]));
    assert!(!events(&Codex, log).iter().any(|event| matches!(event, Event::Fact(Fact::Title(_)))));
}

#[test]
fn segments_are_one_thread_and_a_fork_reads_up_to_its_pointer() {
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join("a project");
    let pointer = |to: &str, end: u64| json!({"thread_id": to, "end_ordinal_exclusive": end});
    let header = json!({"id": THREAD, "cwd": project});
    let first = rollout(home.path(), THREAD, 0, header, &[turn("a"), turn("b"), turn("c")]);
    let header = json!({"id": THREAD, "history_base": pointer(THREAD, 7)});
    let second =
        rollout(home.path(), &format!("{THREAD}_{SEGMENT}"), 7, header, &[turn("d"), turn("e")]);
    let header =
        json!({"id": CHILD, "forked_from_id": THREAD, "history_base": pointer(SEGMENT, 14)});
    let fork = rollout(home.path(), CHILD, 14, header, &[turn("f")]);

    let shared = ["Human a", "Human b", "Human c", "Rewind { turns: 2 }", "Human d"];
    assert_eq!(story(&second), [&shared[..], &["Human e"]].concat());
    assert_eq!(story(&fork), [&shared[..], &["CopyEnds", "Human f"]].concat());
    assert_eq!(Codex.header(&second).unwrap(), Codex.header(&first).unwrap());
    let environment = Environment::new(home.path(), [("CODEX_HOME", ".")]);
    let found = Codex.find_logs(&environment).logs;
    assert_eq!(found, [second.clone(), fork.clone()]);
    assert_eq!(Codex.find_session(&environment, THREAD).unwrap().as_ref(), found.first());

    std::fs::remove_file(second.path).unwrap();
    assert!(story(&fork)[0].starts_with("Warning"));
    assert_eq!(story(&fork)[1..], ["CopyEnds", "Human f"]);
}

#[test]
fn forks_that_point_at_each_other_come_to_an_end() {
    let home = tempfile::tempdir().unwrap();
    let header =
        json!({"id": CHILD, "history_base": {"thread_id": CHILD, "end_ordinal_exclusive": 0}});
    let log = rollout(home.path(), CHILD, 0, header, &[turn("a")]);
    assert_eq!(story(&log)[1..], ["Human a"]);
}

#[test]
fn a_subagent_begins_after_its_copy_and_reports_to_its_parent() {
    let home = tempfile::tempdir().unwrap();
    let spawn = vec![event(
        json!({"type": "sub_agent_activity", "kind": "started", "agent_thread_id": CHILD}),
    )];
    let letter = |kind: &str, words: &str| {
        let text = format!("Message Type: {kind}\nPayload:\n{words}");
        vec![item(json!({"type": "agent_message", "author": "/x", "content": [{"text": text}]}))]
    };
    let parent = [turn("a"), spawn.clone(), letter("FINAL_ANSWER", "found")];
    let parent = rollout(home.path(), THREAD, 0, json!({"id": THREAD}), &parent);
    let header =
        json!({"id": CHILD, "parent_thread_id": THREAD, "subagent_history_start_ordinal": 8});
    rollout(home.path(), CHILD, 0, header, &[turn("a"), spawn, letter("NEW_TASK", "look")]);

    assert_eq!(story(&parent), ["Human a", &format!("Subagent ({CHILD})"), "Report (/x) found"]);
    let child = Codex.find_subagent(&parent, CHILD).unwrap();
    let header = Codex.header(&child).unwrap();
    assert_eq!(
        (header.parent.unwrap().id, header.subagent, header.copied),
        (THREAD.into(), true, Copied::Marked)
    );
    assert_eq!(story(&child), ["Human a", "CopyEnds", "Report (parent) look"]);
}

#[test]
fn an_unmarked_copy_ends_at_the_first_turn_younger_than_the_fork() {
    let home = tempfile::tempdir().unwrap();
    let turns = [(SEGMENT, "copied"), ("01a00000-0004-7000-8000-000000000000", "own")].map(
        |(id, prompt)| {
            let mut turn = turn(prompt);
            turn[0]["payload"]["turn_id"] = id.into();
            turn
        },
    );
    let log =
        rollout(home.path(), CHILD, 0, json!({"id": CHILD, "forked_from_id": THREAD}), &turns);
    assert_eq!(story(&log), ["Human copied", "CopyEnds", "Human own"]);
}

#[test]
fn the_earliest_logs_have_no_envelope() {
    let log = [
        json!({"id": THREAD, "timestamp": "2025-05-01T10:00:00Z", "instructions": null}),
        json!({"record_type": "state"}),
        message("user", "hi")["payload"].take(),
        message("assistant", "ok")["payload"].take(),
    ];
    assert_eq!(outline(&events_as_it_grows(&Codex, &log)), ["Human hi", "Assistant ok"]);
}

#[test]
fn a_stray_line_or_a_rewritten_time_does_not_cost_the_header() {
    let folder = tempfile::tempdir().unwrap();
    let first = meta(json!({"id": THREAD, "cwd": "/app", "timestamp": 86_400}));
    let log = write(folder.path(), "copy.jsonl", format!("```json\n{first}\n"));
    let header = Codex.header(&log.into()).unwrap();
    assert_eq!((&*header.key.id, header.directory), (THREAD, Some("/app".into())));
    assert_eq!(header.started.unwrap().as_second(), 86_400);
}

#[test]
fn a_cut_result_is_completed_from_the_event_before_it() {
    let log = [
        item(json!({"type": "function_call", "name": "sh", "call_id": "c"})),
        event(json!({"type": "exec_command_end", "call_id": "c", "aggregated_output": "a b c"})),
        item(
            json!({"type": "function_call_output", "call_id": "c", "output": "a …1 tokens truncated…"}),
        ),
    ];
    assert_eq!(read(&log), ["Call (sh) #c {}", "Result #c cut a …1 tokens truncated… a b c"]);
}

#[test]
fn a_log_that_stops_at_a_final_answer_has_ended_its_turn() {
    for (phase, last) in [("final_answer", DONE), ("commentary", "Assistant ok")] {
        let mut records = turn("Go");
        *records.last_mut().unwrap() = event(json!({"type": "token_count"}));
        records[4]["payload"]["phase"] = phase.into();
        assert_eq!(read(&records).last().unwrap(), last);
    }
}

#[test]
fn words_in_an_unknown_block_of_a_thought_are_kept() {
    let thought = item(json!({"type": "reasoning", "summary": [{"outline": "first this"}]}));
    assert_eq!(read(&[thought]), [r#"Unknown("field outline")"#, "Injected (outline) first this"]);
}
