//! What pi's tools do. It keeps no list of tasks.

use super::Pi;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Arguments, Output, Tools};

impl Tools for Pi {
    fn arguments(&self) -> Arguments {
        Arguments {
            paths: &["path"],
            replacements: &[("oldText", "newText")],
            whole_texts: &["content"],
            commands: &["command"],
            ..Arguments::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, _result: &str) -> Vec<Action> {
        if tool == "read" { tools::from_argument(call, "path", Action::Read) } else { Vec::new() }
    }

    fn output<'a>(&self, result: &'a str) -> Option<Output<'a>> {
        let (text, code) = result.rsplit_once("Command exited with code ")?;
        Some(Output { text: text.trim_end(), exit_code: Some(code.parse().ok()?) })
    }
}
