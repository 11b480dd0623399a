//! What the tools of VS Code's chat do.

use super::VsCode;
use crate::conversation::Entry;
use crate::hosts::tools::{self, Action, Edit, Names, Tools};

impl Tools for VsCode {
    fn names(&self) -> Names {
        Names {
            reads: &["read_file"],
            paths: &["filePath"],
            replacements: &[("oldString", "newString")],
            whole_texts: &["content"],
            insertions: &["code"],
            commands: &["command"],
            ..Names::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, _result: &str) -> Vec<Action> {
        match tool {
            "manage_todo_list" if call.argument("operation") != Some("read") => {
                vec![Action::Tasks(tools::task_list(call, "todoList", "title"))]
            }
            "multi_replace_string_in_file" => {
                (0..).map_while(|index| replacement(call, index)).map(Action::Edit).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn replacement(call: &Entry, index: usize) -> Option<Edit> {
    let field = |name| call.argument(&format!("replacements[{index}].{name}")).map(str::to_owned);
    let [old, new] = ["oldString", "newString"].map(|name| field(name).unwrap_or_default());
    Some(Edit { path: field("filePath")?, old, new, ..Edit::default() })
}
