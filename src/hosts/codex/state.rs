//! What the reader remembers between records, and the steps that several kinds of record share.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::execution::OpenCalls;
use super::plan::{self, Review};
use super::repeats::Prompts;
use crate::conversation::{Entry, Outcome};
use crate::hosts::sink::{Sink, Stage};

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    pub prompts: Prompts,
    pub review: Review,
    /// The host has marked a turn's start, and not yet its end.
    pub in_task: bool,
    /// The error that the open turn last met, if nothing has happened since.
    pub error: Option<String>,
    pub window: usize,
    pub folder: Option<String>,
    /// The last reply, until the next records show whether it was the summary of a compaction.
    pub reply: Option<Entry>,
    /// The model called that reply its final answer.
    pub is_final: bool,
    pub calls: OpenCalls,
    /// The model is setting a goal itself.
    pub sets_goal: bool,
    /// A parent's tasks come as messages of their own, so prompts are a person's.
    pub has_tasks_apart: bool,
}

impl Memory {
    pub fn is_holding(&self) -> bool {
        self.reply.is_some() || self.calls.is_holding()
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
    /// Gives whatever was waiting for later records.
    pub fn release(&mut self) {
        self.release_reply();
        self.memory.calls.release(self.sink);
    }

    pub fn release_reply(&mut self) {
        if let Some(reply) = self.memory.reply.take() {
            let plan = reply.texts().filter_map(plan::proposed_in).last();
            self.sink.entry(reply);
            self.memory.review.propose(plan, self.sink);
        }
    }

    pub fn end_turn(&mut self, outcome: Outcome) {
        (self.memory.in_task, self.memory.error) = (false, None);
        self.memory.prompts.forget();
        self.memory.calls.close(self.sink);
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
