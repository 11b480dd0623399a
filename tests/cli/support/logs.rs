//! Writes one conversation in any host's log format.

use std::fmt;

use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Dsh,
}

pub const HOSTS: [Host; 3] = [Host::ClaudeCode, Host::Codex, Host::Dsh];

/// 2026-03-14T09:00:00Z. Each record is one second after the last.
const START: i64 = 1_773_478_800;

#[derive(Clone)]
pub struct Log {
    host: Host,
    id: String,
    /// Begins each message id. A host's fork keeps those of its parent.
    family: String,
    directory: String,
    records: Vec<Value>,
    last_call: String,
}

impl Log {
    pub fn new(host: Host, id: &str) -> Self {
        Self::in_directory(host, id, "/elsewhere")
    }

    pub fn in_directory(host: Host, id: &str, directory: &str) -> Self {
        let mut log = Self {
            host,
            id: id.into(),
            family: id.into(),
            directory: directory.into(),
            records: Vec::new(),
            last_call: String::new(),
        };
        match host {
            Host::ClaudeCode => {}
            Host::Codex => log.push("session_meta", json!({"id": id, "cwd": directory, "timestamp": log.now(), "cli_version": "0.145.0"})),
            Host::Dsh => log.records.push(json!({"type": "session", "version": 4, "id": id, "createdAt": START * 1000, "cwd": directory})),
        }
        log
    }

    pub fn turn(self, prompt: &str, reply: &str) -> Self {
        self.prompt(prompt).reply(reply)
    }

    pub fn prompt(mut self, text: &str) -> Self {
        match self.host {
            Host::ClaudeCode => self.push("user", json!({"role": "user", "content": text})),
            Host::Codex => {
                self.push("event_msg", json!({"type": "task_started"}));
                self.push("response_item", json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}));
                self.push("event_msg", json!({"type": "user_message", "message": text}));
            }
            Host::Dsh => {
                self.push("turn/start", json!({}));
                self.push("user/message", json!({"role": "user", "content": [{"type": "text", "text": text}], "source": {"kind": "user"}}));
            }
        }
        self
    }

    /// The answer that ends a turn.
    pub fn reply(mut self, text: &str) -> Self {
        let content = json!([{"type": "text", "text": text}]);
        match self.host {
            Host::ClaudeCode => self.push("assistant", json!({"role": "assistant", "model": "test-model", "content": content, "stop_reason": "end_turn"})),
            Host::Codex => {
                self.push("response_item", json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}));
                self.push("event_msg", json!({"type": "task_complete"}));
            }
            Host::Dsh => {
                self.push("assistant/message", json!({"message": {"role": "assistant", "content": content}}));
                self.push("turn/end", json!({"reason": {"kind": "completed"}}));
            }
        }
        self
    }

    pub fn call(mut self, name: &str, input: Value) -> Self {
        self.last_call = format!("call_{}", self.records.len());
        let (id, arguments) = (self.last_call.clone(), input.to_string());
        match self.host {
            Host::ClaudeCode => self.push("assistant", json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": name, "input": input}]})),
            Host::Codex => self.push("response_item", json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments})),
            Host::Dsh => self.push("assistant/message", json!({"message": {"role": "assistant", "content": [{"type": "tool-call", "id": id, "name": name, "arguments": arguments}]}})),
        }
        self
    }

    /// Answers the last call.
    pub fn result(mut self, text: &str, is_error: bool) -> Self {
        let id = self.last_call.clone();
        match self.host {
            Host::ClaudeCode => self.push("user", json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}]})),
            Host::Codex => self.push("response_item", json!({"type": "function_call_output", "call_id": id, "output": text})),
            Host::Dsh => self.push("tool/result", json!({"message": {"role": "tool", "toolCallId": id, "content": [{"type": "text", "text": text}], "isError": is_error}})),
        }
        self
    }

    pub fn shell(self, command: &str, output: &str) -> Self {
        self.call("Bash", json!({"command": command})).result(output, false)
    }

    /// A record of the host's own: `body` is its `message`, `payload` or `data`.
    pub fn record(mut self, kind: &str, body: Value) -> Self {
        self.push(kind, body);
        self
    }

    /// Changes the first record, which for Codex and dsh is the header.
    pub fn with_header(mut self, change: impl FnOnce(&mut Value)) -> Self {
        change(&mut self.records[0]);
        self
    }

    /// A copy under a new id, as Claude Code forks a session.
    pub fn forked_as(mut self, id: &str) -> Self {
        self.id = id.into();
        self.records.iter_mut().for_each(|record| record["sessionId"] = id.into());
        self
    }

    fn now(&self) -> String {
        jiff::Timestamp::from_second(START + self.records.len() as i64).unwrap().to_string()
    }

    fn push(&mut self, kind: &str, body: Value) {
        let number = self.records.len();
        let mut record = match self.host {
            Host::ClaudeCode => json!({
                "type": kind, "message": body, "sessionId": self.id, "cwd": self.directory, "timestamp": self.now(),
                "uuid": format!("{}-{number}", self.family), "parentUuid": number.checked_sub(1).map(|parent| format!("{}-{parent}", self.family)),
            }),
            Host::Codex => json!({"timestamp": self.now(), "type": kind, "payload": body}),
            Host::Dsh => {
                json!({"type": kind, "seq": number - 1, "time": (START + number as i64) * 1000, "data": body})
            }
        };
        if self.host == Host::Dsh && (kind.ends_with("/message") || kind == "tool/result") {
            record["surfaceOp"] = "append".into();
        }
        self.records.push(record);
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.records.iter().try_for_each(|record| writeln!(f, "{record}"))
    }
}

/// About `count` tokens of text that no other `tag` gives.
pub fn filler(tag: &str, count: usize) -> String {
    (0..count / 6).map(|line| format!("{tag} line {line} of output\n")).collect()
}
