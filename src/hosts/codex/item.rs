//! Items: what the model sent and received.

use serde::Deserialize;
use serde_json::Value;

use super::interpret::Interpreter;
use super::record::{Block, Item, Record};
use crate::conversation::{Entry, Kind, Outcome, Part};
use crate::hosts::blocks;

/// How older versions answer, in a subagent's log, the copied call that started it.
pub const WELCOME: &str = "You are the newly spawned agent.";

impl Interpreter<'_, '_> {
    pub fn item(&mut self, record: &Record) -> serde_json::Result<()> {
        match record.payload_kind() {
            // Tool schemas, snapshots and compactions that only the model's maker can read.
            "additional_tools" | "ghost_snapshot" | "compaction" | "compaction_summary" => {}
            "tool_search_output" => self.found_tools(record.payload()?)?,
            _ => self.conversation_item(record.payload()?),
        }
        Ok(())
    }

    fn conversation_item(&mut self, item: Item) {
        match (item.kind.as_str(), item.role.as_deref()) {
            ("message", Some("user")) => return self.user_message(item),
            ("message", Some("developer" | "system")) => return self.developer_message(item),
            _ => {}
        }
        self.memory.prompts.forget();
        self.memory.error = None;
        match item.kind.as_str() {
            "message" => {
                let reply =
                    Entry::new(Kind::Assistant, self.sink.parts(item.content.0, Block::into_part));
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
        self.sink.entry(blocks::call(item.call_id, tool, input.unwrap_or_default()));
    }

    fn result(&mut self, item: Item) {
        let parts = self.sink.parts(item.output.0, Block::into_part);
        let opening = parts.first().and_then(Part::as_text).unwrap_or_default();
        let is_welcome = opening.starts_with(WELCOME);
        let error = reports_failure(opening);
        let receipt = opening.starts_with("{\"agent_id\":").then(|| serde_json::from_str(opening));
        let cut_by_host = parts.iter().filter_map(Part::as_text).any(was_truncated);
        self.sink.entry(Entry { cut_by_host, ..Entry::tool_result(item.call_id, parts, error) });
        if let Some(Ok(receipt)) = receipt {
            self.spawned(&receipt);
        } else if is_welcome {
            self.sink.end_turn(Outcome::Completed);
        }
    }

    /// A tool search's result is the schemas that it loads.
    fn found_tools(&mut self, found: Value) -> serde_json::Result<()> {
        let id = found["call_id"].as_str().map(str::to_owned);
        let tools = serde_json::to_string_pretty(blocks::required(found.get("tools"))?)?;
        self.sink.entry(Entry::tool_result(id, vec![Part::text(tools)], false));
        Ok(())
    }

    fn agent_message(&mut self, item: Item) {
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
            parts[0] = Part::text(payload);
            parts.retain(|part| part.as_text() != Some(""));
        }
        if !parts.is_empty() {
            let kind = if is_task { Kind::Human } else { Kind::Report };
            self.sink.entry(Entry { label: item.author, ..Entry::new(kind, parts) });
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
    let exit_code = preface.find_map(|line| {
        line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
    });
    exit_code.is_some_and(|code| code != "0")
        || FAILURES.iter().any(|start| text.starts_with(start))
}

fn was_truncated(text: &str) -> bool {
    let holds = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
    [
        "Warning: truncated output (original",
        " tokens truncated…",
        " chars truncated…",
        "\n[... omitted ",
    ]
    .into_iter()
    .any(holds)
}
