//! What Cursor's tools do. Transcripts and the editor's database name them differently.

use super::Cursor;
use crate::conversation::Entry;
use crate::hosts::tools::{Action, Names, Status, TaskChange, Tools};

impl Tools for Cursor {
    fn names(&self) -> Names {
        Names {
            reads: &["Read", "ReadFile", "read_file", "read_file_v2"],
            paths: &["path", "file_path", "target_file", "relativeWorkspacePath"],
            replacements: &[("old_string", "new_string")],
            whole_texts: &["contents"],
            insertions: &["code_edit"],
            commands: &["command"],
            ..Names::default()
        }
    }

    fn actions(&self, tool: &str, call: &Entry, _result: &str) -> Vec<Action> {
        match tool {
            "TodoWrite" | "todo_write" => {
                task_changes(call).into_iter().map(Action::Tasks).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// With `merge`, a call lists only the tasks that change, and may leave out their words.
fn task_changes(call: &Entry) -> Vec<TaskChange> {
    let field = |index: usize, name: &str| call.scalar(&format!("todos[{index}].{name}"));
    let merges = call.scalar("merge") == Some("true");
    let mut changes = Vec::from_iter((!merges).then(|| TaskChange::Replace(Vec::new())));
    for (index, id) in (0..).map_while(|index| Some((index, field(index, "id")?))) {
        let set = |status| TaskChange::Update { id: id.to_owned(), text: None, status };
        if let Some(text) = field(index, "content") {
            changes.push(set(Some(Status::Dropped)));
            changes.push(TaskChange::Add { id: id.to_owned(), text: text.to_owned() });
        }
        changes.push(set(field(index, "status").map(Status::from)));
    }
    changes
}
