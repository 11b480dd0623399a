//! What pi's tools do. It keeps no list of tasks.

use super::Pi;
use crate::hosts::tools::{Names, Output, Tools};

impl Tools for Pi {
    fn names(&self) -> Names {
        Names {
            reads: &["read"],
            paths: &["path"],
            replacements: &[("oldText", "newText")],
            whole_texts: &["content"],
            commands: &["command"],
            ..Names::default()
        }
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let (text, code) = result.rsplit_once("Command exited with code ")?;
        Some(Output { text: text.trim_end(), exit_code: Some(code.parse().ok()?) })
    }
}
