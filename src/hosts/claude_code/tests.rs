use serde_json::{Value, json};

use super::*;
use crate::conversation::{Copied, Event, Fact};
use crate::hosts::testing::{events, events_as_it_grows, lines, outline, write};

const ID: &str = "11111111-2222-4333-8444-555555555555";

fn with(mut record: Value, fields: Value) -> Value {
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    record
}

fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "sessionId": "s", "message": {"content": content.into()}})
}

fn assistant(block: Value) -> Value {
    json!({"type": "assistant", "sessionId": "s", "message": {"content": [block]}})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn answer(words: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [text(words)], "stop_reason": "end_turn"}})
}

fn call(name: &str, input: Value) -> Value {
    assistant(json!({"type": "tool_use", "id": "c", "name": name, "input": input}))
}

fn result(content: &str, error: bool) -> Value {
    user(
        json!([{"type": "tool_result", "tool_use_id": "c", "content": content, "is_error": error}]),
    )
}

fn attachment(attachment: Value) -> Value {
    json!({"type": "attachment", "parentUuid": null, "attachment": attachment})
}

fn read(records: &[Value]) -> Vec<String> {
    outline(&events_as_it_grows(&ClaudeCode, records))
}

#[test]
fn a_prompt_typed_while_the_model_works_is_one_message_in_place() {
    let queue = |operation| json!({"type": "queue-operation", "operation": operation});
    let enqueue = with(queue("enqueue"), json!({"content": "and the docs"}));
    let queued = attachment(json!({"type": "queued_command", "prompt": "and the docs"}));
    let context = attachment(json!({"type": "task_reminder", "content": []}));
    let (ask, run, ran) = (user("go"), call("Bash", json!({})), result("", false));
    let turn = [ask, run, enqueue, ran, queue("remove"), queued, answer("ok")];
    let expected = [
        "Human go",
        "Call (Bash) #c {}",
        "Injected (queued) and the docs",
        "Result #c",
        "Human and the docs",
        "Assistant ok",
        "TurnEnd(Completed)",
    ];
    assert_eq!(read(&turn), expected);
    assert_eq!(read(&[&[context], &turn[..]].concat()), expected);
    assert_eq!(read(&[&turn[..5], &turn[6..]].concat()), expected, "a version with no attachments");
}

#[test]
fn the_hosts_text_is_told_from_a_persons() {
    let reminder = "<system-reminder>x</system-reminder>";
    let output = "<local-command-stdout>set</local-command-stdout>";
    let log = [
        with(user("Earlier, we…"), json!({"isCompactSummary": true})),
        with(user("Skill text"), json!({"isMeta": true})),
        user("<system-reminder> is never closed"),
        user(reminder),
        user(json!([text(reminder), text("real")])),
        with(user(output), json!({"origin": {"kind": "human"}})),
        answer("ok"),
        user("<command-name>/model</command-name>\n <command-args>big</command-args>"),
        user(output),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>a.rs</bash-stdout><bash-stderr></bash-stderr>"),
    ];
    assert_eq!(
        read(&log),
        [
            "Summary Earlier, we…",
            "Injected (context) Skill text",
            "Human <system-reminder> is never closed",
            &format!("Human {reminder}"),
            &format!("Injected (system-reminder) {reminder}"),
            "Human real",
            &format!("Human {output}"),
            "Assistant ok",
            "TurnEnd(Completed)",
            "Human /model big",
            &format!("Injected (command-output) {output}"),
            "TurnEnd(Completed)",
            "Human !ls",
            "Result a.rs",
            "TurnEnd(Completed)",
        ]
    );
}

#[test]
fn a_reminder_leaves_a_result_unless_the_tool_printed_it() {
    let logged = "line\n<system-reminder>r</system-reminder>";
    let read_with =
        |own| read(&[with(result(logged, false), json!({"toolUseResult": {"stdout": own}}))]);
    assert_eq!(read_with("line")[0], "Result #c line");
    assert_eq!(read_with(logged), [format!("Result #c {logged}")]);
}

