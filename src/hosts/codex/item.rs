//! Items: what the model sent and received.

use serde::Deserialize;
use serde_json::Value;

use super::record::{Block, Item, Record};
use super::state::Interpreter;
use super::tools::exit_code;
use crate::conversation::{Entry, Kind, Outcome, Part};
use crate::hosts::blocks;

/// How older versions answer, in a subagent's log, the copied call that started it.
pub const WELCOME: &str = "You are the newly spawned agent.";

/// Fields of an item or a block that say nothing of their own.
const FLAGS: [&str; 5] = ["detail", "execution", "phase", "recipient", "status"];

/// Tool schemas, snapshots and compactions that only the model's maker can read.
const OPAQUE: [&str; 7] = [
    "additional_tools",
    "compaction",
    "compaction_summary",
    "compaction_trigger",
    "configuration_update",
    "context_compaction",
    "ghost_snapshot",
];

impl Interpreter<'_, '_> {
    pub fn item(&mut self, record: Record) -> serde_json::Result<()> {
        if OPAQUE.contains(&record.payload_kind.as_str()) {
            return Ok(());
        }
        let mut item = record.into_item()?;
        let unknown = std::mem::take(&mut item.unknown);
        if item.kind == "tool_search_output" {
            // Its result is the schemas that it loads.
            let tools = serde_json::to_string_pretty(blocks::required(unknown.get("tools"))?)?;
            self.complete(Entry::tool_result(item.call_id, vec![Part::text(tools)], false));
            return Ok(());
        }
        self.memory.is_final = unknown.get("phase").is_some_and(|it| it == "final_answer");
        self.conversation_item(item);
        if self.sink.is_understood {
            self.sink.fields_beyond(&FLAGS, &unknown);
        }
        Ok(())
    }

    fn conversation_item(&mut self, mut item: Item) {
        for block in [&item.content, &item.output, &item.summary].iter().flat_map(|list| &list.0) {
            self.sink.fields_beyond(&FLAGS, &block.unknown);
        }
        match (item.kind.as_str(), item.role.as_deref()) {
            ("message", Some("user")) => return self.user_message(item),
            ("message", Some("developer" | "system")) => return self.developer_message(item),
            _ => {}
        }
        self.memory.prompts.forget();
        self.memory.error = None;
        match item.kind.as_str() {
            "message" => {
                let sources = item.content.0.iter_mut().map(|block| block.annotations.take());
                let sources: Vec<_> = sources.filter_map(Part::citations).collect();
                let mut reply =
                    Entry::new(Kind::Assistant, self.sink.parts(item.content.0, Block::into_part));
                reply.parts.extend(sources);
                self.memory.reply =
                    Some(reply.at(self.sink.time)).filter(|reply| !blocks::is_blank(reply));
            }
            "reasoning" => {
                let blocks = item.summary.0.into_iter().chain(item.content.0);
                self.sink.say(Kind::Reasoning, blocks.filter_map(Block::into_part).collect());
            }
            "function_call" | "custom_tool_call" | "local_shell_call" | "tool_search_call"
            | "web_search_call" => self.call(item),
            "function_call_output" | "custom_tool_call_output" => self.result(item),
            "image_generation_call" => {
                let input = serde_json::json!({"prompt": item.revised_prompt});
                self.sink.newly_read(Entry::tool_call(item.id.clone(), "image_generation", input));
                let image = item.result.as_str().filter(|data| !data.is_empty());
                let image = image.map(|data| blocks::base64_media(Some("image/png"), data));
                self.sink.newly_read(Entry::tool_result(item.id, Vec::from_iter(image), false));
            }
            "agent_message" => self.agent_message(item),
            _ => self.sink.is_understood = false,
        }
    }

