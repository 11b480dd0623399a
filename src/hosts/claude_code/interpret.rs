//! Turns one record of a conversation into events.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::plan::{Judgement, Review};
use super::prompt::{self, Author};
use super::queue::Queue;
use super::record::{self, Block, Message, Record, Usage, parse};
use super::{attachment, result};
use crate::conversation::{Event, Fact, Kind, Outcome, Part, SessionKey};
use crate::hosts::blocks;
use crate::hosts::tracker::{Sink, Stage};

/// What stays the same throughout a log.
pub struct Session {
    pub key: SessionKey,
    /// The inline sidechain to read, if not the main conversation.
    pub part: Option<String>,
    pub tool_results: PathBuf,
}

impl Session {
    pub fn child(&self, agent: String) -> String {
        SessionKey { agent: Some(agent), ..self.key.clone() }.name()
    }
}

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

/// Reads one record. A method gives `None` if some of the record was not understood.
pub struct Interpreter<'a> {
    pub session: &'a Session,
    pub memory: &'a mut Memory,
    pub sink: Sink<'a>,
    pub record: &'a Record<'a>,
}

impl Interpreter<'_> {
    pub fn take(&mut self, anchor: Option<u64>) -> Option<()> {
        let record = self.record;
        self.facts();
        match record.sort.as_str() {
            _ if record.copy_of.is_some() => {}
            "relocated" => {
                self.sink.events.push(Event::Moved(record.relocated_cwd.as_ref()?.into()))
            }
            "user" => self.user(parse(record.message)?, anchor)?,
            "assistant" => self.assistant(parse(record.message)?)?,
            "system" => self.system(),
            "attachment" => attachment::take(record, &mut self.memory.queue, &mut self.sink)?,
            "queue-operation" => self.memory.queue.operate(record, &mut self.sink),
            "progress" => self.reveal(record::agent_in(record.data)),
            sort => record::is_bookkeeping(sort).then_some(())?,
        }
        Some(())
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
                self.sink.events.push(Event::Fact(Fact::Title(title.clone())));
            }
        }
    }

    fn user(&mut self, message: Message, anchor: Option<u64>) -> Option<()> {
        let record = self.record;
        let (results, rest): (Vec<_>, Vec<_>) =
            message.content.0.into_iter().partition(|block| block.sort == "tool_result");
        let mid_turn = !results.is_empty();
        let mut understood = Some(());
        for block in results {
            understood = self.result(block).and(understood);
        }
        let author = Author::of(record);
        let said = prompt::sort(rest, author, mid_turn);
        if !mid_turn && said.asks() {
            self.before_request(anchor.filter(|_| said.is_typed()));
            self.memory.in_command = said.is_command();
        }
        let ends_command = said.ends_command();
        understood = said.emit(&mut self.sink).and(understood);
        if let Some(plan) = &record.plan_content {
            self.memory.review.open_with(plan, &mut self.sink);
        }
        if ends_command {
            self.end_command();
        }
        understood
    }

    /// Closes what went before a new request, which has the same parent as any that it replaces.
    fn before_request(&mut self, parent: Option<u64>) {
        self.memory.review.goes_on(&mut self.sink);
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

    fn result(&mut self, block: Block) -> Option<()> {
        let details = self.record.tool_use_result;
        let read = result::read(block, details, &self.session.tool_results, self.sink.events);
        let judgement = self.memory.review.judge(&read.entry, details);
        self.sink.events.extend(judgement.as_ref().and_then(Judgement::on_replaced));
        self.sink.entry(read.entry);
        judgement.into_iter().for_each(|judgement| judgement.emit(&mut self.sink));
        self.sink.inject("system-reminder", read.reminder);
        self.reveal(record::agent_in(details));
        read.understood
    }

    fn reveal(&mut self, agent: Option<String>) {
        if let Some(agent) = agent.filter(|agent| Some(agent) != self.session.key.agent.as_ref()) {
            self.sink.subagent(self.session.child(agent));
        }
    }

    fn assistant(&mut self, message: Message) -> Option<()> {
        let model = message.model.unwrap_or_default();
        (self.memory.in_command, self.memory.retrying) = (false, None);
        if model == "<synthetic>" {
            self.host_reply(message.content.0.into_iter().filter_map(|block| block.text).collect());
            return Some(());
        }
        self.sink.model(&model);
        self.sink
            .request_size(parse::<Usage>(message.usage).map_or(0, |usage| usage.request_size()));
        self.memory.review.goes_on(&mut self.sink);
        let mut understood = Some(());
        for block in message.content.0 {
            understood = self.assistant_block(block).and(understood);
        }
        if message.stop_reason.as_deref() == Some("end_turn") && self.sink.stage() == Stage::Replied
        {
            self.sink.end_turn(Outcome::Completed);
        }
        understood
    }

    fn assistant_block(&mut self, block: Block) -> Option<()> {
        match block.sort.as_str() {
            "thinking" => self.sink.say(Kind::Reasoning, vec![Part::text(block.thinking?)]),
            "redacted_thinking" => {}
            "tool_use" | "server_tool_use" | "mcp_tool_use" => {
                let call = blocks::call(block.id, block.name.unwrap_or_default(), block.input);
                self.memory.review.call(call, &mut self.sink);
            }
            _ => self.sink.say(Kind::Assistant, vec![block.into_part()?]),
        }
        Some(())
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
                let said = prompt::sort(vec![content().into()], Author::Unstated, false);
                // Such a command does not wait for the model, nor the model for it.
                self.memory.in_command |=
                    said.is_command() && self.sink.stage() == Stage::BetweenTurns;
                said.emit(&mut self.sink);
                self.end_command();
            }
            // The rest were shown to the user, and never to the model.
            _ => {}
        }
    }
}
