//! What dsh's tools do.

use serde_json::Value;

use super::{Dsh, plan};
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Names, Output, Tools};

pub const QUESTION: &str = "ask_user_question";
pub const TASKS: &str = "todo_write";

impl Tools for Dsh {
    fn names(&self) -> Names {
        Names {
            reads: &["read", "read_image"],
            task_list: Some([TASKS, "todos", "content"]),
            paths: &["file_path", "path"],
            replacements: &[("old_string", "new_string"), ("old_str", "new_str")],
            whole_texts: &["content", "file_text"],
            insertions: &["insert_text"],
            commands: &["command"],
        }
    }

    fn actions(&self, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
        match tool {
            "create_goal" => Vec::from_iter(
                call.argument("objective").map(|goal| Action::Goal(Some(goal.into()))),
            ),
            "update_goal" if call.argument("action") == Some("complete") => {
                vec![Action::Goal(None)]
            }
            "job_kill" => tools::ended(call, &["job_id"]),
            _ if result.starts_with("started subagent ") => {
                tools::started(call, result, "subagent ")
            }
            _ if result.starts_with("started background job ") => {
                tools::started(call, result, "job ")
            }
            _ => Vec::new(),
        }
    }

    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        if tool != QUESTION {
            return Vec::new();
        }
        let reply: Value = serde_json::from_str(result).unwrap_or_default();
        let answers = reply["answers"].as_array().into_iter().flatten().flat_map(|given| {
            let texts =
                given["selected"].as_array().into_iter().flatten().chain([&given["custom"]]);
            let id = given["id"].as_str().unwrap_or_default();
            texts.filter_map(Value::as_str).map(move |text| (id.to_owned(), text.to_owned()))
        });
        answers.collect()
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        let (verdict, words) = error.split_once(plan::FEEDBACK).unwrap_or((error, ""));
        (tool == plan::TOOL && verdict.contains("keep planning")).then_some(words)
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let (text, code) = result.trim_end().strip_suffix(']')?.rsplit_once("[exit code: ")?;
        Some(Output { text, exit_code: Some(code.parse().ok()?) })
    }
}