#[test]
fn turns_end_however_the_host_left_them() {
    let refusal = json!({"type": "assistant", "isApiErrorMessage": true,
        "message": {"model": "<synthetic>", "content": [text("Rate limit")]}});
    let retry = json!({"type": "system", "subtype": "api_error", "error": {"message": "No route"}});
    let log = [
        [user("a"), assistant(text("unclosed"))],
        [user("b"), call("Read", json!({}))],
        [user("c"), user("[Request interrupted by user]")],
        [user("d"), refusal],
        [user("e"), retry],
        [user("f"), answer("done")],
        [assistant(text("\n\n")), answer(" ")],
    ];
    let mut ends = read(&log.concat());
    ends.retain(|line| line.starts_with("TurnEnd"));
    let outcomes = [
        "Completed",
        "Interrupted",
        "Interrupted",
        r#"Failed("Rate limit")"#,
        r#"Failed("No route")"#,
        "Completed",
    ];
    assert_eq!(ends, outcomes.map(|outcome| format!("TurnEnd({outcome})")));
}

#[test]
fn a_prompt_with_an_earlier_prompts_parent_rewinds_to_it() {
    let turn = |words, parent| [with(user(words), json!({"parentUuid": parent})), answer("ok")];
    let unprompted = [answer("more"), answer("and more")];
    let log = [
        turn("a", "0"),
        turn("b", "1"),
        unprompted,
        turn("c", "2"),
        turn("d", "1"),
        turn("e", "1"),
    ];
    let mut seen = read(&log.concat());
    seen.retain(|line| line.starts_with("Human") || line.starts_with("Rewind"));
    assert_eq!(
        seen,
        [
            "Human a",
            "Human b",
            "Human c",
            "Rewind { turns: 2 }",
            "Human d",
            "Rewind { turns: 1 }",
            "Human e"
        ]
    );
}

