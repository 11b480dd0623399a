use serde_json::{Value, json};

use super::Copilot;
use crate::conversation::Event;
use crate::hosts::testing::{entries, events, events_as_it_grows, lines, outline, write};
use crate::hosts::tools::{Action, actions};
use crate::hosts::{Host, Source};

fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

fn log(events: impl IntoIterator<Item = Value>) -> Vec<Value> {
    [event("session.start", json!({"sessionId": "s"}))].into_iter().chain(events).collect()
}

fn exchange(tool: &str, arguments: Value, result: Value) -> [Value; 2] {
    let call = json!({"toolCallId": "c", "name": tool, "arguments": arguments});
    [
        event("assistant.message", json!({"content": "", "toolRequests": [call]})),
        event(
            "tool.execution_complete",
            json!({"toolCallId": "c", "success": true, "result": result}),
        ),
    ]
}

fn after_sql(queries: &[&str]) -> Vec<Event> {
    let run = |query| exchange("sql", json!({"query": query}), json!({"content": "Done."}));
    events_as_it_grows(&Copilot, &log(queries.iter().flat_map(run)))
}

#[test]
fn a_turn_lasts_until_a_reply_with_no_call() {
    let end = || event("assistant.turn_end", json!({}));
    let [call, result] = exchange("bash", json!({}), json!({"content": "a"}));
    let records = log([
        event(
            "user.message",
            json!({"content": "Go", "transformedContent": "<current_datetime>x</current_datetime>\n\nGo\n\nA hint"}),
        ),
        call,
        result,
        end(),
        event("user.message", json!({"content": "Faster", "delivery": "steering"})),
        event("user.message", json!({"content": "A skill's text", "source": "skill-x"})),
        event("assistant.reasoning", json!({"content": "Hm"})),
        event("assistant.message", json!({"content": "Done", "reasoningText": "Hm"})),
        end(),
        event("session.compaction_complete", json!({"summaryContent": "In short"})),
    ]);
    assert_eq!(
        outline(&events_as_it_grows(&Copilot, &records)),
        [
            "Human Go",
            "Injected (context) A hint",
            "Call (bash) #c {}",
            "Result #c a",
            "Human Faster",
            "Injected (skill-x) A skill's text",
            "Reasoning Hm",
            "Assistant Done",
            "TurnEnd(Completed)",
            "Summary In short"
        ]
    );
}

#[test]
fn a_subagent_is_a_session_of_its_own() {
    let own = |kind, content| json!({"type": kind, "agentId": "a", "data": {"content": content}});
    let records = log([
        own("user.message", "Look"),
        own("assistant.message", "Seen"),
        own("subagent.completed", ""),
    ]);
    assert_eq!(outline(&events_as_it_grows(&Copilot, &records)), ["Subagent (s/a)"]);
    let folder = tempfile::tempdir().unwrap();
    let parent = Source::from(write(folder.path(), "events.jsonl", lines(&records)));
    let child = Copilot.find_subagent(&parent, "s/a").unwrap();
    assert_eq!(Copilot.header(&child).unwrap().key.name(), "s/a");
    assert_eq!(
        outline(&events(&Copilot, child)),
        ["Report (parent) Look", "Assistant Seen", "TurnEnd(Completed)"]
    );
}

#[test]
fn an_image_stands_where_it_is_cited() {
    let asset = event(
        "session.binary_asset",
        json!({"assetId": "i", "mimeType": "image/png", "data": "AAAA"}),
    );
    let [call, result] =
        exchange("view", json!({}), json!({"binaryResultsForLlm": [{"assetId": "i"}]}));
    let told = outline(&events_as_it_grows(&Copilot, &log([call, asset, result])));
    assert_eq!(told[1], r#"Result #c Media("image/png")"#);
}

#[test]
fn the_task_list_follows_the_agents_sql() {
    let events = after_sql(&[
        "-- it's a start\nINSERT INTO todos (id, title) VALUES ('a', 'Lex; it''s first'), ('b', 'Parse'), ('c', 'Drop');
         INSERT INTO todo_deps VALUES ('b', 'a')",
        "update todos set status = \"in_progress\", updated_at = datetime('now') where id = 'a'",
        "UPDATE todos SET status = 'done' WHERE status != 'pending'; DELETE FROM todos WHERE id IN ('c')",
        "SELECT * FROM todos",
    ]);
    let lists: Vec<_> =
        outline(&events).into_iter().filter(|line| line.starts_with("Tasks")).collect();
    assert_eq!(lists[2..], ["Tasks [done] Lex; it's first [pending] Parse"]);
}

#[test]
fn sql_that_could_do_more_is_reported_and_not_run() {
    for value in
        ["hex(zeroblob(99))", "\"hex\"(1)", "replace('a', 'a', 'aa')", "'a' || 'a'", "(SELECT 1)"]
    {
        let told =
            outline(&after_sql(&[&format!("INSERT INTO todos (id, title) VALUES ('a', {value})")]));
        assert_eq!(
            told[1..],
            [r#"Unknown("change to the task list")"#, "Result #c Done."],
            "{value}"
        );
    }
}

#[test]
fn an_answer_is_the_users_and_names_its_question() {
    let asked = exchange(
        "ask_user",
        json!({"question": "Tabs?"}),
        json!({"content": "User responded: No"}),
    );
    let events = events_as_it_grows(&Copilot, &log(asked));
    assert_eq!(outline(&events)[2], "Human #c No");
    let entries = entries(&events);
    assert_eq!(
        actions("copilot", &entries[0], Some(&entries[1])),
        [Action::Answered(vec![("Tabs?".into(), "No".into())])]
    );
}
