//! Turns one record into events. Most things are logged twice, as an item and as an event: items
//! give the conversation, and events its turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::prompt::Prompts;
use super::record::{Block, Record, kind_of};
use crate::conversation::{Entry, Event, Fact, Outcome};
use crate::hosts::blocks::{Blocks, required};
use crate::hosts::sink::{Sink, Stage};

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub prompts: Prompts,
    pub review: super::plan::Review,
    /// The host has marked a turn's start, and not yet its end.
    pub in_task: bool,
    /// The error that the open turn last met, if nothing has happened since.
    pub error: Option<String>,
    window: usize,
    pub folder: Option<String>,
    /// The last reply, until the next records show whether it was the summary of a compaction.
    pub reply: Option<Entry>,
}

impl Memory {
    pub fn is_holding(&self) -> bool {
        self.reply.is_some()
    }
}

/// Reads one record.
pub struct Interpreter<'a, 'b> {
    pub memory: &'a mut Memory,
    pub sink: &'a mut Sink<'b>,
    /// The record is part of a copy of the parent's history.
    pub in_copy: bool,
}

impl Interpreter<'_, '_> {
    pub fn read(&mut self, record: &Record) -> serde_json::Result<()> {
        if self.memory.reply.is_some() && !may_precede_compaction(record) {
            self.release_reply();
        }
        match record.kind.as_str() {
            "response_item" => self.item(record)?,
            "event_msg" => self.event(record)?,
            "turn_context" => self.context(record.payload()?),
            "compacted" => {
                self.compacted(record.payload::<Compaction>().unwrap_or_default().message)
            }
            "session_meta"
            | "state"
            | "world_state"
            | "token_usage_record"
            | "inter_agent_communication_metadata" => {}
            _ => self.sink.is_understood = false,
        }
        Ok(())
    }

    /// Gives whatever was waiting for later records.
    pub fn release(&mut self) {
        self.release_reply();
    }

    fn release_reply(&mut self) {
        if let Some(reply) = self.memory.reply.take() {
            let plan = reply.texts().filter_map(super::plan::proposed_in).last();
            self.sink.entry(reply);
            self.memory.review.propose(plan, self.sink);
        }
    }

    /// The summary is empty when the model's maker did the compacting.
    fn compacted(&mut self, summary: String) {
        let reply = self.memory.reply.take_if(|_| !summary.is_empty());
        self.release_reply();
        self.sink
            .inject("compaction-summary", reply.map_or(summary, |reply| reply.texts().collect()));
    }

    fn context(&mut self, context: Context) {
        if let Some(folder) = context.cwd.filter(|_| !self.in_copy)
            && self.memory.folder.replace(folder.clone()).is_some_and(|last| last != folder)
        {
            self.sink.events.push(Event::Moved(folder.into()));
        }
        self.sink.model(&context.model.unwrap_or_default());
        if let Some(mode) = context.collaboration_mode.and_then(|mode| mode.mode) {
            self.sink.planning(mode == "plan");
        }
    }

