//! Turns one record into events. Most things are logged twice, as an item and as an event: items
//! give the conversation, and events its turns.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{Block, ITEM, Record, kind_of};
use super::repeats::Form;
use super::state::Interpreter;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, Blocks, required};

impl Interpreter<'_, '_> {
    pub fn read(&mut self, record: Record) -> serde_json::Result<()> {
        if self.memory.reply.is_some() && !may_precede_compaction(&record) {
            self.release_reply();
        }
        match record.kind.as_str() {
            ITEM => self.item(record)?,
            "event_msg" => self.event(&record)?,
            "turn_context" => self.context(&record.payload()?),
            "compacted" => {
                self.compacted(record.payload::<Compaction>().unwrap_or_default().message)
            }
            "inter_agent_communication" => {
                let item = record.payload()?;
                self.sink.is_newly_read = true;
                self.agent_message(item);
            }
            "realtime_item" => self.spoken(&record.payload()?),
            "session_meta" => {
                let meta: Value = record.payload()?;
                let prompt =
                    meta["base_instructions"]["text"].as_str().or(meta["instructions"].as_str());
                self.sink.inject("system-prompt", prompt.unwrap_or_default());
            }
            // Settings, counts, and what other records repeat for the model.
            "state"
            | "world_state"
            | "token_usage_record"
            | "inter_agent_communication_metadata"
            | "dynamic_tools_updated"
            | "retained_context"
            | "security_risk_score" => {}
            _ => self.sink.is_understood = false,
        }
        Ok(())
    }

    /// The summary is empty when the model's maker did the compacting.
    fn compacted(&mut self, summary: String) {
        let reply = self.memory.reply.take_if(|_| !summary.is_empty());
        self.release_reply();
        let Some(reply) = reply else {
            return self.sink.say(Kind::Summary, vec![Part::text(summary)]);
        };
        let preface = summary.replacen(&reply.texts().collect::<String>(), "", 1);
        self.sink.say(Kind::Summary, reply.parts);
        self.sink.inject("summary-preface", preface);
    }

    /// What was said aloud in voice mode.
    fn spoken(&mut self, item: &Value) {
        if let Some(text) = item["text"].as_str().filter(|_| item["type"] == "transcript_segment") {
            let kind = if item["role"] == "user" { Kind::Human } else { Kind::Assistant };
            self.sink.newly_read(Entry::of_text(kind, text).labelled("voice"));
        }
    }

    /// The objective is logged nowhere else as the user's, unless the model set it.
    fn goal(&mut self, status: &str, objective: &str) {
        let is_typed =
            self.sink.is_new_goal(objective) && !std::mem::take(&mut self.memory.sets_goal);
        if is_typed && status == "active" && !objective.is_empty() {
            self.sink.newly_read(Entry::of_text(Kind::Human, format!("/goal {objective}")));
        }
        self.sink.goal(status, objective);
    }

    fn context(&mut self, context: &Value) {
        if let Some(folder) = context["cwd"].as_str().filter(|_| !self.in_copy)
            && self.memory.folder.replace(folder.into()).is_some_and(|last| last != folder)
        {
            self.sink.events.push(Event::Moved(folder.into()));
        }
        self.sink.model(context["model"].as_str().unwrap_or_default());
        if let Some(mode) = context["collaboration_mode"]["mode"].as_str() {
            self.sink.planning(mode == "plan");
        }
    }

    fn event(&mut self, record: &Record) -> serde_json::Result<()> {
        let fields = || record.payload::<Value>();
        match record.payload_kind.as_str() {
            "task_started" | "turn_started" => self.start_turn(&fields()?),
            "task_complete" | "turn_complete" => {
                let error = &fields()?["error"];
                let why = error["message"].as_str().or(error.as_str()).map(str::to_owned);
                let why = why.or(self.memory.error.take());
                self.end_turn(why.map_or(Outcome::Completed, Outcome::Failed));
            }
            "turn_aborted" => self.end_turn(Outcome::Interrupted),
            "error" => {
                self.memory.error = Some(required(fields()?["message"].as_str())?.to_owned())
            }
            "thread_rolled_back" => {
                self.sink.rewind(required(blocks::count(&fields()?["num_turns"]))?)
            }
            "token_count" => {
                let TokenCount { info } = record.payload().unwrap_or_default();
                self.window(info.model_context_window);
                self.sink.request_size(info.last_token_usage.map_or(0, |usage| usage.input_tokens));
            }
            "thread_goal_updated" => {
                let goal = &fields()?["goal"];
                let objective = required(goal["objective"].as_str())?;
                self.goal(goal["status"].as_str().unwrap_or("active"), objective);
            }
            "thread_name_updated" => {
                self.sink.fact(Fact::Title(required(fields()?["thread_name"].as_str())?.into()))
            }
            kind @ ("exec_command_end" | "mcp_tool_call_end" | "patch_apply_end"
            | "web_search_end") => self.memory.calls.executed(kind, fields()?, self.sink),
            kind @ ("warning"
            | "stream_error"
            | "guardian_warning"
            | "deprecation_notice"
            | "guardian_assessment") => self.sink.inject(kind, record.payload),
            "user_message" => {
                self.confirm(required(fields()?["message"].as_str())?.to_owned(), Form::Event)
            }
            "item_completed" => self.completed(record.payload::<Completed>()?.item.get())?,
            "sub_agent_activity" | "collab_agent_spawn_end" => self.spawned(&fields()?),
            kind if is_display_copy(kind) => {}
            _ => self.sink.is_understood = false,
        }
        Ok(())
    }

