//! A tool result that a hook may replace with a stub before the model sees it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::FOLDER;
use crate::error::{IoContext, Result};

pub struct ToolResult {
    /// All of it, though the host may have cut what it would show.
    pub whole: Vec<u8>,
    /// The result with a stub for its text, in the shape that the host wants for that tool.
    pub stubbed: Box<dyn FnOnce(String) -> Value>,
}

impl ToolResult {
    /// Whether a call reads the archive. A stub for the answer would lead the agent in a circle.
    pub fn is_from_archive(tool: &str, command: Option<&str>) -> bool {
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

    /// The file in which the host kept the whole of an output.
    pub fn spilled(path: &str) -> Result<Vec<u8>> {
        fs::read(path).or_cannot("read the whole result from", Path::new(path))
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