#[test]
fn each_answer_to_a_plan_gives_its_verdict() {
    let verdicts = |after: &[Value]| {
        let mut seen = read(&[&[call("ExitPlanMode", json!({"plan": "P"}))], after].concat());
        seen.retain(|line| line.starts_with("Plan") || line.starts_with("Verdict"));
        seen[1..].join(" ")
    };
    let refused = result("The user doesn't want to proceed with this tool use.", true);
    let edited = result("User has approved it.\n## Approved Plan (edited by user):\nQ", false);
    assert_eq!(verdicts(&[]), "");
    assert_eq!(verdicts(&[result("User has approved your plan.", false)]), "Verdict(Approved)");
    assert_eq!(verdicts(&[result("No; the user said:\nshorter", true)]), "Verdict(Rejected)");
    assert_eq!(
        verdicts(&[refused.clone(), user("[Request interrupted by user]")]),
        "Verdict(Unknown)"
    );
    assert_eq!(verdicts(&[refused, user("again")]), "Verdict(Unknown) Verdict(Dismissed)");
    assert_eq!(
        verdicts(&[with(edited, json!({"toolUseResult": {"plan": "Q"}}))]),
        r#"Verdict(Rejected) Plan("Q") Verdict(Approved)"#
    );
    let opening = with(user("Implement this"), json!({"planContent": "R"}));
    assert_eq!(read(&[opening]), ["Human Implement this", r#"Plan("R")"#, "Verdict(Approved)"]);
}

#[test]
fn facts_are_given_as_they_change() {
    let reply = |tokens| {
        json!({"type": "assistant", "message": {"model": "m", "content": [],
        "usage": {"input_tokens": 2, "cache_read_input_tokens": tokens}}})
    };
    let log = [
        json!({"type": "summary", "summary": "Of another session", "leafUuid": "elsewhere"}),
        with(user("1234567"), json!({"gitBranch": "main", "permissionMode": "plan"})),
        reply(9000),
        reply(20000),
        json!({"type": "custom-title", "customTitle": "Mine"}),
        json!({"type": "ai-title", "aiTitle": "Generated"}),
    ];
    let mut facts = events_as_it_grows(&ClaudeCode, &log);
    facts.retain(|event| matches!(event, Event::Fact(_)));
    let expected = [
        Fact::Branch("main".into()),
        Fact::Planning(true),
        Fact::Model("m".into()),
        Fact::SystemTokens(9000),
        Fact::Title("Mine".into()),
    ];
    assert_eq!(facts, expected.map(Event::Fact));
}

#[test]
fn what_is_not_understood_is_kept_raw() {
    let folder = tempfile::tempdir().unwrap();
    let odd = [json!({"type": "novel"}), assistant(json!({"type": "hologram"})), user(7)];
    let cut_emoji = r#"{"type":"user","message":{"content":"cut \ud83d"}}"#;
    let log = write(folder.path(), "log.jsonl", format!("{}{{oops\n{cut_emoji}\n", lines(&odd)));
    let mut seen = outline(&events(&ClaudeCode, log));
    seen.retain(|line| !line.starts_with("Unknown"));
    assert_eq!(
        seen,
        [
            "Raw (novel)",
            "Raw (assistant)",
            "Raw (user)",
            "Raw (unreadable line)",
            "Human cut \u{fffd}"
        ]
    );
}

#[test]
fn side_files_and_subagents_are_found_in_the_sessions_own_folder() {
    let folder = tempfile::tempdir().unwrap();
    let stub = "<persisted-output>\nFull output saved to: /else where/tool-results/big.txt\n";
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAEC"}});
    let notification =
        "<task-notification>\n<task-id>a1</task-id>\n<result>Found</result>\n</task-notification>";
    let records = [
        user(json!([image])),
        result(stub, false),
        with(result("launched", false), json!({"toolUseResult": {"agentId": "a1"}})),
        attachment(json!({"type": "queued_command", "prompt": notification})),
    ];
    let log = Source::from(write(folder.path(), &format!("{ID}.jsonl"), lines(&records)));
    write(folder.path(), &format!("{ID}/tool-results/big.txt"), "whole");
    let task = with(user("look"), json!({"isSidechain": true, "agentId": "a1", "sessionId": ID}));
    let spilled = with(result(stub, false), json!({"isSidechain": true}));
    write(folder.path(), &format!("{ID}/subagents/agent-a1.jsonl"), lines(&[task, spilled]));

    let whole = format!("Result #c cut {stub} whole");
    let subagent = format!("Subagent ({ID}/a1)");
    assert_eq!(
        outline(&events(&ClaudeCode, log.clone())),
        [
            r#"Human Media("image/png")"#,
            &whole,
            "Result #c launched",
            &subagent,
            &format!("Injected (task-notification) {}", notification.replace("Found", "")),
            "Report (a1) Found"
        ]
    );
    let child = ClaudeCode.find_subagent(&log, &format!("{ID}/a1")).unwrap();
    let header = ClaudeCode.header(&child).unwrap();
    assert_eq!(header.key.name(), format!("{ID}/a1"));
    assert_eq!(header.parent, Some(ClaudeCode.header(&log).unwrap().key));
    assert_eq!(outline(&events(&ClaudeCode, child)), ["Report (parent) look", &whole]);
}

#[test]
fn every_inline_sidechain_record_belongs_to_one_subagent() {
    let side = |words, uuid, parent: Option<&str>| {
        with(user(words), json!({"isSidechain": true, "uuid": uuid, "parentUuid": parent}))
    };
    let records = [
        user("main"),
        side("a1", "a", None),
        side("b1", "b", None),
        side("a2", "c", Some("a")),
        side("orphan", "d", Some("missing")),
    ];
    let folder = tempfile::tempdir().unwrap();
    let log = Source::from(write(folder.path(), "log.jsonl", lines(&records)));
    let main = crate::hosts::testing::entries(&events(&ClaudeCode, log.clone()));
    let children = main[1..].iter().map(|entry| {
        let name = entry.label.as_ref().unwrap();
        let child = ClaudeCode.find_subagent(&log, name).unwrap();
        assert_eq!(&ClaudeCode.header(&child).unwrap().key.name(), name);
        outline(&events(&ClaudeCode, child)).join(", ")
    });
    assert_eq!(
        children.collect::<Vec<_>>(),
        ["Report (parent) a1, Report (parent) a2", "Report (parent) b1", "Report (parent) orphan"]
    );
}

#[test]
fn a_blanked_id_names_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let header = |id: &str| {
        let first = with(user("hi"), json!({"sessionId": id, "uuid": id}));
        ClaudeCode.header(&write(folder.path(), "copy.jsonl", lines(&[first])).into()).unwrap()
    };
    assert_eq!(
        (header("x").key.id, header("x").copied),
        ("x".into(), Copied::Unmarked { opening: "x".into() })
    );
    assert_eq!((header("REDACTED").key.id, header("REDACTED").copied), ("copy".into(), Copied::No));
}

#[test]
fn logs_are_found_in_a_moved_home_and_side_files_are_not() {
    let home = tempfile::tempdir().unwrap();
    let project = home.path().join("café v1.0_x");
    let log = |name: &str, directory: &Path| {
        let record = with(user("hi"), json!({"cwd": directory}));
        Source::from(write(home.path(), &format!("moved/projects/slug/{name}"), lines(&[record])))
    };
    let child = log("a/subagents/agent-1.jsonl", &project);
    let ours = log("a.jsonl", &project.join("src"));
    log("a/tool-results/b.jsonl", &project);
    let environment = Environment::new(home.path(), [("CLAUDE_CONFIG_DIR", "moved")]);
    assert_eq!(ClaudeCode.find_logs(&environment).logs, [child, ours.clone()]);
    assert_eq!(ClaudeCode.find_session(&environment, "a").unwrap(), Some(ours));
}

#[test]
fn a_time_that_another_tool_rewrote_is_read() {
    let prompt = with(user("hi"), json!({"timestamp": "1970-01-02 00:00:00"}));
    let entries = crate::hosts::testing::entries(&events_as_it_grows(&ClaudeCode, &[prompt]));
    assert_eq!(entries[0].time.unwrap().as_second(), 86_400);
}

#[test]
fn an_unknown_field_is_kept_and_a_flag_only_once() {
    let fields =
        json!({"mood": "calm", "aside": "two words", "traceId": "t1", "userType": "external"});
    assert_eq!(
        read(&[with(user("a"), fields), with(user("b"), json!({"mood": "calm"}))]),
        [
            r#"Unknown("field aside")"#,
            "Injected (aside) two words",
            "Injected (mood) calm",
            "Human a",
            "Human b"
        ]
    );
}

#[test]
fn a_record_is_known_again_however_long_ago_it_came() {
    let prompt = |number: u32| {
        with(
            user(number.to_string()),
            json!({"uuid": format!("u{number}"), "timestamp": number + 1}),
        )
    };
    let log = Vec::from_iter((0..52).chain([0, 51, 52]).map(prompt));
    let folder = tempfile::tempdir().unwrap();
    let mut said = outline(&events(&ClaudeCode, write(folder.path(), "log.jsonl", lines(&log))));
    said.retain(|line| !line.starts_with("Repeat"));
    assert_eq!(said, Vec::from_iter((0..=52).map(|number| format!("Human {number}"))));
}

#[test]
fn what_only_the_hosts_own_notes_hold_is_kept() {
    let stub = "<persisted-output>\nFull output saved to: gone.txt";
    let cut = |size| {
        with(
            result(stub, false),
            json!({"toolUseResult": {"stdout": "output", "persistedOutputSize": size}}),
        )
    };
    let unsent =
        json!({"type": "queue-operation", "operation": "enqueue", "content": "never mind"});
    assert_eq!(
        read(&[cut(6), cut(99), unsent]),
        [
            &format!("Result #c cut {stub} output"),
            "Injected (command-output) output",
            &format!("Result #c cut {stub}"),
            "Injected (queued) never mind"
        ]
    );
}

#[test]
fn a_prompt_passes_a_slash_command_in_the_queue() {
    let queue = |operation| json!({"type": "queue-operation", "operation": operation});
    let enqueue = |text| with(queue("enqueue"), json!({"content": text}));
    let (remove, reply) = (queue("remove"), assistant(text("ok")));
    let mut said = read(&[
        user("go"),
        enqueue("/exit"),
        enqueue("a"),
        remove.clone(),
        reply,
        enqueue("b"),
        remove,
    ]);
    said.retain(|line| line.starts_with("Human") || line.starts_with("Assistant"));
    assert_eq!(said, ["Human go", "Human /exit", "Human a", "Assistant ok", "Human b"]);
}

#[test]
fn a_subagents_record_on_a_torn_line_is_read_and_the_damage_kept_once() {
    let side = |words, uuid, parent: Option<&str>| {
        with(user(words), json!({"isSidechain": true, "uuid": uuid, "parentUuid": parent}))
    };
    let opening = lines(&[user("main"), side("a1", "a", None)]);
    let folder = tempfile::tempdir().unwrap();
    let torn = format!("{opening}{{\"type\":\"us{}\n", side("a2", "b", Some("a")));
    let log = Source::from(write(folder.path(), "log.jsonl", torn));
    let main = events(&ClaudeCode, log.clone());
    assert_eq!(outline(&main).last().unwrap(), "Raw (unreadable line)");
    let name = crate::hosts::testing::entries(&main).remove(1).label.unwrap();
    assert_eq!(
        outline(&events(&ClaudeCode, ClaudeCode.find_subagent(&log, &name).unwrap())),
        ["Report (parent) a1", "Report (parent) a2", "NewlyRead"]
    );
}
