//! A chat's requests, each of which is one turn.
//!
//! A reply is logged as it was shown, and often also as the model gave it. The second has the
//! calls' arguments and results, so it is read if it is there.

use serde_json::{Value, json};

use crate::conversation::{Entry, Event, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::Sink;
use crate::hosts::time;
use crate::hosts::tools::Tools;

const BOOKKEEPING: &[&str] = &[
    "codeblockUri",
    "command",
    "mcpServersStarting",
    "prepareToolInvocation",
    "progressMessage",
    "progressTaskSerialized",
    "undoStop",
];

pub struct Requests {
    pub left: usize,
}

impl Format for Requests {
    const TOOLS: &'static dyn Tools = &super::VsCode;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        self.left -= 1;
        let mut request: Value = serde_json::from_str(record)?;
        let typed = blocks::required(take_text(&mut take(&mut request, "message"), "text"))?;
        sink.time = time::parse(&request["timestamp"]);
        sink.model(request["modelId"].as_str().unwrap_or_default());
        let attached = items(take(&mut take(&mut request, "variableData"), "variables"));
        let attached = attached.iter().filter_map(attachment);
        sink.say(Kind::Human, [Part::text(typed)].into_iter().chain(attached).collect());
        let outcome = outcome(&request);
        if outcome.is_none() && self.left == 0 {
            // It is rewritten when it ends, so what is there now would not stay true.
            let warning = "the last reply is not finished, and is archived once it is";
            sink.events.push(Event::Warning(warning.into()));
            return Ok(());
        }
        let mut metadata = take(&mut take(&mut request, "result"), "metadata");
        let (mut shown, rounds) =
            (items(take(&mut request, "response")), items(take(&mut metadata, "toolCallRounds")));
        if let Some(last) = rounds.last() {
            // Words that were broken off are in no round.
            let is_tool = |part: &Value| {
                part["kind"] == "toolInvocationSerialized" || part["kind"] == "textEditGroup"
            };
            let after_tools = shown.iter().rposition(is_tool).map(|at| at + 1);
            let ends_in_call = last["toolCalls"].get(0).is_some();
            shown.drain(..after_tools.filter(|_| ends_in_call).unwrap_or(shown.len()));
        }
        rounds.into_iter().for_each(|it| round(it, &mut metadata, sink));
        as_shown(shown, sink);
        sink.say(Kind::Summary, blocks::parts(take(&mut take(&mut metadata, "summary"), "text")));
        sink.end_turn(outcome.unwrap_or(Outcome::Interrupted));
        Ok(())
    }
}

/// `None` while the reply is being written.
fn outcome(request: &Value) -> Option<Outcome> {
    let (state, error) = (&request["modelState"]["value"], &request["result"]["errorDetails"]);
    match error["message"].as_str() {
        _ if request["isCanceled"] == true || *state == 2 => Some(Outcome::Interrupted),
        Some(message) => Some(Outcome::Failed(message.to_owned())),
        None => (request["result"].is_object() || *state == 1).then_some(Outcome::Completed),
    }
}

/// An image or pasted text. Other attachments only point at files.
fn attachment(variable: &Value) -> Option<Part> {
    match (variable["kind"].as_str()?, variable["value"]["$base64"].as_str()) {
        ("image", Some(data)) => Some(blocks::base64_media(variable["mimeType"].as_str(), data)),
        ("image", None) => Some(Part::text("[with an image, which is not archived]")),
        ("paste", _) => variable["code"].as_str().map(Part::text),
        _ => None,
    }
}

