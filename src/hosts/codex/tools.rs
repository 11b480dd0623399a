//! What Codex's tools do.

use serde_json::Value;

use super::Codex;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Names, Output, Tools};

/// How the host's lines above a tool's output may begin.
const PREFACES: [&str; 7] = [
    "Command: ",
    "Chunk ID: ",
    "Exit code: ",
    "Wall time",
    "Script completed",
    "Script failed",
    "Script running",
];

impl Tools for Codex {
    fn names(&self) -> Names {
        Names {
            reads: &["view_image"],
            task_list: Some(["update_plan", "plan", "step"]),
            paths: &["path"],
            commands: &["cmd", "command"],
            ..Names::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
        let preface = preface(result).unwrap_or_default();
        let ended = |names| tools::ended(call, names);
        match tool {
            "exec_command" => tools::started(call, preface, "Process running with session ID "),
            "exec" => tools::started(call, preface, "Script running with cell ID "),
            "write_stdin" if preface.contains("Process exited") => ended(&["session_id"]),
            "wait" if preface.starts_with("Script running") => Vec::new(),
            "wait" if !preface.is_empty() => ended(&["cell_id"]),
            "spawn_agent" => {
                let receipt: Value = serde_json::from_str(result).unwrap_or_default();
                let id = receipt["agent_id"].as_str().or(receipt["task_name"].as_str());
                let what =
                    ["task_name", "message"].iter().find_map(|name| call.argument_opening(name));
                let what = what.unwrap_or_default().to_owned();
                Vec::from_iter(id.map(|id| Action::Started { id: id.into(), what }))
            }
            "close_agent" => ended(&["target", "id"]),
            "wait_agent" | "wait" => {
                let report: Value = serde_json::from_str(result).unwrap_or_default();
                let agents = report["status"].as_object().into_iter().flatten();
                agents.map(|(id, _)| Action::Ended(id.clone())).collect()
            }
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        if tool != "request_user_input" {
            return Vec::new();
        }
        let reply: Value = serde_json::from_str(result).unwrap_or_default();
        let questions = reply["answers"].as_object().into_iter().flatten();
        let answers = questions.flat_map(|(id, given)| {
            let texts = given["answers"].as_array().into_iter().flatten().filter_map(Value::as_str);
            texts.map(move |text| (id.clone(), text.trim_start_matches("user_note: ").to_owned()))
        });
        answers.collect()
    }

    fn refusal<'a>(&self, _tool: &str, error: &'a str) -> Option<&'a str> {
        error.lines().next()?.contains("rejected by user").then_some("")
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let preface = preface(result)?;
        let text = &result[preface.len() + "\nOutput:".len()..];
        Some(Output {
            text: text.strip_prefix('\n').unwrap_or(text),
            exit_code: preface.lines().rev().find_map(|line| exit_code(line)?.parse().ok()),
        })
    }

    fn record(&self, text: &str) -> Option<(String, i64)> {
        let text = self.output(text).map_or(text, |output| output.text);
        let record: Value = serde_json::from_str(text.starts_with('{').then_some(text)?).ok()?;
        let code = record["exit_code"].as_i64().or(record["metadata"]["exit_code"].as_i64())?;
        Some((record["output"].as_str()?.to_owned(), code))
    }

    fn typed<'a>(&self, prompt: &'a str) -> Option<&'a str> {
        let (preamble, request) = prompt.split_once("## My request for Codex:")?;
        preamble.trim_start().starts_with("# ").then(|| request.trim_start())
    }
}

/// The exit code on one of the host's lines above a tool's output.
pub fn exit_code(line: &str) -> Option<&str> {
    line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
}

fn preface(result: &str) -> Option<&str> {
    let is_wrapped = PREFACES.iter().any(|start| result.starts_with(start));
    Some(is_wrapped.then_some(result)?.split_once("\nOutput:")?.0)
}
