//! What Copilot CLI's tools do.

use super::Copilot;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Names, Output, Tools};

impl Tools for Copilot {
    fn names(&self) -> Names {
        Names {
            reads: &["view"],
            paths: &["path"],
            replacements: &[("old_str", "new_str")],
            whole_texts: &["file_text"],
            commands: &["command"],
            ..Names::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
        let last = result.lines().last().unwrap_or_default();
        match tool {
            "bash" if last.contains(" is still running after ") => {
                tools::started(call, last, "<command with shellId: ")
            }
            "read_bash" if self.output(result).is_none() => Vec::new(),
            "read_bash" | "stop_bash" => tools::ended(call, &["shellId"]),
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        let leads = ["User responded: ", "User selected: "];
        let answer = leads.iter().find_map(|lead| result.strip_prefix(lead));
        Vec::from_iter(answer.filter(|_| tool == "ask_user").map(|it| ("0".into(), it.to_owned())))
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        let words = error.strip_prefix("The user rejected this tool call.")?;
        // An MCP server words its own errors, and its tools are named `server-tool`.
        let feedback = words.strip_prefix(" User feedback: ").filter(|_| !tool.contains('-'));
        Some(feedback.unwrap_or_default())
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let (text, last) = result.strip_suffix('>')?.rsplit_once('<')?;
        let (_, code) = last.split_once(" with exit code ")?;
        Some(Output { text: text.trim_end(), exit_code: Some(code.parse().ok()?) })
    }
}
