//! A log's events as the conversation of the main agent, or of one subagent.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::todos::Todos;
use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, count, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, Stage, fingerprint};
use crate::hosts::time;
use crate::hosts::tools::Tools;

/// Events, or families of them, that say nothing or repeat what others say.
const BOOKKEEPING: &[&str] = &[
    "assistant.turn_start",
    "external_tool.",
    "hook.",
    "model.",
    "permission.",
    "session.auto_mode_resolved",
    "session.canvas.",
    "session.compaction_start",
    "session.model_change",
    "session.permissions_changed",
    "session.plan_changed",
    "session.remote_steerable_changed",
    "session.session_limits_changed",
    "session.truncation",
    "session.usage_",
    "session.workspace_file_changed",
    "subagent.",
    "tool.execution_start",
    "tool_search.",
];

/// How the host adds our hook's reply to a result.
const CHECKPOINT_GIVEN: &str = "Additional guidance from postToolUse hooks:\n# Checkpoint: ";

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    session: String,
    /// The subagent that is being read.
    agent: Option<String>,
    /// Whether the latest reply called a tool.
    has_call: bool,
    /// Both are logged more than once.
    system_prompt: u32,
    thought: u32,
    todos: Todos,
    /// Images, from when they are logged until a message cites them.
    #[serde(skip)]
    assets: HashMap<String, Part>,
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::Copilot;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let mut event: Value = serde_json::from_str(record)?;
        let kind = blocks::required(take_text(&mut event, "type"))?;
        sink.record_type.clone_from(&kind);
        (sink.time, sink.is_from_parent) = (time::parse(&event["timestamp"]), self.agent.is_some());
        let mut data = take(&mut event, "data");
        let agent = event["agentId"].as_str().or(data["parentToolCallId"].as_str());
        match kind.as_str() {
            "session.start" => self.session = take_text(&mut data, "sessionId").unwrap_or_default(),
            "session.binary_asset" => {
                self.assets.extend(take_text(&mut data, "assetId").zip(inline_file(&data)));
                return Ok(());
            }
            _ if agent == self.agent.as_deref() => {}
            "user.message" | "assistant.message" if self.agent.is_none() => {
                sink.subagent(format!("{}/{}", self.session, agent.unwrap_or_default()));
                return Ok(());
            }
            _ => return Ok(()),
        }
        self.event(&kind, data, sink);
        Ok(())
    }

    fn state(&self) -> Option<impl Serialize> {
        self.assets.is_empty().then_some(self)
    }
}

impl Log {
    pub fn of(agent: Option<String>) -> Self {
        Self { agent, ..Self::default() }
    }

    fn event(&mut self, kind: &str, mut data: Value, sink: &mut Sink) {
        let text = |key: &str| data[key].as_str().unwrap_or_default().to_owned();
        match kind {
            "session.start" | "session.resume" => {
                sink.branch(data["context"]["branch"].as_str().unwrap_or_default());
            }
            "session.context_changed" => {
                sink.branch(&text("branch"));
                sink.events.extend(data["cwd"].as_str().map(|cwd| Event::Moved(cwd.into())));
            }
            "session.title_changed" => sink.fact(Fact::Title(text("title"))),
            "session.mode_changed" => sink.planning(data["newMode"] == "plan"),
            "user.message" => self.prompt(data, sink),
            "assistant.reasoning" => self.think(text("content"), sink),
            "assistant.message" => self.reply(data, sink),
            "tool.user_requested" => {
                let command = blocks::as_words(take(&mut take(&mut data, "arguments"), "command"));
                sink.say(Kind::Human, vec![Part::text(format!("!{command}"))]);
            }
            "tool.execution_complete" => self.result(data, sink),
            "system.message" => {
                let prompt = text("content");
                if replace(&mut self.system_prompt, &prompt) {
                    sink.inject("system-prompt", prompt);
                }
            }
            "system.notification" => sink.inject("notification", text("content")),
            "skill.invoked" => sink.inject("skill", text("content")),
            "session.info" if data["infoType"] == "rewind" => {
                let words = "The user rewound the conversation, and Copilot deleted those turns.";
                sink.entry(Entry::remark("deleted", words));
            }
            "session.info" | "session.warning" => sink.inject("info", text("message")),
            "session.compaction_complete" => {
                sink.say(Kind::Summary, vec![Part::text(text("summaryContent"))]);
                sink.fact(count(&data["tokenLimit"]).map(Fact::Window));
            }
            // This closes one request to the model.
            "assistant.turn_end" if self.has_call || sink.stage() == Stage::Asked => {}
            "assistant.turn_end" | "session.task_complete" | "subagent.completed" => {
                sink.end_turn(Outcome::Completed);
            }
            "abort" => sink.end_turn(Outcome::Interrupted),
            "session.error" => sink.end_turn(Outcome::Failed(text("message"))),
            "subagent.failed" => sink.end_turn(Outcome::Failed(text("error"))),
            "session.shutdown" => {
                let sizes = count(&data["systemTokens"]).zip(count(&data["toolDefinitionsTokens"]));
                sink.fact(
                    sizes.map(|(prompt, tools)| Fact::SystemTokens(prompt.saturating_add(tools))),
                );
                sink.end_unclosed_turn();
            }
            _ => sink.is_understood = BOOKKEEPING.iter().any(|family| kind.starts_with(family)),
        }
    }

