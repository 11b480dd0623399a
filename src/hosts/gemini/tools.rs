//! What Gemini CLI's tools do.

use serde_json::Value;

use super::Gemini;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Names, Output, Tools};

impl Tools for Gemini {
    fn names(&self) -> Names {
        Names {
            reads: &["read_file"],
            task_list: Some(["write_todos", "todos", "description"]),
            paths: &["file_path", "absolute_path"],
            replacements: &[("old_string", "new_string")],
            whole_texts: &["content"],
            commands: &["command"],
            ..Names::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
        match tool {
            "run_shell_command" if result.starts_with("Command ") => {
                tools::started(call, result.lines().next().unwrap_or_default(), "PID: ")
            }
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        if tool != "ask_user" {
            return Vec::new();
        }
        let reply: Value = serde_json::from_str(result).unwrap_or_default();
        let answers = reply["answers"].as_object().into_iter().flatten();
        answers
            .filter_map(|(number, text)| Some((number.clone(), text.as_str()?.to_owned())))
            .collect()
    }

    fn refusal<'a>(&self, _tool: &str, error: &'a str) -> Option<&'a str> {
        error.starts_with("[Operation Cancelled] Reason: User").then_some("")
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let text = result.strip_prefix("Output: ")?;
        let text = text.rsplit_once("\nProcess Group PGID: ").map_or(text, |(text, _)| text);
        let (text, code) = text.rsplit_once("\nExit Code: ").unwrap_or((text, ""));
        Some(Output { text, exit_code: code.lines().next().and_then(|code| code.parse().ok()) })
    }
}
