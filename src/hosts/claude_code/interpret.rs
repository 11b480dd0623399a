//! Turns one record of a conversation into events.

use serde::{Deserialize, Serialize};

use super::plan::Review;
use super::prompt::{self, Author};
use super::queue::Queue;
use super::record::{self, Block, Message, Record, parse};
use super::{attachment, result};
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part, SessionKey};
use crate::hosts::blocks::{self, required};
use crate::hosts::sink::{Sink, Stage};

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    review: Review,
    pub queue: Queue,
    /// The open turn is so far only a command, which the model may never answer.
    in_command: bool,
    /// Why the request that is being retried failed.
    retrying: Option<String>,
    title: Naming,
    /// Summaries, by the message that each ends at. Most are of other sessions.
    summaries: Vec<(String, String)>,
}

/// Who named the session, in rising order of authority.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
enum Naming {
    #[default]
    Summary,
    Model,
    User,
}

/// Reads one record.
pub struct Interpreter<'a, 'b> {
    pub key: &'a SessionKey,
    pub memory: &'a mut Memory,
    pub sink: &'a mut Sink<'b>,
    pub record: &'a Record<'a>,
}

impl Interpreter<'_, '_> {
    pub fn read(&mut self, message: Option<Message>) -> serde_json::Result<()> {
        let record = self.record;
        self.facts();
        if let Some(message) = &message {
            let known = |block: &&Block| {
                matches!(block.kind.as_str(), "text" | "thinking" | "tool_use" | "tool_result")
            };
            let blocks = message.content.0.iter().filter(known).map(|block| &block.unknown);
            for fields in [&record.unknown, &message.unknown].into_iter().chain(blocks) {
                self.sink.fields_beyond(record::FLAGS, fields);
            }
        }
        match record.kind.as_str() {
            "relocated" => {
                self.sink.events.push(Event::Moved(required(record.relocated_cwd.as_ref())?.into()))
            }
            "user" => self.user(required(message)?),
            "assistant" => self.assistant(required(message)?),
            "system" => self.system(),
            "result" => {
                self.sink.end_turn(match record.result.as_str().or(record.subtype.as_deref()) {
                    Some(why) if record.is_error == Some(true) => Outcome::Failed(why.to_owned()),
                    _ => Outcome::Completed,
                })
            }
            "attachment" => attachment::read(record, &mut self.memory.queue, self.sink)?,
            "queue-operation" => self.memory.queue.operate(record, self.sink),
            "progress" => self.subagent(record.subagent()),
            kind => self.sink.is_understood = record::is_bookkeeping(kind),
        }
        Ok(())
    }

    fn facts(&mut self) {
        const SUMMARIES: usize = 16;
        let record = self.record;
        self.sink.branch(record.git_branch.as_deref().unwrap_or_default());
        if let Some(mode) = &record.permission_mode {
            self.sink.planning(mode == "plan");
        }
        let summaries = &mut self.memory.summaries;
        if let (Some(leaf), Some(summary)) = (&record.leaf_uuid, record.summary.as_str())
            && summaries.len() < SUMMARIES
        {
            summaries.push((leaf.clone(), summary.to_owned()));
        }
        let ours = summaries.iter().position(|(leaf, _)| Some(leaf) == record.uuid.as_ref());
        let summary = ours.map(|index| summaries.remove(index).1);
        for (naming, title) in [
            (Naming::Summary, &summary),
            (Naming::Model, &record.ai_title),
            (Naming::User, &record.custom_title),
        ] {
            if let Some(title) = title.as_ref().filter(|_| naming >= self.memory.title) {
                self.memory.title = naming;
                self.sink.fact(Fact::Title(title.clone()));
            }
        }
    }

    fn user(&mut self, message: Message) {
        let record = self.record;
        let (results, rest): (Vec<_>, Vec<_>) =
            message.content.0.into_iter().partition(|block| block.kind == "tool_result");
        let mid_turn = !results.is_empty();
        let mut subagent = if mid_turn { record.subagent() } else { None };
        for block in results {
            let (result, reminder) = result::read(block, record, self.sink);
            self.memory.review.result(result, record, self.sink);
            self.sink.inject("system-reminder", reminder);
            self.subagent(subagent.take());
        }
        let author = Author::of(record);
        let said = prompt::classify(rest, author, mid_turn);
        self.sink.is_newly_read |= record.is_meta == Some(true) && author != Author::Host;
        self.sink.is_from_parent &= author != Author::Person;
        if !mid_turn && said.asks() {
            self.before_request(self.sink.anchor.filter(|_| said.is_typed()));
            self.memory.in_command = said.is_command();
        }
        let ends_command = said.ends_command();
        said.emit(self.sink);
        if let Some(plan) = &record.plan_content {
            self.memory.review.approve(plan, self.sink);
        }
        if ends_command {
            self.end_command();
        }
    }

