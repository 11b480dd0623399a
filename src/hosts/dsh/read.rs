//! A log's events as a conversation.
//!
//! The transcript is the events that append to what the model sees. Those that replace a span of
//! it, as compaction and pruning do, never overwrite what was said.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use super::header::{CopyEnd, Opening};
use super::plan;
use super::record::{Dispatch, Message, Record};
use crate::conversation::{Entry, Event, Fact, Outcome};
use crate::error::Result;
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, fingerprint};
use crate::hosts::tools::{Tools, todos};
use crate::hosts::{Place, blocks, time};

const NEWEST_VERSION: u64 = 4;

/// Event types, or what comes before their first slash, that repeat or merely surround the talk.
const BOOKKEEPING: &[&str] = &[
    "agent-preset",
    "approval",
    "assistant/chunk",
    "compaction",
    "image/offload",
    "job",
    "llm",
    "model/selection",
    "permission",
    "reasoning-chunks",
    "sandbox",
    "session-log-deepseek",
    "session/end-seed",
    "session/title-llm-request",
    "step",
    "subagent/descriptor",
    "subagent/model-selection-policy",
    "text-chunks",
    "tool-call-chunks",
    "tool-workflow",
    "tool/call",
    "turn/start",
    "web",
    "workspace/changes",
];
/// Those whose words are the host's own or a hook's, and are kept as injected text.
const INJECTED: &[&str] = &[
    "agent",
    "assistant/attempt",
    "command/done",
    "deliverables",
    "developer/message",
    "feedback",
    "goal",
    "hook",
    "schedule",
    "team",
    "todo",
];

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    seq: Option<u64>,
    seed: Option<CopyEnd>,
    /// The call whose plan awaits its verdict.
    review: Option<String>,
    is_subagent: bool,
    /// The task list as the last call gave it.
    tasks: Option<u32>,
    /// The texts in the inbox that the model has not been given.
    queued: Vec<String>,
    prompt_tokens: usize,
    tool_tokens: Option<usize>,
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::Dsh;

    fn read(&mut self, text: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let record: Record = serde_json::from_str(text)?;
        self.seq = record.seq.or(record.seq0).or(self.seq);
        (sink.time, sink.record_type) = (time::parse(&record.time), record.r#type.to_string());
        sink.is_from_parent = self.is_subagent && self.seed.is_none();
        let read = self.event(&record, sink);
        if let Some(seed) = self.seed {
            self.seed = seed.after(&record);
            sink.events.extend(self.seed.is_none().then_some(Event::CopyEnds));
        }
        read
    }

    fn place(&self) -> Option<Place> {
        self.seq.map(|number| Place { unit: "seq", number })
    }

    fn state(&self) -> Option<impl Serialize> {
        (self.queued.iter().map(String::len).sum::<usize>() < 16 * 1024).then_some(self)
    }
}

impl Log {
    pub fn new(log: &Path) -> Result<Self> {
        let opening = Opening::of(log)?;
        Ok(Self { seed: opening.seed(log)?, is_subagent: opening.is_subagent(), ..Self::default() })
    }

