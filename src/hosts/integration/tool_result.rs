//! A tool result that a hook may replace with a stub before the model sees it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{HookCall, Integration};
use crate::FOLDER;
use crate::error::{IoContext, Result};

pub struct ToolResult {
    /// All of it, though the host may have cut what it would show.
    pub whole: Vec<u8>,
    /// The result with a stub for its text, in the shape that the host wants for that tool.
    pub stubbed: Box<dyn FnOnce(String) -> Value>,
}

impl ToolResult {
    pub fn new(whole: impl Into<Vec<u8>>, stubbed: impl FnOnce(String) -> Value + 'static) -> Self {
        Self { whole: whole.into(), stubbed: Box::new(stubbed) }
    }

    /// The result of which a hook is told, if a stub may replace it.
    pub fn of(
        agent: &dyn Integration,
        HookCall { payload, .. }: &HookCall,
    ) -> Result<Option<Self>> {
        let tool = payload["tool_name"].as_str().unwrap_or_default();
        if Self::is_from_archive(tool, payload["tool_input"]["command"].as_str()) {
            return Ok(None);
        }
        agent.tool_result(tool, payload)
    }

    /// Whether a call reads the archive. A stub for the answer would lead the agent in a circle.
    fn is_from_archive(tool: &str, command: Option<&str>) -> bool {
        let command = command.unwrap_or_default();
        let runs_us = |step: &str| {
            let mut words = step.split_whitespace();
            match words.next().and_then(|program| program.rsplit('/').next()) {
                Some("git") => words.take(3).any(|word| word == "chapters"),
                program => program == Some(super::PROGRAM),
            }
        };
        tool.contains("_chapters_")
            || command.contains(FOLDER)
            || command.split(['|', '&', ';', '\n']).any(runs_us)
    }

    /// A string, or the text of a list of content blocks unless one of them is something else.
    pub fn text_of(response: &Value) -> Option<String> {
        if let Some(text) = response.as_str() {
            return Some(text.to_owned());
        }
        let texts: Option<Vec<_>> =
            response.as_array()?.iter().map(|b| b["text"].as_str()).collect();
        Some(texts?.join("\n"))
    }

    /// The file in which the host kept the whole of an output, or else the text that it shows.
    pub fn whole(spill: Option<&str>, shown: &str) -> Result<Vec<u8>> {
        let Some(path) = spill else { return Ok(shown.into()) };
        fs::read(path).or_cannot("read the whole result from", Path::new(path))
    }

    /// A command's last line, with the line break before it, if it opens with `lead`.
    pub fn status_line(output: &str, lead: &str) -> String {
        let line = output.lines().next_back().filter(|line| line.starts_with(lead));
        line.map(|line| format!("\n{line}")).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_commands_that_read_the_archive_count_as_its_own() {
        let own = |command| ToolResult::is_from_archive("Bash", Some(command));
        assert!(own("cd src && git chapters search retry"));
        assert!(own("/opt/bin/git-chapters artifact read 8f3c"));
        assert!(own("cat .dsh-chapters/root/chapters/001-start-7f3a9c.md"));
        assert!(!own("cargo test -p git-chapters"));
    }
}