    /// Closes what went before a new request, which has the same parent as any that it replaces.
    fn before_request(&mut self, parent: Option<u64>) {
        self.memory.review.goes_on(self.sink);
        self.end_command();
        if let Some(why) = self.memory.retrying.take() {
            self.sink.end_turn(Outcome::Failed(why));
        }
        self.sink.end_unclosed_turn();
        self.sink.rewind_to(|anchor| Some(anchor) == parent);
    }

    fn end_command(&mut self) {
        if std::mem::take(&mut self.memory.in_command) {
            self.sink.end_turn(Outcome::Completed);
        }
    }

    pub fn subagent(&mut self, agent: Option<String>) {
        if agent.is_some() && agent != self.key.agent {
            self.sink.subagent(SessionKey { agent, ..self.key.clone() }.name());
        }
    }

    fn assistant(&mut self, message: Message) {
        let model = message.model.as_deref().unwrap_or_default();
        (self.memory.in_command, self.memory.retrying) = (false, None);
        if model == "<synthetic>" {
            return self.host_reply(message.texts().collect());
        }
        self.sink.model(model);
        self.sink.request_size(message.request_size());
        self.memory.review.goes_on(self.sink);
        message.content.0.into_iter().for_each(|block| self.assistant_block(block));
        if message.stop_reason.as_deref() == Some("end_turn") && self.sink.stage() == Stage::Replied
        {
            self.sink.end_turn(Outcome::Completed);
        }
    }

    fn assistant_block(&mut self, mut block: Block) {
        match block.kind.as_str() {
            "thinking" => {
                let parts = self.sink.parts(vec![block], |block| block.thinking.map(Part::text));
                self.sink.say(Kind::Reasoning, parts);
            }
            "redacted_thinking" => {}
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                let call = blocks::call(block.id, block.name.unwrap_or_default(), block.input);
                self.memory.review.call(call, self.sink);
            }
            // A tool that the API runs itself, such as the advisor.
            kind if kind.ends_with("_tool_result") => {
                let parts = self.sink.parts(block.content.0, Block::into_part);
                let error = block.is_error == Some(true);
                self.sink.newly_read(Entry::tool_result(block.tool_use_id, parts, error));
            }
            _ => {
                let citations = Part::citations(block.citations.take());
                let mut parts = self.sink.parts(vec![block], Block::into_part);
                parts.extend(citations.filter(|_| !parts.is_empty()));
                self.sink.say(Kind::Assistant, parts);
            }
        }
    }

    /// Text that the host wrote in the model's place.
    fn host_reply(&mut self, text: String) {
        let failed =
            self.record.is_api_error_message == Some(true) || text.starts_with("API Error");
        if failed && self.sink.stage() != Stage::BetweenTurns {
            self.sink.end_turn(Outcome::Failed(text));
        } else {
            self.sink.inject("host-reply", text);
        }
    }

    fn system(&mut self) {
        let content = || parse::<String>(self.record.content).unwrap_or_default();
        match self.record.subtype.as_deref().unwrap_or_default() {
            "turn_duration" | "stop_hook_summary" => self.sink.end_turn(Outcome::Completed),
            "api_error" => {
                let error = &self.record.error;
                let words = ["/formatted", "/message", "/error/error/message", "/error/message"];
                let why = words.iter().find_map(|path| error.pointer(path)?.as_str());
                self.memory.retrying = Some(why.unwrap_or("the request failed").to_owned());
            }
            "local_command" => {
                let said = prompt::classify(vec![content().into()], Author::Unstated, false);
                // Such a command does not wait for the model, nor the model for it.
                self.memory.in_command |=
                    said.is_command() && self.sink.stage() == Stage::BetweenTurns;
                said.emit(self.sink);
                self.end_command();
            }
            "compact_boundary" | "microcompact_boundary" => {}
            // The rest were shown to the user, and never to the model.
            kind => self.sink.inject(kind, content()),
        }
    }
}
