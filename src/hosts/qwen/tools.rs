//! What Qwen Code's tools do. Most are Gemini CLI's.

use super::Qwen;
use crate::hosts::gemini::Gemini;
use crate::hosts::tools::{self, Names, Output, Tools};

impl Tools for Qwen {
    fn names(&self) -> Names {
        Names { task_list: Some(["todo_write", "todos", "content"]), ..Gemini.names() }
    }

    /// Each answer opens with its question's header, in bold.
    fn answers(&self, tool: &str, result: &str) -> Vec<(String, String)> {
        let list = result.strip_prefix("User has provided the following answers:\n");
        let answers =
            list.filter(|_| tool == "ask_user_question").unwrap_or_default().split("\n**");
        let answers = answers.filter_map(|answer| answer.split_once("**: "));
        answers.map(|(header, answer)| (header.to_owned(), answer.to_owned())).collect()
    }

    fn refusal<'a>(&self, tool: &str, error: &'a str) -> Option<&'a str> {
        Gemini.refusal(tool, error)
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let (_, rest) = result.strip_prefix("Command: ")?.split_once("\nDirectory: ")?;
        let (text, rest) = rest.split_once("\nOutput: ")?.1.rsplit_once("\nError: ")?;
        let code = tools::word_after(rest, "Exit Code: ").and_then(|code| code.parse().ok());
        Some(Output { text, exit_code: code })
    }
}
