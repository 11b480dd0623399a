//! The list of tasks that a host keeps for its agent.

use serde::{Deserialize, Serialize};

use crate::conversation::Entry;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum TaskChange {
    Replace(Vec<Task>),
    Add { id: String, text: String },
    Update { id: String, text: Option<String>, status: Option<Status> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub text: String,
    pub status: Status,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Pending,
    InProgress,
    Done,
    Dropped,
}

impl From<&str> for Status {
    /// A status that is not known, such as `blocked`, leaves the task open.
    fn from(word: &str) -> Self {
        match word {
            "in_progress" | "in-progress" => Self::InProgress,
            "completed" | "done" => Self::Done,
            "cancelled" | "deleted" => Self::Dropped,
            _ => Self::Pending,
        }
    }
}

/// The whole list in the argument `list`, whose items have a `status` and their words under `text`.
pub fn task_list(call: &Entry, list: &str, text: &str) -> TaskChange {
    let task = |index: usize| {
        let field = |name: &str| call.argument_opening(&format!("{list}[{index}].{name}"));
        Some(Task {
            text: field(text)?.to_owned(),
            status: field("status").unwrap_or_default().into(),
        })
    };
    TaskChange::Replace((0..).map_while(task).collect())
}

/// The list in a [`Kind::Tasks`](crate::conversation::Kind) entry.
pub fn listed(entry: &Entry) -> TaskChange {
    let items = entry.texts().filter_map(|item| item.strip_prefix('[')?.split_once("] "));
    let task = |(status, text): (&str, &str)| Task { text: text.to_owned(), status: status.into() };
    TaskChange::Replace(items.map(task).collect())
}

/// The entry for `{"todos": [{"content": …, "status": …}]}`, as several hosts write a list.
pub fn todos(list: &serde_json::Value) -> Entry {
    let items = list["todos"].as_array().into_iter().flatten();
    Entry::tasks(items.filter_map(|item| item["content"].as_str().zip(item["status"].as_str())))
}