    fn completed(&mut self, item: &str) -> serde_json::Result<()> {
        #[derive(Deserialize)]
        struct UserMessage {
            content: Blocks<Block>,
        }
        match kind_of(item) {
            "UserMessage" => {
                let blocks = serde_json::from_str::<UserMessage>(item)?.content.0;
                let text = blocks.into_iter().filter_map(|block| block.text).collect();
                self.confirm(text, Form::CompletedItem);
            }
            "SubAgentActivity" => self.spawned(&serde_json::from_str(item)?),
            kind @ ("CommandExecution" | "McpToolCall" | "FileChange" | "WebSearch") => {
                self.memory.calls.executed(kind, serde_json::from_str(item)?, self.sink)
            }
            // Each repeats an item.
            "AgentMessage"
            | "CollabAgentToolCall"
            | "ContextCompaction"
            | "DynamicToolCall"
            | "EnteredReviewMode"
            | "ExitedReviewMode"
            | "FunctionCallOutput"
            | "HookPrompt"
            | "ImageGeneration"
            | "ImageView"
            | "Plan"
            | "Reasoning" => {}
            kind @ "Extension" => self.sink.inject(kind, item),
            _ => self.sink.is_understood = false,
        }
        Ok(())
    }

    fn start_turn(&mut self, event: &Value) {
        self.memory.calls.close(self.sink);
        self.end_unclosed_turn();
        self.memory.in_task = true;
        self.window(blocks::count(&event["model_context_window"]));
        if let Some(mode) = event["collaboration_mode_kind"].as_str() {
            self.sink.planning(mode == "plan");
        }
    }

    fn window(&mut self, tokens: Option<usize>) {
        if let Some(tokens) = tokens.filter(|&tokens| tokens > 0 && tokens != self.memory.window) {
            self.memory.window = tokens;
            self.sink.fact(Fact::Window(tokens));
        }
    }
}

/// Whether a record may stand between a summary, logged as a reply, and its compaction.
fn may_precede_compaction(record: &Record) -> bool {
    let item = || record.payload::<Completed>().map_or("", |event| kind_of(event.item.get()));
    match record.payload_kind.as_str() {
        "token_count" | "agent_message" => record.kind == "event_msg",
        "item_completed" => matches!(item(), "AgentMessage" | "ContextCompaction"),
        _ => matches!(record.kind.as_str(), "token_usage_record" | "compacted"),
    }
}

/// Events that repeat an item for display, or only report on the host.
fn is_display_copy(kind: &str) -> bool {
    const FAMILIES: [&str; 13] = [
        "agent_message",
        "agent_reasoning",
        "auth_recovery_",
        "collab_",
        "dynamic_tool_call_",
        "environment_",
        "hook_",
        "image_generation_",
        "mcp_startup_",
        "model_",
        "raw_response_",
        "realtime_conversation_",
        "undo_",
    ];
    ["_begin", "_delta", "_request", "_review_mode"].iter().any(|end| kind.ends_with(end))
        || FAMILIES.iter().any(|start| kind.starts_with(start))
        || matches!(
            kind,
            "context_compacted"
                | "elicitation_abandoned"
                | "item_started"
                | "patch_apply_updated"
                | "plan_update"
                | "request_permissions"
                | "request_user_input"
                | "safety_buffering"
                | "session_configured"
                | "shutdown_complete"
                | "terminal_interaction"
                | "thread_queue_changed"
                | "thread_settings_applied"
                | "turn_diff"
                | "turn_moderation_metadata"
                | "view_image_tool_call"
        )
}

#[derive(Default, Deserialize)]
struct Compaction {
    message: String,
}

#[derive(Deserialize)]
struct Completed<'a> {
    #[serde(borrow)]
    item: &'a RawValue,
}

#[derive(Default, Deserialize)]
struct TokenCount {
    info: UsageInfo,
}

#[derive(Default, Deserialize)]
struct UsageInfo {
    last_token_usage: Option<Usage>,
    model_context_window: Option<usize>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: usize,
}