    fn call(&mut self, item: Item) {
        let name = item.name.unwrap_or_else(|| item.kind.trim_end_matches("_call").to_owned());
        let tool = match item.namespace.filter(|namespace| namespace.starts_with("mcp__")) {
            Some(server) => format!("{}__{name}", server.trim_end_matches('_')),
            None => name,
        };
        let input = [item.arguments, item.input, item.action].into_iter().find(|v| !v.is_null());
        let script = input.as_ref().and_then(Value::as_str).unwrap_or_default();
        self.memory.sets_goal = tool == "create_goal" || script.contains("tools.create_goal");
        self.memory.calls.open(item.call_id.clone());
        self.sink.entry(blocks::call(item.call_id, tool, input.unwrap_or_default()));
    }

    fn result(&mut self, item: Item) {
        let parts = self.sink.parts(item.output.0, Block::into_part);
        let opening = parts.first().and_then(Part::as_text).unwrap_or_default();
        let is_welcome = opening.starts_with(WELCOME);
        let error = reports_failure(opening);
        let receipt = opening.starts_with("{\"agent_id\":").then(|| serde_json::from_str(opening));
        let cut_by_host = parts.iter().filter_map(Part::as_text).any(was_truncated);
        let result = Entry { cut_by_host, ..Entry::tool_result(item.call_id, parts, error) };
        if let (None, Some(name)) = (&result.call, item.name) {
            // The host tells the model something, such as its goal, in the form of a result.
            return self.sink.entry(Entry { kind: Kind::Injected, ..result }.labelled(name));
        }
        self.complete(result);
        if let Some(Ok(receipt)) = receipt {
            self.spawned(&receipt);
        } else if is_welcome {
            self.sink.end_turn(Outcome::Completed);
        }
    }

    fn complete(&mut self, mut result: Entry) {
        self.memory.calls.complete(&mut result, self.sink);
        self.sink.entry(result);
    }

    pub fn agent_message(&mut self, item: Item) {
        let mut blocks = item.content.0;
        for block in &mut blocks {
            block.text = block.text.take().or(block.encrypted_content.take());
        }
        let mut parts = self.sink.parts(blocks, Block::into_part);
        let opening = parts.first().and_then(Part::as_text).unwrap_or_default();
        let is_task = opening.starts_with("Message Type: NEW_TASK");
        // The header only repeats who writes to whom.
        if let Some((header, payload)) = opening.split_once("\nPayload:\n")
            && header.starts_with("Message Type: ")
            && (parts.len() > 1 || !payload.is_empty())
        {
            self.sink.inject("message-header", &opening[..opening.len() - payload.len()]);
            parts[0] = Part::text(payload);
            parts.retain(|part| part.as_text() != Some(""));
        }
        if !parts.is_empty() {
            self.memory.has_tasks_apart |= is_task;
            let label = if is_task { Some(Entry::PARENT.to_owned()) } else { item.author };
            self.sink.entry(Entry { label, ..Entry::new(Kind::Report, parts) });
        }
    }
}

/// Results have no error flag, but the host's own lines above a tool's output tell.
fn reports_failure(text: &str) -> bool {
    const FAILURES: [&str; 7] = [
        "Script failed",
        "apply_patch verification failed",
        "collab spawn failed",
        "exec_command failed",
        "failed to parse function arguments",
        "unsupported call",
        "write_stdin failed",
    ];
    #[derive(Deserialize)]
    struct Structured {
        metadata: Value,
    }
    if text.starts_with("{\"output\":") {
        let result = serde_json::from_str::<Structured>(text).ok();
        return result.and_then(|r| r.metadata["exit_code"].as_i64()).is_some_and(|code| code != 0);
    }
    let mut preface = text.lines().take(8).take_while(|line| *line != "Output:");
    preface.find_map(exit_code).is_some_and(|code| code != "0")
        || FAILURES.iter().any(|start| text.starts_with(start))
}

fn was_truncated(text: &str) -> bool {
    const MARKS: [&str; 4] = [
        "Warning: truncated output (original",
        " tokens truncated…",
        " chars truncated…",
        "\n[... omitted ",
    ];
    MARKS.iter().any(|mark| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some())
}
