use serde_json::json;

use super::*;
use crate::conversation::{Copied, Event, Fact, Part, Verdict};
use crate::hosts::testing::{entries, events, events_as_it_grows, lines, outline, write};

/// A log with these extra header fields. Messages append unless their data has a `replace`.
fn log(header: Value, body: &[(&str, Value)]) -> Vec<Value> {
    let mut first = json!({"type": "session", "version": 4, "id": "s", "createdAt": 1000});
    first.as_object_mut().unwrap().extend(header.as_object().unwrap().clone());
    let event = |(seq, (kind, data)): (usize, &(&str, Value))| {
        let mut event =
            json!({"type": kind, "seq": seq, "time": 1_800_000_000_000_u64, "data": data});
        if kind.ends_with("/message") || *kind == "tool/result" {
            event["surfaceOp"] = data.get("replace").cloned().unwrap_or(json!("append"));
        }
        event
    };
    [first].into_iter().chain(body.iter().enumerate().map(event)).collect()
}

fn read(body: &[(&str, Value)]) -> Vec<Event> {
    events_as_it_grows(&Dsh, &log(json!({}), body))
}

fn text(text: &str) -> Value {
    json!([{"type": "text", "text": text}])
}

fn from(source: Value, words: &str) -> (&'static str, Value) {
    ("user/message", json!({"content": text(words), "source": source}))
}

fn prompt(words: &str) -> (&'static str, Value) {
    from(json!({"kind": "user", "rpcId": "r"}), words)
}

fn call(tool: &str, input: Value) -> (&'static str, Value) {
    let block =
        json!({"type": "tool-call", "id": "c", "name": tool, "arguments": input.to_string()});
    ("assistant/message", json!({"message": {"content": [block]}}))
}

fn result(words: &str, error: bool) -> (&'static str, Value) {
    (
        "tool/result",
        json!({"message": {"toolCallId": "c", "content": text(words), "isError": error}}),
    )
}

#[test]
fn the_transcript_is_what_was_appended() {
    let (_, mut pruned) = result("short", false);
    pruned["replace"] = json!({"op": "replace"});
    let (_, mut summary) = from(json!({"kind": "plugin", "plugin": "compact"}), "So far");
    summary["replace"] = json!({"op": "replace"});
    let reply = json!([{"type": "reasoning", "text": "Hm"}, {"type": "text", "text": ""}]);
    let events = read(&[
        ("agent/inbox/spliced", json!({"inserted": [prompt("<system-reminder> stays").1]})),
        prompt("<system-reminder> stays"),
        from(json!({"kind": "plugin:dsh-chapters"}), "notice"),
        ("assistant/message", json!({"content": reply})),
        call("bash", json!({"command": "ls"})),
        ("tool/call", json!({"callId": "c"})),
        result("", false),
        prompt("and hurry"),
        ("tool/result", pruned),
        ("user/message", summary),
        ("turn/end", json!({"reason": {"kind": "error", "error": {"message": "rate limit"}}})),
        ("command/run", json!({"name": "goal", "args": " ship it"})),
        ("command/run", json!({"name": "plan", "args": " repeated as a prompt"})),
        ("turn/end", json!({"reason": {"kind": "aborted"}})),
    ]);
    assert_eq!(
        outline(&events),
        [
            "Human <system-reminder> stays",
            "Injected (plugin:dsh-chapters) notice",
            "Reasoning Hm",
            r#"Call (bash) #c {"command":"ls"}"#,
            "Result #c",
            "Human and hurry",
            "Summary So far",
            r#"TurnEnd(Failed("rate limit"))"#,
            "Human /goal ship it",
            "TurnEnd(Interrupted)",
        ]
    );
    assert!(entries(&events).iter().all(|entry| entry.time.unwrap().as_second() == 1_800_000_000));
}

#[test]
fn every_version_of_a_result_reads_alike() {
    let wrapped =
        json!({"type": "tool-result", "toolCallId": "c", "content": text("no"), "isError": true});
    let events = read(&[
        result("no", true),
        ("tool/result", json!({"message": {"content": [wrapped]}})),
        ("tool/result", json!({"callId": "c", "content": text("no"), "isError": true})),
    ]);
    assert_eq!(outline(&events), ["Result #c error no"; 3]);
}

