//! What opencode's tools do.

use super::Opencode;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Arguments, Tools};

pub const TASKS: &str = "todowrite";
const REFUSED: &str = "The user rejected permission to use this specific tool call";

impl Tools for Opencode {
    fn arguments(&self) -> Arguments {
        Arguments {
            paths: &["filePath", "path"],
            replacements: &[("oldString", "newString")],
            whole_texts: &["content"],
            commands: &["command"],
            ..Arguments::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, _result: &str) -> Vec<Action> {
        match tool {
            "read" => Vec::from_iter(tools::path(call).map(|path| Action::Read(path.to_owned()))),
            TASKS => vec![Action::Tasks(tools::task_list(call, "todos", "content"))],
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        let mut answers =
            if tool == "question" { tools::quoted_answers(result) } else { Vec::new() };
        answers.retain(|(_, answer)| answer != "Unanswered");
        answers
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        let words = error.trim_start_matches("Error: ").strip_prefix(REFUSED)?;
        // An MCP server words its own errors, and its tools are named `server_tool`.
        let is_typed = !tool.contains('_') || tool == "apply_patch";
        Some(
            words
                .strip_prefix(" with the following feedback: ")
                .filter(|_| is_typed)
                .unwrap_or_default(),
        )
    }
}