    fn event(&mut self, record: &Record, sink: &mut Sink) -> serde_json::Result<()> {
        let data = || record.data::<Value>();
        match &*record.r#type {
            "agent/inbox/spliced" => self.spliced(&data()?, sink),
            "user/message" => {
                let message = record.message()?;
                let blocks = || message.content.iter().flat_map(|blocks| &blocks.0);
                self.queued.retain(|text| !blocks().any(|block| block.text.as_ref() == Some(text)));
                content::user(message, record.replaces(), sink)?
            }
            "assistant/message" | "tool/result" if record.replaces() => {}
            "assistant/message" => {
                let message = record.message()?;
                sink.model(message.source.model.as_deref().unwrap_or_default());
                content::reply(message, sink)?
                    .into_iter()
                    .for_each(|entry| self.model_entry(entry, sink));
            }
            "tool/result" => self.result(record.message()?, sink)?,
            "tool/code-dispatch-start"
            | "tool/ptc-dispatch-start"
            | "tool/code-dispatch"
            | "tool/ptc-dispatch" => self.dispatched(record, sink)?,
            "command/run" => {
                content::typed_command(&data()?).into_iter().for_each(|typed| sink.entry(typed))
            }
            "turn/end" => {
                let outcome = outcome(&data()?["reason"]);
                if outcome != Outcome::Completed {
                    self.keep_unsent(sink);
                }
                sink.host_ends_turn(outcome);
            }
            "subagent/catalog" | "tool-workflow/agent-start" => {
                self.child(data()?["childId"].as_str(), sink)
            }
            "working-directory/change" => {
                sink.events
                    .extend(data()?["cwd"].as_str().map(|folder| Event::Moved(folder.into())));
            }
            "session" => {
                let version = record.version.filter(|version| *version > NEWEST_VERSION);
                let warning =
                    |version| format!("format v{version} is new, and is read as v{NEWEST_VERSION}");
                sink.events.extend(version.map(warning).map(Event::Warning));
            }
            "goal/change" => {
                let goal = &data()?["goal"];
                sink.goal(
                    goal["phase"].as_str().unwrap_or("cleared"),
                    goal["objective"].as_str().unwrap_or_default(),
                );
            }
            "todo/write" => {
                let list = todos(&data()?);
                if self.tasks.take() != Some(digest(&list)) {
                    sink.entry(list);
                }
            }
            "plan/mode" => sink.planning(data()?["active"] == true),
            "session/title" | "request/context" | "request/header" | "system/message" => {
                let fact = self.fact(&record.r#type, &data()?, sink);
                sink.events.extend(fact.map(Event::Fact));
            }
            other => {
                let family = other.split('/').next().unwrap_or(other);
                let is_in =
                    |names: &[&str]| names.iter().any(|name| *name == other || *name == family);
                match (is_in(BOOKKEEPING), is_in(INJECTED)) {
                    _ if record.is_on_surface() && other != "developer/message" => {
                        sink.is_understood = false
                    }
                    (true, _) => {}
                    (_, true) => {
                        let data = Some(data()?)
                            .filter(|data| blocks::holds(data, |text| text.contains(' ')));
                        sink.inject(other, data.map(blocks::as_words).unwrap_or_default());
                    }
                    _ => sink.is_understood = false,
                }
            }
        }
        Ok(())
    }

    /// A message that leaves the inbox unsent is logged nowhere else.
    fn keep_unsent(&mut self, sink: &mut Sink) {
        self.queued.drain(..).for_each(|text| sink.inject("unsent", text));
    }

    fn spliced(&mut self, change: &Value, sink: &mut Sink) {
        if change["outcome"] == "canceled" {
            self.keep_unsent(sink);
        }
        let messages = change["inserted"].as_array().into_iter().flatten();
        let blocks = messages.filter_map(|message| message["content"].as_array()).flatten();
        self.queued.extend(blocks.filter_map(|block| block["text"].as_str()).map(str::to_owned));
    }

    fn model_entry(&mut self, entry: Entry, sink: &mut Sink) {
        // Outside plan mode the host refuses the call, and nobody is asked.
        let plan = plan::proposed(&entry).filter(|_| sink.is_planning()).map(str::to_owned);
        if plan.is_some() {
            self.review.clone_from(&entry.call);
        }
        if entry.label.as_deref() == Some(super::tools::TASKS) {
            self.tasks = Some(digest(&todos(&entry.input())));
        }
        sink.entry(entry);
        sink.events.extend(plan.map(Event::Plan));
    }