#[test]
fn numbers_that_another_tool_rewrote_cost_nothing() {
    let mut records = log(json!({"version": 4.0, "createdAt": "1800000000000"}), &[prompt("a")]);
    (records[1]["seq"], records[1]["time"]) = (json!("n/a"), json!("2027-01-15T08:00:00Z"));
    let events = events_as_it_grows(&Dsh, &records);
    assert_eq!(outline(&events), ["Human a"]);
    assert_eq!(entries(&events)[0].time.unwrap().as_second(), 1_800_000_000);
}

#[test]
fn surprises_are_counted_and_kept() {
    let mixed = json!({"content": [{"type": "hologram"}, {"type": "text", "text": "look"}]});
    let events = read(&[
        ("weather/changed", json!({})),
        ("aside/message", json!({"content": "psst"})),
        ("user/message", mixed),
    ]);
    assert_eq!(
        outline(&events),
        [
            r#"Unknown("weather/changed")"#,
            "Raw (weather/changed)",
            r#"Unknown("aside/message")"#,
            "Raw (aside/message)",
            "Human look",
            r#"Unknown("user/message")"#,
            "Raw (user/message)",
        ]
    );
}

#[test]
fn half_an_emoji_in_arguments_costs_no_other_argument() {
    let block =
        json!({"type": "tool-call", "name": "w", "arguments": r#"{"a":"\ud83d","b":"\n"}"#});
    let events = read(&[("assistant/message", json!({"content": [block]}))]);
    assert_eq!(entries(&events)[0].input(), json!({"a": "\u{fffd}", "b": "\n"}));
}

#[test]
fn a_verdict_is_read_from_the_hosts_words_alone() {
    let plan = || call("exit_plan_mode", json!({"plan": "# Tidy"}));
    let (kind, mut cancelled) = result("aborted", true);
    cancelled["error"] = json!({"code": "ASK_ABORTED"});
    for (answer, verdict) in [
        (result("Plan approved; go on", false), Verdict::Approved),
        (
            result("keep planning; their feedback: I dismissed the plan review", true),
            Verdict::Rejected,
        ),
        (result("The user dismissed the plan review", false), Verdict::Dismissed),
        ((kind, cancelled), Verdict::Dismissed),
        (result("outcome unknown", true), Verdict::Unknown),
    ] {
        let events = read(&[("plan/mode", json!({"active": true})), plan(), answer]);
        assert_eq!(events[0], Event::Fact(Fact::Planning(true)));
        assert_eq!(
            (&events[2], &events[events.len() - 1]),
            (&Event::Plan("# Tidy".into()), &Event::Verdict(verdict))
        );
    }
    let refused = read(&[plan(), result("only available in plan mode", true)]);
    assert!(refused.iter().all(|event| matches!(event, Event::Entry(_))));
}

#[test]
fn a_plan_that_a_script_submits_is_found() {
    let dispatch = json!({"subCallId": "c:1", "name": "exit_plan_mode",
        "arguments": {"plan": "# P"}, "content": text("Plan approved")});
    let events = read(&[
        ("plan/mode", json!({"active": true})),
        ("tool/ptc-dispatch-start", dispatch.clone()),
        ("tool/ptc-dispatch", dispatch),
    ]);
    assert_eq!(
        outline(&events)[1..],
        [r##"Plan("# P")"##, "Result #c:1 Plan approved", "Verdict(Approved)"]
    );
}

#[test]
fn a_child_is_announced_once_and_its_report_is_conversation() {
    let events = read(&[
        ("subagent/catalog", json!({"childId": "kid"})),
        result("started subagent kid", false),
        from(json!({"kind": "subagent-settled", "senderSessionId": "kid"}), "Done"),
    ]);
    assert_eq!(
        outline(&events),
        ["Subagent (kid)", "Result #c started subagent kid", "Report (kid) Done"]
    );
}

#[test]
fn a_fork_of_a_fork_ends_its_copy_once() {
    let marker = ("session/end-seed", json!({"inherited": true}));
    let sibling = ("subagent/catalog", json!({"childId": "sibling"}));
    let body = [prompt("a"), sibling, marker.clone(), prompt("b"), marker, prompt("c")];
    for header in [json!({"isSeeded": true}), json!({"version": 0, "seedLength": 4})] {
        let records = log(header, &body);
        let events = events_as_it_grows(&Dsh, &records);
        assert_eq!(outline(&events), ["Human a", "Human b", "CopyEnds", "Human c"]);
        assert_eq!(header::read(&records[0]).copied, Copied::Marked);
    }
}

#[test]
fn the_fixed_header_is_the_latest_prompt_and_the_tools() {
    let events = read(&[
        ("system/message", json!({"message": {"content": text(&"x".repeat(400))}})),
        ("request/header", json!({"header": {"tools": ["1234"]}})),
        ("system/message", json!({"message": {"content": []}})),
        ("request/context", json!({"contextWindow": 64000})),
    ]);
    let facts = [Fact::SystemTokens(110), Fact::SystemTokens(110), Fact::Window(64_000)];
    assert_eq!(entries(&events)[0].label.as_deref(), Some("system-prompt"));
    assert_eq!(events[1..], facts.map(Event::Fact));
}

#[test]
fn only_the_hosts_own_side_files_are_followed() {
    let home = tempfile::tempdir().unwrap();
    let digest = "ab".repeat(32);
    write(home.path(), &format!("attachments/v1/objects/ab/{digest}"), "pixels");
    let spill = write(home.path(), "dsh-spill-x/session-1/2-bash.txt", "the whole");
    let private = write(home.path(), "private.txt", "no");
    let cut = |path: &Path| {
        result(
            &format!("a\n(Full formatted result stored at: {}. Use read.)", path.display()),
            false,
        )
    };
    let image = |id: &str| {
        let attachment = json!({"attachmentId": format!("sha256:{id}"), "mediaType": "image/png"});
        ("user/message", json!({"content": [{"type": "image", "attachment": attachment}]}))
    };
    let escaping = spill.with_file_name("../../private.txt");
    let body = [image(&digest), cut(&spill), image("../x"), cut(&private), cut(&escaping)];
    let path = write(home.path(), "sessions/p/s/session.v4.jsonl", lines(&log(json!({}), &body)));
    let found = entries(&events(&Dsh, path));
    assert_eq!(found[0].parts, [Part::media("image/png", "pixels".into())]);
    assert_eq!(found[1].parts[1..], [Part::original("the whole".into())]);
    assert_eq!(found[2].parts, []);
    assert!(found[3..].iter().all(|entry| entry.cut_by_host && entry.parts.len() == 1));
}

#[test]
fn logs_are_found_by_their_highest_version() {
    let home = tempfile::tempdir().unwrap();
    let save = |name: &str, id: &str, cwd: &str| {
        let records = log(json!({"id": id, "cwd": cwd}), &[]);
        write(home.path(), &format!(".dsh/sessions/--p--/{name}"), lines(&records))
    };
    let old = save("a~0020b/session.jsonl", "a b", "/my proj_é/sub");
    let new = save("a~0020b/session.v4.jsonl", "a b", "/my proj_é/sub");
    let other = save("renamed/session.v4.jsonl", "c", "/my proj_é2");
    let environment = Environment::new("/", [("HOME", home.path())]);
    assert_eq!(Dsh.find_logs(&environment).logs, [new.clone().into(), other.clone().into()]);
    assert_eq!(Dsh.find_session(&environment, "a b").unwrap(), Some(new.clone().into()));
    assert_eq!(Dsh.find_subagent(&new.clone().into(), "c"), Some(other.into()));
    assert!(Dsh.is_side_file(&old) && !Dsh.is_side_file(&new));
}

#[test]
fn a_message_that_is_never_sent_is_kept() {
    let events = read(&[
        ("agent/inbox/spliced", json!({"inserted": [prompt("sent").1, prompt("withdrawn").1]})),
        prompt("sent"),
        ("agent/inbox/spliced", json!({"outcome": "canceled"})),
    ]);
    assert_eq!(outline(&events), ["Human sent", "Injected (unsent) withdrawn"]);
}
