//! What Claude Code's tools do.

use super::ClaudeCode;
use crate::conversation::Entry;
use crate::hosts::markup;
use crate::hosts::tools::{self, Action, Names, Output, Status, TaskChange, Tools};

const REFUSED: &str = "The user doesn't want to proceed with this tool use.";

impl Tools for ClaudeCode {
    fn names(&self) -> Names {
        Names {
            reads: &["Read"],
            task_list: Some(["TodoWrite", "todos", "content"]),
            paths: &["file_path", "notebook_path"],
            replacements: &[("old_string", "new_string")],
            whole_texts: &["content"],
            insertions: &["new_source"],
            commands: &["command"],
        }
    }

    fn actions(&self, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
        let ended = || tools::ended(call, &["task_id", "shell_id", "bash_id"]);
        match tool {
            "TaskCreate" | "TaskUpdate" => {
                Vec::from_iter(task_change(tool, call, result).map(Action::Tasks))
            }
            "Bash" | "PowerShell" if result.starts_with("Command ") => {
                tools::started(call, result.lines().next().unwrap_or_default(), "ID: ")
            }
            "Agent" | "Task" if result.starts_with("Async agent launched") => {
                tools::started(call, result, "agentId: ")
            }
            "KillBash" | "KillShell" | "TaskStop" => ended(),
            "BashOutput" | "TaskOutput" => match tools::word_after(result, "<status>") {
                Some("completed" | "failed" | "killed") => ended(),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        if tool == "AskUserQuestion" { tools::quoted_answers(result) } else { Vec::new() }
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        let words =
            error.strip_prefix(REFUSED)?.split_once("the user said:\n").unwrap_or_default().1;
        // An MCP server words its own errors, and the host writes the request to clarify.
        let is_typed =
            !tool.starts_with("mcp__") && !words.starts_with("The user wants to clarify");
        Some(if is_typed { words } else { "" })
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        if markup::wrapper(result) == Some("tool_use_error") {
            return markup::inside(result, "tool_use_error")
                .map(|text| Output { text, exit_code: None });
        }
        if result.starts_with("<retrieval_status>") {
            let head = result.split("<output>").next().unwrap_or(result);
            let code = tools::word_after(head, "<exit_code>")?.parse().ok()?;
            return Some(Output { text: result, exit_code: Some(code) });
        }
        let rest = result.strip_prefix("Exit code ")?;
        let (code, text) = rest.split_once('\n').unwrap_or((rest, ""));
        Some(Output { text, exit_code: Some(code.parse().ok()?) })
    }
}

fn task_change(tool: &str, call: &Entry, result: &str) -> Option<TaskChange> {
    let text = call.argument("subject").map(str::to_owned);
    if tool == "TaskCreate" {
        return Some(TaskChange::Add {
            id: tools::word_after(result, "Task #")?.into(),
            text: text?,
        });
    }
    let status = call.argument("status").map(Status::from);
    Some(TaskChange::Update { id: call.scalar("taskId")?.into(), text, status })
}
