//! A log's records as a conversation.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::conversation::{Entry, Event, Fact, Kind, Outcome, Part, Verdict};
use crate::hosts::blocks::{self, count, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, Stage};
use crate::hosts::tools::Tools;
use crate::hosts::tree::{self, Tree};
use crate::hosts::{gemini, markup, time};

const BOOKKEEPING: &[&str] = &[
    "agent_bootstrap",
    "agent_launch_prompt",
    "at_command",
    "attribution_snapshot",
    "background_task_completed",
    "branch_checkpoint",
    "file_history_snapshot",
    "goal_turn_end",
    "parent_session",
    "session_artifact_event",
    "session_artifact_snapshot",
    "session_model",
    "session_source",
    "session_sources_snapshot",
    "turn_result",
    "ui_telemetry",
    "user_text_elements",
];
const PLAN_TOOL: &str = "exit_plan_mode";

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    is_in_copy: bool,
    is_subagent: bool,
    #[serde(skip)]
    tree: Tree,
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::Qwen;
    const MEASURES_REQUESTS: bool = true;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let mut record: Value = serde_json::from_str(record)?;
        let kind = blocks::required(take_text(&mut record, "type"))?;
        let subtype = take_text(&mut record, "subtype").unwrap_or_default();
        sink.record_type = format!("{kind} {subtype}").trim_end().to_owned();
        sink.time = time::parse(&record["timestamp"]);
        sink.anchor = record["uuid"].as_str().map(tree::anchor);
        self.is_subagent = record["isSidechain"] == true;
        sink.is_from_parent = self.is_subagent;
        let is_copy = record["forkedFrom"].is_object();
        if std::mem::replace(&mut self.is_in_copy, is_copy) && !is_copy {
            sink.events.push(Event::CopyEnds);
        }
        sink.branch(record["gitBranch"].as_str().unwrap_or_default());
        let parts = items(take(&mut take(&mut record, "message"), "parts"));
        match (kind.as_str(), subtype.as_str()) {
            ("user", "") => {
                sink.end_unclosed_turn();
                prompt(parts, sink);
            }
            ("user", "mid_turn_user_message")
                if let Some(typed) = record["systemPayload"]["displayText"].as_str() =>
            {
                let files = parts.into_iter().map(blocks::part).filter(|it| it.as_text().is_none());
                sink.say(Kind::Human, [Part::text(typed)].into_iter().chain(files).collect());
            }
            ("user", "mid_turn_user_message" | "realtime_message") => prompt(parts, sink),
            ("user", kind) => {
                let said = if kind == "notification" { Kind::Report } else { Kind::Injected };
                let parts = parts.into_iter().map(blocks::part).collect();
                sink.entry(Entry::new(said, parts).labelled(kind));
            }
            ("assistant", _) => self.reply(&record, parts, sink),
            ("tool_result", _) => results(&record, parts, sink),
            ("system", "rewind") => self.tree.rewind(record["parentUuid"].as_str(), sink),
            ("system", kind) => system(kind, take(&mut record, "systemPayload"), sink),
            _ => sink.is_understood = false,
        }
        Ok(())
    }

    /// A subagent's words and calls are separate records, so until the end more may come.
    fn finish(&mut self, sink: &mut Sink) {
        if self.is_subagent && sink.stage() == Stage::Replied {
            sink.end_turn(Outcome::Completed);
        }
    }

    fn state(&self) -> Option<impl Serialize> {
        Some(self)
    }
}