fn round(mut round: Value, metadata: &mut Value, sink: &mut Sink) {
    sink.say(Kind::Reasoning, blocks::parts(take(&mut take(&mut round, "thinking"), "text")));
    sink.say(Kind::Assistant, blocks::parts(take(&mut round, "response")));
    for mut call in items(take(&mut round, "toolCalls")) {
        let call = blocks::take_call(&mut call, ["id", "name", "arguments"]);
        let id = call.call.clone();
        sink.entry(call);
        let result = metadata.get_mut("toolCallResults").zip(id.as_ref());
        match result.and_then(|(results, id)| results.get_mut(id)) {
            Some(result) => {
                let parts = items(take(result, "content")).into_iter().flat_map(result_parts);
                sink.entry(Entry::tool_result(id, parts.collect(), false));
            }
            None => sink.lacks_results(),
        }
    }
}

fn result_parts(mut item: Value) -> Vec<Part> {
    /// The text is in the leaves of a tree.
    fn gather(node: &Value, text: &mut String) {
        if node["lineBreakBefore"] == true && !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.push_str(node["text"].as_str().unwrap_or_default());
        node["children"].as_array().into_iter().flatten().for_each(|child| gather(child, text));
    }
    let Some(tree) = item["value"].get("node") else {
        return blocks::parts(item.get_mut("value").map(Value::take).unwrap_or(item));
    };
    let mut text = String::new();
    gather(tree, &mut text);
    blocks::parts(text.into())
}

fn as_shown(parts: Vec<Value>, sink: &mut Sink) {
    let mut words = String::new();
    for mut part in parts {
        let kind = part["kind"].as_str().unwrap_or_default().to_owned();
        let text = match kind.as_str() {
            "" => part["value"].as_str().map(str::to_owned),
            "inlineReference" => reference(&part).map(|name| format!("`{name}`")),
            kind => BOOKKEEPING.contains(&kind).then(String::new),
        };
        if let Some(text) = text {
            words += &text;
            continue;
        }
        sink.say(Kind::Assistant, vec![Part::text(std::mem::take(&mut words))]);
        match kind.as_str() {
            "thinking" => sink.say(Kind::Reasoning, blocks::parts(take(&mut part, "value"))),
            "toolInvocationSerialized" => shown_call(part, sink),
            "textEditGroup" => {
                let edits = items(take(&mut part, "edits")).into_iter().flat_map(items);
                let code: Vec<_> =
                    edits.filter_map(|mut edit| take_text(&mut edit, "text")).collect();
                let arguments = json!({"filePath": part["uri"]["path"], "code": code.join("\n")});
                sink.entry(Entry::tool_call(None, "edit", arguments));
                sink.lacks_results();
            }
            kind => sink.keep_raw(&format!("{kind} part"), &part.to_string()),
        }
    }
    sink.say(Kind::Assistant, vec![Part::text(words)]);
}

fn reference(part: &Value) -> Option<&str> {
    let target = &part["inlineReference"];
    let names = [&part["name"], &target["name"], &target["path"], &target["uri"]["path"]];
    names.into_iter().find_map(Value::as_str)
}

/// Only a command, a list of tasks and an MCP tool are shown with their arguments or result.
fn shown_call(mut part: Value, sink: &mut Sink) {
    let (id, tool) = (take_text(&mut part, "toolCallId"), take_text(&mut part, "toolId"));
    let (data, details) = (&part["toolSpecificData"], &part["resultDetails"]);
    let message = &part["invocationMessage"];
    let arguments = match (&data["commandLine"]["original"], &details["input"], &data["todoList"]) {
        (Value::String(command), ..) => json!({"command": command}),
        (_, input @ Value::String(_), _) => input.clone(),
        (.., list @ Value::Array(_)) => json!({"todoList": list}),
        _ => json!({"description": message.get("value").unwrap_or(message)}),
    };
    sink.entry(blocks::call(id.clone(), tool.unwrap_or_default(), arguments));
    let outputs = [&data["terminalCommandOutput"]["text"], &data["result"], &details["output"]];
    match outputs.into_iter().find(|output| !output.is_null()) {
        Some(output) => {
            let parts = items(output.clone()).into_iter().flat_map(result_parts).collect();
            sink.entry(Entry::tool_result(id, parts, details["isError"] == true));
        }
        None => sink.lacks_results(),
    }
}