    fn result(&mut self, mut message: Message, sink: &mut Sink) -> serde_json::Result<()> {
        let error = message.error.take();
        let result = content::result(message, sink)?;
        let review = self.review.take_if(|call| Some(&*call) == result.call.as_ref());
        let verdict = review.map(|_| plan::verdict(&result, error["code"].as_str()));
        let child = result.texts().next().and_then(|text| text.strip_prefix("started subagent "));
        let child = child
            .filter(|id| id.len() < 200 && !id.contains(char::is_whitespace))
            .map(str::to_owned);
        sink.entry(result);
        sink.events.extend(verdict.map(Event::Verdict));
        self.child(child.as_deref(), sink);
        Ok(())
    }

    /// A call that a script makes. The script stands for the call, unless it puts a plan or a
    /// question to the user.
    fn dispatched(&mut self, record: &Record, sink: &mut Sink) -> serde_json::Result<()> {
        let Dispatch { sub_call_id, name } = record.data()?;
        sink.is_newly_read |= name != plan::TOOL;
        if name != plan::TOOL && name != super::tools::QUESTION {
            if !record.r#type.ends_with("-start") {
                // The script may have computed them.
                let arguments = record.data::<Value>()?["arguments"].take();
                if blocks::holds(&arguments, |text| !text.is_empty()) {
                    sink.inject("arguments", arguments.to_string());
                }
                let result = content::result(
                    Message { tool_call_id: sub_call_id, ..record.message()? },
                    sink,
                )?;
                sink.entry(result.labelled(name));
            }
            return Ok(());
        }
        if record.r#type.ends_with("-start") {
            let arguments = record.data::<Value>()?["arguments"].take();
            self.model_entry(blocks::call(sub_call_id, name, arguments), sink);
            return Ok(());
        }
        self.result(Message { tool_call_id: sub_call_id, ..record.message()? }, sink)
    }

    /// Children that a fork's copied history names are its parent's.
    fn child(&self, id: Option<&str>, sink: &mut Sink) {
        if let Some(id) = id.filter(|_| self.seed.is_none()) {
            sink.subagent(id.to_owned());
        }
    }

    fn fact(&mut self, event: &str, data: &Value, sink: &mut Sink) -> Option<Fact> {
        match event {
            "session/title" => data["title"].as_str().map(|title| Fact::Title(title.to_owned())),
            "request/context" => data["contextWindow"].as_u64().map(|n| Fact::Window(n as usize)),
            "request/header" => {
                let tools = &data["header"]["tools"];
                self.tool_tokens = match tools {
                    Value::Null => Some(0),
                    _ => tools.is_array().then(|| estimate(&tools.to_string())),
                };
                self.system_tokens(data["header"]["system"].as_str().unwrap_or_default(), sink)
            }
            _ => {
                let blocks = data["message"]["content"].as_array().into_iter().flatten();
                let prompt: String = blocks.filter_map(|block| block["text"].as_str()).collect();
                self.system_tokens(&prompt, sink)
            }
        }
    }

    /// The prompt and the tools are logged apart, and an empty prompt supersedes nothing.
    fn system_tokens(&mut self, prompt: &str, sink: &mut Sink) -> Option<Fact> {
        sink.inject("system-prompt", prompt);
        if !prompt.is_empty() {
            self.prompt_tokens = estimate(prompt);
        }
        let total = self.prompt_tokens + self.tool_tokens?;
        (total > 0).then_some(Fact::SystemTokens(total))
    }
}

fn digest(tasks: &Entry) -> u32 {
    fingerprint(&tasks.texts().collect::<String>())
}

/// The host's own estimate; it logs no count.
fn estimate(text: &str) -> usize {
    text.encode_utf16().count().div_ceil(4) + 4
}

fn outcome(reason: &Value) -> Outcome {
    match reason["kind"].as_str().unwrap_or("completed") {
        "completed" => Outcome::Completed,
        "aborted" | "interrupted" | "forked" => Outcome::Interrupted,
        "max-tokens" => Outcome::Failed("the reply reached its token limit (max-tokens)".into()),
        kind => {
            let words =
                [&reason["error"]["message"], &reason["failure"]["message"], &reason["message"]];
            Outcome::Failed(words.into_iter().find_map(Value::as_str).unwrap_or(kind).to_owned())
        }
    }
}