impl Log {
    fn reply(&self, record: &Value, parts: Vec<Value>, sink: &mut Sink) {
        sink.model(record["model"].as_str().unwrap_or_default());
        sink.request_size(count(&record["usageMetadata"]["promptTokenCount"]).unwrap_or(0));
        sink.fact(count(&record["contextWindowSize"]).map(Fact::Window));
        let has_call = parts.iter().any(|part| part.get("functionCall").is_some());
        for mut part in parts {
            let Some(call) = part.get_mut("functionCall") else {
                let kind = if part["thought"] == true { Kind::Reasoning } else { Kind::Assistant };
                sink.say(kind, vec![blocks::part(part)]);
                continue;
            };
            let plan = call["args"]["plan"].as_str().filter(|_| call["name"] == PLAN_TOOL);
            let plan = plan.map(str::to_owned);
            sink.entry(blocks::take_call(call, ["id", "name", "args"]));
            sink.events.extend(plan.map(Event::Plan));
        }
        if !has_call && !self.is_subagent {
            sink.end_turn(Outcome::Completed);
        }
    }
}

fn prompt(parts: Vec<Value>, sink: &mut Sink) {
    let is_context = |part: &Part| {
        let text = part.as_text().unwrap_or_default();
        text.starts_with("<qwen:") || markup::wrapper(text) == Some("system-reminder")
    };
    let (context, typed): (Vec<_>, Vec<_>) =
        parts.into_iter().map(blocks::part).partition(is_context);
    sink.say(Kind::Human, typed);
    sink.inject("context", context.iter().filter_map(Part::as_text).collect::<String>());
}

fn results(record: &Value, parts: Vec<Value>, sink: &mut Sink) {
    let about = &record["toolCallResult"];
    let answer = parts.iter().find_map(|part| part.get("functionResponse"));
    let id =
        answer.and_then(|it| it["id"].as_str()).or(about["callId"].as_str()).map(str::to_owned);
    let is_verdict = answer.is_some_and(|answer| answer["name"] == PLAN_TOOL);
    let agent = about["resultDisplay"]["subagentName"].as_str().zip(id.as_ref());
    if let Some(((agent, call), session)) = agent.zip(record["sessionId"].as_str()) {
        sink.subagent(format!("{session}/{agent}-{call}"));
    }
    let mut result = gemini::result(id, parts, sink);
    result.error |= about["status"] == "error" || about["status"] == "cancelled";
    let text = result.texts().next().unwrap_or_default();
    let verdict =
        if text.starts_with("User approved") { Verdict::Approved } else { Verdict::Rejected };
    let saved = text.lines().take(3).find_map(|line| {
        let leads = ["The full output has been saved to: ", "Full output saved to: "];
        leads.iter().find_map(|lead| line.split_once(lead)).map(|(_, path)| path)
    });
    if let Some(spill) = saved.map(|logged| super::spill(sink.log, logged)) {
        sink.add_original(&mut result, spill);
    }
    sink.entry(result);
    sink.events.extend(is_verdict.then_some(Event::Verdict(verdict)));
}

fn system(kind: &str, mut payload: Value, sink: &mut Sink) {
    match kind {
        // The rest of the new history repeats messages and files.
        "chat_compression" => {
            let first = items(take(&mut payload, "compressedHistory")).into_iter().next();
            let parts = items(take(&mut first.unwrap_or_default(), "parts"));
            sink.say(Kind::Summary, parts.into_iter().take(1).map(blocks::part).collect());
        }
        "custom_title" => sink.fact(take_text(&mut payload, "customTitle").map(Fact::Title)),
        "slash_command" if payload["phase"] != "invocation" => {}
        "slash_command" => {
            let typed = take_text(&mut payload, "rawCommand").unwrap_or_default();
            if !typed.trim().contains(' ') {
                return sink.inject("command", typed);
            }
            let was_idle = sink.stage() == Stage::BetweenTurns;
            sink.say(Kind::Human, vec![Part::text(typed)]);
            if was_idle {
                sink.end_turn(Outcome::Completed);
            }
        }
        "goal_state" => {
            let text = |key: &str| payload["snapshot"]["goal"][key].as_str();
            sink.goal(text("status").unwrap_or("cleared"), text("objective").unwrap_or_default());
        }
        "omni_recall" => sink.inject(kind, payload.to_string()),
        _ => sink.is_understood = BOOKKEEPING.contains(&kind),
    }
}
