//! A log's records as a conversation.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::reply;
use crate::hosts::sink::{Sink, Stage};
use crate::hosts::tools::Tools;
use crate::hosts::tree::{self, Tree};
use crate::hosts::{files, time};

const BOOKKEEPING: &[&str] = &["context_edit", "custom", "label", "thinking_level_change", "usage"];

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    /// The id of the latest record. Version 1 has none.
    tip: Option<String>,
    /// Until the copy ends, when this session was forked. The copy keeps its own times.
    forked: Option<Timestamp>,
    #[serde(skip)]
    tree: Tree,
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::Pi;
    const MEASURES_REQUESTS: bool = true;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let mut record: Value = serde_json::from_str(record)?;
        let kind = blocks::required(take_text(&mut record, "type"))?;
        sink.record_type.clone_from(&kind);
        sink.time = time::parse(&record["timestamp"]);
        if kind == "session" {
            self.forked = sink.time.filter(|_| super::parent_log(&record).is_some());
            return Ok(());
        }
        if self.forked.take_if(|forked| sink.time >= Some(*forked)).is_some() {
            sink.events.push(Event::CopyEnds);
        }
        self.follow(&record, sink);
        match kind.as_str() {
            "message" => message(take(&mut record, "message"), sink)?,
            "custom_message" => injected(record, sink),
            // Our extension logs the words after `/compact`, as pi does not.
            "custom" if record["customType"] == "chapters-typed" => {
                sink.end_unclosed_turn();
                sink.say(Kind::Human, blocks::parts(take(&mut record, "data")));
                sink.end_turn(Outcome::Completed);
            }
            "compaction" | "branch_summary" => {
                sink.say(Kind::Summary, blocks::parts(take(&mut record, "summary")));
            }
            "model_change" => sink.model(record["modelId"].as_str().unwrap_or_default()),
            "session_info" => sink.fact(take_text(&mut record, "name").map(Fact::Title)),
            kind => sink.is_understood = BOOKKEEPING.contains(&kind),
        }
        Ok(())
    }

    fn state(&self) -> Option<impl Serialize> {
        Some(self)
    }
}

impl Log {
    /// A record that does not follow the one before it is the first after a rewind.
    fn follow(&mut self, record: &Value, sink: &mut Sink) {
        let (Some(id), parent) = (record["id"].as_str(), record["parentId"].as_str()) else {
            return;
        };
        sink.anchor = Some(tree::anchor(id));
        let Some(tip) = self.tip.replace(id.to_owned()).filter(|tip| parent != Some(tip)) else {
            return;
        };
        self.tree.rewind(parent, sink);
        if parent.is_some_and(|parent| self.tree.is_beside(parent, &tip)) {
            let text =
                "The user went back to turns that were rewound. What follows goes on from those.";
            sink.entry(Entry::remark("branch", text));
        }
    }
}

fn message(mut message: Value, sink: &mut Sink) -> serde_json::Result<()> {
    let role = blocks::required(take_text(&mut message, "role"))?;
    match role.as_str() {
        "user" => sink.say(Kind::Human, blocks::parts(take(&mut message, "content"))),
        "assistant" => reply(message, sink),
        "toolResult" => {
            let (id, error) = (take_text(&mut message, "toolCallId"), message["isError"] == true);
            let mut result =
                Entry::tool_result(id, blocks::parts(take(&mut message, "content")), error);
            add_whole_output(&mut result, &message["details"], sink);
            sink.entry(result);
        }
        "bashExecution" => typed_command(message, sink),
        "system" => {
            let sections = message["sections"].as_object().into_iter().flatten();
            let texts = [&message["content"]].into_iter().chain(sections.map(|(_, text)| text));
            sink.inject("system-prompt", texts.filter_map(Value::as_str).collect::<String>());
        }
        "custom" | "hookMessage" => injected(message, sink),
        _ => (sink.record_type, sink.is_understood) = (format!("{role} message"), false),
    }
    Ok(())
}

fn reply(mut message: Value, sink: &mut Sink) {
    let counts = ["input", "cacheRead", "cacheWrite"].map(|key| message["usage"][key].as_u64());
    sink.request_size(counts.into_iter().flatten().fold(0, u64::saturating_add) as usize);
    sink.model(message["model"].as_str().unwrap_or_default());
    let has_call = reply::read(take(&mut message, "content"), sink);
    let error = take_text(&mut message, "errorMessage");
    match message["stopReason"].as_str().unwrap_or_default() {
        "aborted" => sink.end_turn(Outcome::Interrupted),
        "error" => sink.end_turn(Outcome::Failed(error.unwrap_or_else(|| "an error".into()))),
        _ if has_call => {}
        "length" => sink.end_turn(Outcome::Failed("the reply was ended early (length)".into())),
        _ => sink.end_turn(Outcome::Completed),
    }
}

/// What the user ran with `!`. With `!!` they kept its output from the model, and so do we.
fn typed_command(mut run: Value, sink: &mut Sink) {
    let was_idle = sink.stage() == Stage::BetweenTurns;
    let [command, output] =
        ["command", "output"].map(|key| take_text(&mut run, key).unwrap_or_default());
    if run["excludeFromContext"] == true {
        return sink.inject("command kept from the model", format!("{command}\n{output}"));
    }
    sink.say(Kind::Human, vec![Part::text(format!("!{command}"))]);
    let mut result = Entry::tool_result(None, blocks::parts(output.into()), run["exitCode"] != 0);
    add_whole_output(&mut result, &run, sink);
    sink.entry(result);
    if was_idle {
        sink.end_turn(Outcome::Completed);
    }
}

fn injected(mut message: Value, sink: &mut Sink) {
    let kind = take_text(&mut message, "customType").unwrap_or_else(|| "extension".into());
    let parts = blocks::parts(take(&mut message, "content"));
    sink.entry(Entry::new(Kind::Injected, parts).labelled(kind));
}

fn add_whole_output(result: &mut Entry, details: &Value, sink: &mut Sink) {
    let Some(path) = details["fullOutputPath"].as_str().map(Path::new) else { return };
    let name = files::name(path).strip_prefix("pi-").and_then(|name| name.strip_suffix(".log"));
    let random = name.and_then(|name| name.rsplit_once('-')).map_or("", |(_, random)| random);
    let is_its_own = random.len() == 16 && random.bytes().all(|byte| byte.is_ascii_hexdigit());
    sink.add_original(result, is_its_own.then(|| path.to_owned()));
}
