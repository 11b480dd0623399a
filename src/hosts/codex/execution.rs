//! The host's own record of what a tool did.
//!
//! It is fuller than a result that was cut, and it is the only record of the calls that a script
//! makes. It is logged first, so it waits for the result, and adds only what that lacks.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::{Entry, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::sink::Sink;

/// The calls that await their results, and what is known of them so far.
#[derive(Default, Serialize, Deserialize)]
pub struct OpenCalls {
    ids: Vec<String>,
    #[serde(skip)]
    executions: Vec<Execution>,
}

struct Execution {
    id: String,
    tool: String,
    /// In the words of the host's own results.
    preface: Option<String>,
    output: Vec<Part>,
    failed: bool,
}

impl Execution {
    /// From an event, or from the item that newer versions log in its place.
    fn of(kind: &str, mut event: Value) -> Self {
        let id = take_text(&mut event, "call_id").or_else(|| take_text(&mut event, "id"));
        let mut result = take(&mut event, "result");
        let error = [take(&mut result, "Err"), take(&mut take(&mut event, "error"), "message")];
        let mut result = result.get_mut("Ok").map(Value::take).unwrap_or(result);
        let failed = event["exit_code"].as_i64().is_some_and(|code| code != 0)
            || event["status"] == "failed"
            || event["success"] == false
            || result["isError"] == true
            || error.iter().any(Value::is_string);
        let streams = match take(&mut event, "aggregated_output") {
            both @ Value::String(_) => vec![both],
            _ => vec![take(&mut event, "stdout"), take(&mut event, "stderr")],
        };
        let output = (streams.into_iter().chain(items(take(&mut result, "content"))).chain(error))
            .chain([take(&mut result, "structuredContent"), take(&mut event, "results")]);
        let output = output.filter(|value| !value.is_null() && *value != "").map(part).collect();

        let words: Vec<_> =
            items(take(&mut event, "command")).into_iter().map(blocks::as_words).collect();
        let command = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
        let preface = format!("Command: {command}\nExit code: {}\nOutput:\n", event["exit_code"]);
        let called = event.get("invocation").unwrap_or(&event);
        let tool = match (called["server"].as_str().zip(called["tool"].as_str()), kind) {
            (Some((server, tool)), _) => format!("mcp__{server}__{tool}"),
            (_, "FileChange" | "patch_apply_end") => "apply_patch".to_owned(),
            (_, "WebSearch" | "web_search_end") => "web_search".to_owned(),
            _ => "exec_command".to_owned(),
        };
        let preface = (!words.is_empty()).then_some(preface);
        Self { id: id.unwrap_or_default(), tool, preface, output, failed }
    }

    fn is_in_script(&self) -> bool {
        self.id.starts_with("exec-")
    }

    /// Drops what a result repeats, whether as it stands or inside a JSON string.
    fn without(mut self, result: &Entry) -> Self {
        let holds = |text: &str| result.texts().any(|said| said.contains(text));
        let is_repeated = |text: &str| {
            holds(text.trim()) || holds(Value::from(text).to_string().trim_matches('"'))
        };
        self.output.retain(|part| {
            !part.as_text().is_some_and(is_repeated) && !result.parts.contains(part)
        });
        self
    }

    /// Outside a script, the model was given this in pieces as it came, or never.
    fn emit_alone(self, sink: &mut Sink) {
        if self.is_in_script() || self.tool == "web_search" && !self.output.is_empty() {
            return self.emit(sink);
        }
        let output = self.output.iter().filter_map(Part::as_text);
        sink.inject("command-output", output.collect::<String>());
    }

    /// Gives a result with no call, since the script is the call.
    fn emit(mut self, sink: &mut Sink) {
        if let Some(mut text) = self.preface {
            text.extend(self.output.iter().filter_map(Part::as_text));
            self.output = vec![Part::text(text)];
        }
        sink.newly_read(
            Entry::tool_result(Some(self.id), self.output, self.failed).labelled(self.tool),
        );
    }
}

fn part(mut block: Value) -> Part {
    match (block["data"].as_str(), block["mimeType"].as_str()) {
        (Some(data), media_type @ Some(_)) => blocks::base64_media(media_type, data),
        _ if block["type"] == "text" => {
            Part::text(take_text(&mut block, "text").unwrap_or_default())
        }
        _ => Part::text(blocks::as_words(block)),
    }
}

impl OpenCalls {
    pub fn is_holding(&self) -> bool {
        !self.executions.is_empty()
    }

    pub fn open(&mut self, id: Option<String>) {
        self.ids.extend(id);
    }

    pub fn executed(&mut self, kind: &str, event: Value, sink: &mut Sink) {
        let execution = Execution::of(kind, event);
        if self.ids.contains(&execution.id) || execution.is_in_script() && !self.ids.is_empty() {
            self.executions.push(execution);
        } else {
            execution.emit_alone(sink);
        }
    }

    /// Completes `result` from its own execution, and gives those of a script before it.
    pub fn complete(&mut self, result: &mut Entry, sink: &mut Sink) {
        self.ids.retain(|id| Some(id) != result.call.as_ref());
        for execution in std::mem::take(&mut self.executions) {
            if execution.is_in_script() {
                execution.without(result).emit(sink);
            } else if Some(&execution.id) == result.call.as_ref() {
                let output = execution.without(result).output;
                let whole: Vec<_> = output.iter().filter_map(Part::as_text).collect();
                let whole = (!whole.is_empty()).then(|| Part::original(whole.join("\n").into()));
                result.parts.extend(whole);
            } else {
                self.executions.push(execution);
            }
        }
    }

    pub fn release(&mut self, sink: &mut Sink) {
        self.executions.drain(..).for_each(|execution| execution.emit_alone(sink));
    }

    /// The log ends here for now, so only what will keep its place once it grows is given.
    pub fn release_scripts(&mut self, sink: &mut Sink) {
        self.executions.extract_if(.., |it| it.is_in_script()).for_each(|it| it.emit(sink));
    }

    /// No result will come.
    pub fn close(&mut self, sink: &mut Sink) {
        self.ids.clear();
        self.release(sink);
    }
}
