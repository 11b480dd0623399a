use serde_json::json;

use super::*;
use crate::conversation::{Content, Entry, Event, Fact, Part, Slot};
use crate::hosts::testing::{entries, events, events_as_it_grows, outline, write};

const END: &str = "TurnEnd(Completed)";

fn read(messages: Value) -> Vec<Event> {
    events_as_it_grows(&Messages, messages.as_array().unwrap())
}

#[test]
fn openai_and_anthropic_read_alike() {
    let openai = read(json!([
        {"role": "developer", "content": "Be brief"},
        {"role": "user", "content": [{"type": "text", "text": "Look"},
            {"type": "image_url", "image_url": {"url": "data:image/png;base64,AQI="}}]},
        {"role": "assistant", "content": null, "reasoning_content": "Hm", "tool_calls": [
            {"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{\"all\":true}"}}]},
        {"role": "tool", "tool_call_id": "c", "content": ""},
        {"role": "assistant", "content": "Empty"},
    ]));
    let anthropic = read(json!([
        {"role": "developer", "content": [{"type": "text", "text": "Be brief"}]},
        {"role": "user", "content": [{"type": "text", "text": "Look"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AQI"}}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"},
            {"type": "text", "text": ""},
            {"type": "tool_use", "id": "c", "name": "ls", "input": {"all": true}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "Empty"}]},
    ]));
    assert_eq!(openai, anthropic);
    assert_eq!(
        outline(&openai),
        [
            "Injected (developer) Be brief",
            r#"Human Look Media("image/png")"#,
            "Reasoning Hm",
            r#"Call (ls) #c {"all":true}"#,
            "Result #c",
            "Assistant Empty",
            END,
        ]
    );
}

#[test]
fn items_of_the_responses_api_are_read() {
    let events = read(json!([
        {"role": "user", "content": [{"type": "input_text", "text": "Go"}]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm"}]},
        {"type": "function_call", "call_id": "c", "name": "ls", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "a"},
    ]));
    assert_eq!(outline(&events), ["Human Go", "Reasoning Hm", "Call (ls) #c {}", "Result #c a"]);
}

#[test]
fn reasoning_is_found_under_whichever_key_holds_it() {
    let events = read(json!([
        {"role": "assistant", "content": "", "reasoning_content": "", "reasoning": "One"},
        {"role": "assistant", "content": "", "thinking": "Two"},
    ]));
    assert_eq!(outline(&events), ["Reasoning One", "Reasoning Two"]);
}

#[test]
fn the_next_prompt_ends_a_turn_and_the_last_is_open() {
    let events = read(json!([
        {"role": "user", "name": "A", "content": "Hello", "timestamp": 86400},
        {"role": "user", "name": "B", "content": "Hi"},
    ]));
    assert_eq!(outline(&events), ["Human (A) Hello", END, "Human (B) Hi"]);
    assert_eq!(entries(&events)[0].time.unwrap().to_string(), "1970-01-02T00:00:00Z");
}

#[test]
fn what_is_not_understood_is_kept_and_named() {
    let events = read(json!([
        {"role": "user", "content": [{"type": "scent"}], "timestamp": "01/02/2026"},
        {"speaker": "A", "text": "Hello"},
        {"role": "critic", "content": "No"},
    ]));
    let outline = outline(&events);
    assert!(outline[0].contains("01/02/2026"));
    assert_eq!([&outline[2], &outline[4]], ["Raw (scent block)", "Raw (unexpected record)"]);
    assert!(outline[5].contains("speaker's name") && outline[6] == "Human (critic) No");
}

#[test]
fn a_session_is_named_by_its_id_or_else_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let messages = json!([{"id": "m1", "role": "user", "content": "Hi", "timestamp": 5}]);
    let document = json!({"id": 7, "title": "Greeting", "messages": messages});
    for (body, id) in [(&messages, "v1.2"), (&document, "7")] {
        let path = write(folder.path(), "v1.2.json.gz", format!("{body:#}"));
        let header = Messages.header(&path.clone().into()).unwrap();
        assert_eq!((&*header.key.id, header.started.unwrap().as_second()), (id, 5));
        let events = events(&Messages, path);
        assert_eq!(outline(&events), ["Human Hi"]);
        assert_eq!(events.contains(&Event::Fact(Fact::Title("Greeting".into()))), id == "7");
    }
}

#[test]
fn an_export_reads_back_to_the_same_entries() {
    let at = |second| jiff::Timestamp::from_second(second).ok();
    let id = || Some("c".to_owned());
    let whole = vec![Part::text("a"), Part::original("ab".into()), Part::original(vec![0xff])];
    let conversation = vec![
        Entry::of_text(Kind::Human, " Hi\r\n").labelled("A").at(at(1)),
        Entry::new(Kind::Human, vec![Part::media("image/png", vec![1]), Part::text("")]),
        Entry::new(Kind::Human, Vec::new()),
        Entry::new(Kind::Reasoning, vec![Part::text("one"), Part::text("two")]).at(at(3)),
        Entry::of_text(Kind::Reasoning, "three").at(at(2)),
        Entry::new(Kind::Assistant, vec![Part::text("a"), Part::text("b")]).at(at(3)),
        Entry::tool_call(id(), "patch", json!("{\"a\": 1}")).at(at(4)),
        Entry { rewound: true, ..Entry::tool_call(None, "edit", json!({"a": [1, "x"]})) },
        Entry { cut_by_host: true, ..Entry::tool_result(id(), whole, true).labelled("patch") },
        Entry::tool_result(None, Vec::new(), false),
        Entry::tool_result(None, vec![Part::text("")], false),
        Entry::of_text(Kind::Assistant, "again"),
        Entry::of_text(Kind::Assistant, "and again"),
        Entry::of_text(Kind::Report, "done").labelled("child"),
        Entry::subagent("child"),
        Entry::of_text(Kind::Raw, "{").labelled("unreadable line"),
        Entry::remark("failed", "rate limit"),
    ];
    let messages: Value = to_messages(conversation.clone().into_iter()).collect();
    assert_eq!(messages[0]["content"], " Hi\r\n");
    assert_eq!(entries(&read(messages)), conversation);
}

#[test]
fn injected_text_is_exported_as_its_size() {
    let part = Part { slot: Slot::Text, content: Content::LeftOut(12) };
    let entry = Entry::new(Kind::Injected, vec![part]).labelled("skills");
    assert_eq!(
        to_messages([entry].into_iter()).collect::<Value>(),
        json!([{
            "role": "system", "kind": "injected", "name": "skills",
            "content": "[12 bytes from the host, not archived]",
        }])
    );
}