    fn prompt(&mut self, mut data: Value, sink: &mut Sink) {
        let typed = take_text(&mut data, "content").unwrap_or_default();
        match data["source"].as_str().filter(|source| !["", "user"].contains(source)) {
            _ if self.agent.is_some() => {}
            Some(source) if source.starts_with("agent-") => {
                return sink.entry(Entry::of_text(Kind::Report, typed).labelled(source));
            }
            Some(source) if !source.starts_with("command-") => return sink.inject(source, typed),
            _ => {}
        }
        if data["delivery"] != "steering" {
            sink.end_unclosed_turn();
        }
        if let Some(mode) = data["agentMode"].as_str() {
            sink.planning(mode == "plan");
        }
        let sent = take_text(&mut data, "transformedContent").unwrap_or_default();
        let context = sent.replacen(&typed, "", 1);
        let mut parts = vec![Part::text(typed)];
        parts.extend(items(take(&mut data, "attachments")).into_iter().map(|it| self.file(it)));
        sink.say(Kind::Human, parts);
        // Every prompt is sent with the time.
        let context = context.split_once("</current_datetime>").map_or(&*context, |(_, rest)| rest);
        sink.inject("context", context.trim());
    }

    fn think(&mut self, thought: String, sink: &mut Sink) {
        if replace(&mut self.thought, &thought) {
            sink.say(Kind::Reasoning, vec![Part::text(thought)]);
        }
    }

    fn reply(&mut self, mut data: Value, sink: &mut Sink) {
        sink.model(data["model"].as_str().unwrap_or_default());
        self.think(take_text(&mut data, "reasoningText").unwrap_or_default(), sink);
        let mut words = blocks::parts(take(&mut data, "content"));
        words.extend(Part::citations(take(&mut data, "citations")));
        sink.say(Kind::Assistant, words);
        let calls = items(take(&mut data, "toolRequests"));
        self.has_call = !calls.is_empty();
        for mut call in calls {
            let call = blocks::take_call(&mut call, ["toolCallId", "name", "arguments"]);
            self.todos.expect(&call);
            sink.entry(call);
        }
    }

    fn result(&mut self, mut data: Value, sink: &mut Sink) {
        let (id, error) = (take_text(&mut data, "toolCallId"), data["success"] == false);
        if !error && data.get("result").is_none() {
            return sink.lacks_results();
        }
        let (mut result, mut fault) = (take(&mut data, "result"), take(&mut data, "error"));
        let mut text = take_text(&mut result, "content").unwrap_or_default();
        let added = text.find(CHECKPOINT_GIVEN).and_then(|at| text[..at].rfind("\n\nTool \""));
        let checkpoint = added.map(|at| text.split_off(at)).unwrap_or_default();
        let mut parts = blocks::parts(text.into());
        parts.extend(blocks::parts(take(&mut fault, "message")));
        let files = items(take(&mut result, "binaryResultsForLlm"));
        parts.extend(files.into_iter().map(|it| self.file(it)));
        let mut result = Entry::tool_result(id, parts, error);
        let spill = result.texts().next().and_then(super::spill).map(PathBuf::from);
        if spill.is_some() {
            sink.add_original(&mut result, spill);
        }
        let tasks = self.todos.answered(&result, sink.events);
        sink.entry(result);
        sink.inject("checkpoint", checkpoint);
        tasks.into_iter().for_each(|tasks| sink.entry(tasks));
        if data["isUserRequested"] == true && !self.has_call {
            sink.end_turn(Outcome::Completed);
        }
    }

    /// The file itself if the log holds it, else what the log says of it.
    fn file(&mut self, about: Value) -> Part {
        let cited = about["assetId"].as_str().and_then(|id| self.assets.remove(id));
        cited.or_else(|| inline_file(&about)).unwrap_or_else(|| Part::text(about.to_string()))
    }
}

fn inline_file(about: &Value) -> Option<Part> {
    Some(blocks::base64_media(about["mimeType"].as_str(), about["data"].as_str()?))
}

/// Whether `text` is another than the last.
fn replace(last: &mut u32, text: &str) -> bool {
    std::mem::replace(last, fingerprint(text)) != *last
}
