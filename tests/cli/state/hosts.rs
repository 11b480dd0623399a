//! The hosts that `support::logs` cannot write, each with a task list and an edit.

use serde_json::{Value, json};

use super::part;
use crate::support::Sandbox;

const PROMPT: &str = "Port the storage layer";
const CODE: &str = "fn write_through() {}\n";

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn gemini(path: &str) -> String {
    let call = |name: &str, args| {
        let result = json!([{"functionResponse": {"id": name, "response": {"output": "ok"}}}]);
        json!({"id": name, "name": name, "args": args, "result": result})
    };
    let calls = [
        call("write_todos", json!({"todos": [{"description": "Docs", "status": "pending"}]})),
        call("write_file", json!({"file_path": path, "content": CODE})),
    ];
    lines(&[
        json!({"sessionId": "s", "projectHash": "0", "startTime": "2026-01-02T03:04:05Z"}),
        json!({"id": "1", "type": "user", "content": PROMPT}),
        json!({"id": "2", "type": "gemini", "content": "", "toolCalls": calls}),
    ])
}

fn opencode(path: &str) -> String {
    let call = |tool: &str, input| {
        let state = json!({"status": "completed", "input": input, "output": "ok"});
        json!({"type": "tool", "tool": tool, "callID": tool, "state": state})
    };
    let calls = [
        call("todowrite", json!({"todos": [{"content": "Docs", "status": "pending"}]})),
        call("write", json!({"filePath": path, "content": CODE})),
    ];
    let messages = json!([
        {"info": {"id": "1", "role": "user"}, "parts": [{"type": "text", "text": PROMPT}]},
        {"info": {"id": "2", "role": "assistant", "finish": "stop"}, "parts": calls},
    ]);
    json!({"info": {"id": "ses_s", "time": {"created": 1}}, "messages": messages}).to_string()
}

fn cursor(path: &str) -> String {
    let says = |role, content| json!({"role": role, "message": {"content": [content]}});
    let call =
        |name, input| says("assistant", json!({"type": "tool_use", "name": name, "input": input}));
    let prompt = format!("<user_query>\n{PROMPT}\n</user_query>");
    lines(&[
        says("user", json!({"type": "text", "text": prompt})),
        call("TodoWrite", json!({"todos": [{"id": "1", "content": "Docs", "status": "pending"}]})),
        call("Write", json!({"path": path, "contents": CODE})),
        says("assistant", json!({"type": "text", "text": "Written."})),
    ])
}

fn vscode(path: &str) -> String {
    let tasks = json!({"todoList": [{"id": 1, "title": "Docs", "status": "not-started"}]});
    let calls =
        [("manage_todo_list", tasks), ("create_file", json!({"filePath": path, "content": CODE}))];
    let record = |kind, data| json!({"type": kind, "data": data, "id": kind, "parentId": null});
    let start = json!({"sessionId": "s", "producer": "copilot-agent", "vscodeVersion": "1.119.0"});
    let mut records =
        vec![record("session.start", start), record("user.message", json!({"content": PROMPT}))];
    for (name, input) in calls {
        let request = json!({"toolCallId": name, "name": name, "arguments": input.to_string()});
        records
            .push(record("assistant.message", json!({"content": "", "toolRequests": [request]})));
        records
            .push(record("tool.execution_complete", json!({"toolCallId": name, "success": true})));
    }
    records.push(record("assistant.message", json!({"content": "Written."})));
    records.push(record("assistant.turn_end", json!({})));
    lines(&records)
}

#[test]
fn their_tasks_and_edits_reach_the_notice_and_blame() {
    type Writer = fn(&str) -> String;
    let hosts: [(&str, Writer); 4] =
        [("gemini", gemini), ("opencode", opencode), ("cursor", cursor), ("vscode", vscode)];
    for (host, log) in hosts {
        let sandbox = Sandbox::new();
        let path = sandbox.project.join(sandbox.write("store.rs", CODE));
        let notice =
            sandbox.ok(&["continue", sandbox.write("../s.json", log(path.to_str().unwrap()))]);
        assert!(sandbox.ok(&["log"]).contains(host), "{host}");
        assert!(part(&notice, "Open tasks").contains("[pending] `Docs`"), "{host}: {notice}");
        assert!(part(&notice, "Files").contains("store.rs"), "{host}: {notice}");
        assert!(sandbox.ok(&["blame", "store.rs:1"]).contains(PROMPT), "{host}");
    }
}
