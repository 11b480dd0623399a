//! A log's events as a conversation.
//!
//! The transcript is the events that append to what the model sees. Those that replace a span of
//! it, as compaction and pruning do, never overwrite what was said.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::content;
use super::header::{self, CopyEnd};
use super::plan;
use super::record::{Message, Record, number};
use crate::conversation::{Entry, Event, Fact, Kind, Outcome};
use crate::error::Result;
use crate::hosts::blocks::{self, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, fingerprint};
use crate::hosts::tools::{Tools, todos};
use crate::hosts::{Place, time};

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
        self.seq = number(&record.seq).or(record.seq0).or(self.seq);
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
        let first = header::first_line(log)?;
        let is_subagent = header::read(&first).subagent;
        Ok(Self { seed: CopyEnd::of(log, &first)?, is_subagent, ..Self::default() })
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
                for entry in content::reply(message, sink)? {
                    self.model_entry(entry, sink);
                }
            }
            "tool/result" => self.result(record.message()?, sink)?,
            "tool/code-dispatch-start"
            | "tool/ptc-dispatch-start"
            | "tool/code-dispatch"
            | "tool/ptc-dispatch" => self.dispatched(record, sink)?,
            "command/run" => {
                sink.say(Kind::Human, Vec::from_iter(content::typed_command(&data()?)))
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
                sink.events.extend(data()?["cwd"].as_str().map(|to| Event::Moved(to.into())));
            }
            "session" => {
                let version = number(&record.version).filter(|version| *version > NEWEST_VERSION);
                let warning =
                    |version| format!("format v{version} is new, and is read as v{NEWEST_VERSION}");
                sink.events.extend(version.map(warning).map(Event::Warning));
            }
            "goal/change" => {
                let goal = &data()?["goal"];
                let status = goal["phase"].as_str().unwrap_or("cleared");
                sink.goal(status, goal["objective"].as_str().unwrap_or_default());
            }
            "todo/write" => {
                let list = todos(&data()?);
                if self.tasks.take() != Some(digest(&list)) {
                    sink.entry(list);
                }
            }
            "plan/mode" => sink.planning(data()?["active"] == true),
            "session/title" => sink.fact(take_text(&mut data()?, "title").map(Fact::Title)),
            "request/context" => {
                sink.fact(blocks::count(&data()?["contextWindow"]).map(Fact::Window))
            }
            "request/header" => {
                let header = &data()?["header"];
                self.tool_tokens = match &header["tools"] {
                    Value::Null => Some(0),
                    tools => tools.is_array().then(|| estimate(&tools.to_string())),
                };
                self.system_prompt(header["system"].as_str().unwrap_or_default(), sink)
            }
            "system/message" => {
                self.system_prompt(&texts(&data()?["message"]).collect::<String>(), sink)
            }
            kind if record.is_on_surface() && kind != "developer/message" => {
                sink.is_understood = false
            }
            kind if is_among(BOOKKEEPING, kind) => {}
            kind if is_among(INJECTED, kind) => {
                let data = Some(data()?).filter(|it| blocks::holds(it, |text| text.contains(' ')));
                sink.inject(kind, data.map(blocks::as_words).unwrap_or_default());
            }
            _ => sink.is_understood = false,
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
        self.queued.extend(messages.flat_map(texts).map(str::to_owned));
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
        let mut data: Value = record.data()?;
        let name = blocks::required(take_text(&mut data, "name"))?;
        let (id, arguments) = (take_text(&mut data, "subCallId"), take(&mut data, "arguments"));
        let message = || record.message().map(|it| Message { tool_call_id: id.clone(), ..it });
        let asks_user = name == plan::TOOL || name == super::tools::QUESTION;
        sink.is_newly_read |= name != plan::TOOL;
        match (asks_user, record.r#type.ends_with("-start")) {
            (true, true) => self.model_entry(blocks::call(id, name, arguments), sink),
            (true, false) => self.result(message()?, sink)?,
            (false, true) => {}
            (false, false) => {
                // The script may have computed them.
                if blocks::holds(&arguments, |text| !text.is_empty()) {
                    sink.inject("arguments", arguments.to_string());
                }
                let result = content::result(message()?, sink)?;
                sink.entry(result.labelled(name));
            }
        }
        Ok(())
    }

    /// Children that a fork's copied history names are its parent's.
    fn child(&self, id: Option<&str>, sink: &mut Sink) {
        if let Some(id) = id.filter(|_| self.seed.is_none()) {
            sink.subagent(id.to_owned());
        }
    }

    /// The prompt and the tools are logged apart, and an empty prompt supersedes nothing.
    fn system_prompt(&mut self, prompt: &str, sink: &mut Sink) {
        sink.inject("system-prompt", prompt);
        if !prompt.is_empty() {
            self.prompt_tokens = estimate(prompt);
        }
        let total = self.tool_tokens.map(|tools| tools + self.prompt_tokens);
        sink.fact(total.filter(|total| *total > 0).map(Fact::SystemTokens));
    }
}

fn is_among(names: &[&str], kind: &str) -> bool {
    names.contains(&kind) || kind.split_once('/').is_some_and(|(family, _)| names.contains(&family))
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    message["content"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str())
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
