//! Turns one record into events. Most things are logged twice, as an item and as an event: items
//! give the conversation, and events its turns.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::find::Home;
use super::prompt::Prompts;
use super::record::{Block, Record, sort_of};
use crate::conversation::{Event, Fact, Outcome};
use crate::hosts::blocks::Blocks;
use crate::hosts::tracker::{Sink, Stage};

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
    /// The summary of the coming compaction has been emitted.
    pub summarised: bool,
}

/// Reads one record. A method gives `None` if some of the record was not understood.
pub struct Interpreter<'a> {
    pub home: &'a Home,
    pub memory: &'a mut Memory,
    pub sink: Sink<'a>,
    /// The record is part of a copy of the parent's history.
    pub in_copy: bool,
    /// The record is a reply only in form.
    pub is_summary: bool,
}

impl Interpreter<'_> {
    pub fn is_reply(record: &Record) -> bool {
        #[derive(Deserialize)]
        struct Spoken<'a> {
            role: &'a str,
        }
        record.sort == "response_item"
            && record.payload_sort() == "message"
            && record.payload::<Spoken>().is_some_and(|message| message.role == "assistant")
    }

    /// A compaction's summary, which is empty when the model's maker did the compacting.
    pub fn summary_in(compaction: &Record) -> String {
        #[derive(Deserialize)]
        struct Compaction {
            message: String,
        }
        compaction.payload::<Compaction>().map(|payload| payload.message).unwrap_or_default()
    }

    pub fn take(&mut self, record: &Record) -> Option<()> {
        match record.sort.as_str() {
            "response_item" => self.item(record)?,
            "event_msg" => self.event(record)?,
            "turn_context" => self.context(record.payload()?),
            "compacted" => {
                if !std::mem::take(&mut self.memory.summarised) {
                    self.sink.inject("compaction-summary", Self::summary_in(record));
                }
            }
            "session_meta"
            | "state"
            | "world_state"
            | "token_usage_record"
            | "inter_agent_communication_metadata" => {}
            _ => return None,
        }
        Some(())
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

    fn event(&mut self, record: &Record) -> Option<()> {
        let fields = || record.payload::<Value>();
        match record.payload_sort() {
            "task_started" | "turn_started" => self.start_turn(&fields()?),
            "task_complete" | "turn_complete" => {
                let error = fields()?.get_mut("error").map(Value::take).unwrap_or_default();
                let why = error["message"].as_str().or(error.as_str()).map(str::to_owned);
                let why = why.or(self.memory.error.take());
                self.end_turn(why.map_or(Outcome::Completed, Outcome::Failed));
            }
            "turn_aborted" => self.end_turn(Outcome::Interrupted),
            "error" => self.memory.error = Some(fields()?["message"].as_str()?.to_owned()),
            "thread_rolled_back" => self.sink.rewind(fields()?["num_turns"].as_u64()? as usize),
            "token_count" => self.usage(
                record.payload::<TokenCount>().and_then(|count| count.info).unwrap_or_default(),
            ),
            "user_message" => self.confirm_prompt(fields()?["message"].as_str()?.to_owned()),
            "item_completed" => self.completed(record.payload::<Completed>()?.item.get())?,
            "sub_agent_activity" | "collab_agent_spawn_end" => self.spawned(&fields()?),
            sort if is_display_copy(sort) => {}
            sort => self.sink.events.push(Event::Unknown(format!("event_msg/{sort}"))),
        }
        Some(())
    }

    fn completed(&mut self, item: &str) -> Option<()> {
        #[derive(Deserialize)]
        struct UserMessage {
            content: Blocks<Block>,
        }
        match sort_of(item) {
            "UserMessage" => {
                let blocks = serde_json::from_str::<UserMessage>(item).ok()?.content.0;
                self.confirm_item(blocks.into_iter().filter_map(|block| block.text).collect());
            }
            "SubAgentActivity" => self.spawned(&serde_json::from_str(item).ok()?),
            _ => {}
        }
        Some(())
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
            self.sink.events.push(Event::Fact(Fact::Window(tokens)));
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

/// Events that repeat an item for display, or only report on the host.
fn is_display_copy(sort: &str) -> bool {
    ["_begin", "_end", "_delta", "_request", "_review_mode"].iter().any(|end| sort.ends_with(end))
        || ["agent_", "item_", "thread_", "undo_"].iter().any(|start| sort.starts_with(start))
        || matches!(
            sort,
            "context_compacted"
                | "guardian_assessment"
                | "plan_update"
                | "stream_error"
                | "turn_diff"
                | "view_image_tool_call"
                | "warning"
        )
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
