//! What opencode's tools do.

use super::Flavour;
use crate::hosts::tools::{self, Names, Tools};

pub const TASKS: &str = "todowrite";
const REFUSED: &str = "The user rejected permission to use this specific tool call";

impl Tools for Flavour {
    fn names(&self) -> Names {
        Names {
            reads: &["read"],
            task_list: Some([TASKS, "todos", "content"]),
            paths: &["filePath", "path"],
            replacements: &[("oldString", "newString")],
            whole_texts: &["content"],
            commands: &["command"],
            ..Names::default()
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
        let feedback = words.strip_prefix(" with the following feedback: ");
        Some(feedback.filter(|_| is_typed).unwrap_or_default())
    }
}