    fn event(&mut self, record: &Record) -> serde_json::Result<()> {
        let fields = || record.payload::<Value>();
        match record.payload_kind() {
            "task_started" | "turn_started" => self.start_turn(&fields()?),
            "task_complete" | "turn_complete" => {
                let error = fields()?.get_mut("error").map(Value::take).unwrap_or_default();
                let why = error["message"].as_str().or(error.as_str()).map(str::to_owned);
                let why = why.or(self.memory.error.take());
                self.end_turn(why.map_or(Outcome::Completed, Outcome::Failed));
            }
            "turn_aborted" => self.end_turn(Outcome::Interrupted),
            "error" => {
                self.memory.error = Some(required(fields()?["message"].as_str())?.to_owned())
            }
            "thread_rolled_back" => {
                self.sink.rewind(required(fields()?["num_turns"].as_u64())? as usize)
            }
            "token_count" => self.usage(
                record
                    .payload::<TokenCount>()
                    .ok()
                    .and_then(|count| count.info)
                    .unwrap_or_default(),
            ),
            "user_message" => {
                self.confirm_prompt(required(fields()?["message"].as_str())?.to_owned())
            }
            "item_completed" => self.completed(record.payload::<Completed>()?.item.get())?,
            "sub_agent_activity" | "collab_agent_spawn_end" => self.spawned(&fields()?),
            kind if is_display_copy(kind) => {}
            kind => self.sink.events.push(Event::Unknown(format!("event_msg/{kind}"))),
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
                self.confirm_item(blocks.into_iter().filter_map(|block| block.text).collect());
            }
            "SubAgentActivity" => self.spawned(&serde_json::from_str(item)?),
            _ => {}
        }
        Ok(())
    }

    fn start_turn(&mut self, event: &Value) {
        self.end_unclosed_turn();
        self.memory.in_task = true;
        self.window(event["model_context_window"].as_u64().map(|tokens| tokens as usize));
        if let Some(mode) = event["collaboration_mode_kind"].as_str() {
            self.sink.planning(mode == "plan");
        }
    }

    fn end_turn(&mut self, outcome: Outcome) {
        (self.memory.in_task, self.memory.error) = (false, None);
        self.memory.prompts.forget();
        self.sink.end_turn(outcome);
    }

    pub fn end_unclosed_turn(&mut self) {
        match self.memory.error.take() {
            Some(why) => self.end_turn(Outcome::Failed(why)),
            None if self.memory.in_task && self.sink.stage() == Stage::Asked => {
                self.end_turn(Outcome::Interrupted);
            }
            None => self.sink.end_unclosed_turn(),
        }
    }

    fn usage(&mut self, info: UsageInfo) {
        self.window(info.model_context_window);
        self.sink.request_size(info.last_token_usage.map_or(0, |usage| usage.input_tokens));
    }

    fn window(&mut self, tokens: Option<usize>) {
        if let Some(tokens) = tokens.filter(|&tokens| tokens > 0 && tokens != self.memory.window) {
            self.memory.window = tokens;
            self.sink.fact(Fact::Window(tokens));
        }
    }

    /// Takes note of the child that an event or a result names, if it has just started.
    pub fn spawned(&mut self, news: &Value) {
        let ids = ["agent_thread_id", "new_thread_id", "agent_id"];
        let child = ids.iter().find_map(|key| news[key].as_str());
        let started = news["kind"].as_str().is_none_or(|kind| kind == "started");
        if let Some(child) = child.filter(|_| started && !self.in_copy) {
            self.sink.subagent(child.to_owned());
        }
    }
}

/// Whether a record may stand between a summary, logged as a reply, and its compaction.
fn may_precede_compaction(record: &Record) -> bool {
    let item = || record.payload::<Completed>().map_or("", |event| kind_of(event.item.get()));
    match record.payload_kind() {
        "token_count" | "agent_message" => record.kind == "event_msg",
        "item_completed" => matches!(item(), "AgentMessage" | "ContextCompaction"),
        _ => matches!(record.kind.as_str(), "token_usage_record" | "compacted"),
    }
}

/// Events that repeat an item for display, or only report on the host.
fn is_display_copy(kind: &str) -> bool {
    ["_begin", "_end", "_delta", "_request", "_review_mode"].iter().any(|end| kind.ends_with(end))
        || ["agent_", "item_", "thread_", "undo_"].iter().any(|start| kind.starts_with(start))
        || matches!(
            kind,
            "context_compacted"
                | "guardian_assessment"
                | "plan_update"
                | "stream_error"
                | "turn_diff"
                | "view_image_tool_call"
                | "warning"
        )
}

#[derive(Default, Deserialize)]
struct Compaction {
    message: String,
}

#[derive(Deserialize)]
struct Context {
    cwd: Option<String>,
    model: Option<String>,
    collaboration_mode: Option<Mode>,
}

#[derive(Deserialize)]
struct Mode {
    mode: Option<String>,
}

#[derive(Deserialize)]
struct Completed<'a> {
    #[serde(borrow)]
    item: &'a RawValue,
}

#[derive(Deserialize)]
struct TokenCount {
    info: Option<UsageInfo>,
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
