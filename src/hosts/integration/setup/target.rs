//! Where an installation goes, and the templates under `hooks/` fitted to it.

use std::path::Path;

use serde_json::Value;

use super::{Change, Edit, PROGRAM};
use crate::Environment;
use crate::hosts::integration::Compaction;
use crate::hosts::integration::child::quoted;

pub struct InstallTarget<'a> {
    pub environment: &'a Environment,
    /// Or a folder in one, for the edits that a subfolder needs.
    pub worktree: &'a Path,
    /// The project's main worktree, by which hosts know all of them.
    pub root: &'a Path,
    /// How the host is to run this program.
    pub program: &'a str,
    pub compaction: Compaction,
}

impl InstallTarget<'_> {
    /// The `hooks` object of a `hooks.json` under `hooks/`, for this target's program.
    pub fn hooks(&self, template: &str) -> Change {
        // Every shell on Windows takes forward slashes, and needs no quotes for them.
        let program = self.program.replace(std::path::MAIN_SEPARATOR, "/");
        let program = Value::from(quoted(&program)).to_string();
        let text = template.replace(PROGRAM, &program[1..program.len() - 1]);
        let mut file: Value = serde_json::from_str(&text).expect("the templates are JSON");
        Change::Hooks(file["hooks"].take())
    }

    /// A shell script under `hooks/`, for this target's program.
    pub fn script(&self, template: &str) -> Change {
        Change::File(template.replace(PROGRAM, &quoted(self.program)))
    }

    /// `template` with each string literal that names this program naming the target's.
    pub fn with_program(&self, template: &str) -> String {
        template.replace(&format!("\"{PROGRAM}\""), &Value::from(self.program).to_string())
    }

    /// The MCP server, in the JSON object that `keys` lead to.
    pub fn json_server(&self, keys: &[&str]) -> Change {
        let server = serde_json::json!({"command": self.program, "args": ["mcp"]});
        Change::JsonServer(keys.iter().map(|&key| key.to_owned()).collect(), server)
    }

    /// A whole file in the worktree, from a template under `hooks/`.
    pub fn file(&self, path: &str, template: &str) -> Edit {
        self.edit(path, [Change::File(self.with_program(template))])
    }

    /// An edit of a file in the worktree.
    pub fn edit(&self, path: &str, changes: impl Into<Vec<Change>>) -> Edit {
        Edit::new(self.worktree.join(path), changes)
    }
}
