//! Chapters: where to cut them, what to call them, and their Markdown. All pure functions.

pub mod cut;
pub mod label;
pub mod names;
mod parse;
mod render;
mod syntax;
#[cfg(test)]
mod tests;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::parse::parse;
pub use self::render::{render, render_plan};
pub use self::syntax::heading_label;
use crate::conversation::{Entry, Kind};

#[derive(Debug, Clone, PartialEq)]
pub struct Chapter {
    pub front: FrontMatter,
    pub entries: Vec<Entry>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrontMatter {
    pub title: String,
    pub summary: String,
    pub chapter: usize,
    pub session: String,
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// Where in the log, such as `line 3-210`.
    pub log: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended: Option<Timestamp>,
    pub messages: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// By hash alone: the full paths are in the text, and a reader pays for each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<String>,
    /// Says that secrets were taken out, and how to see them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redacted: Option<String>,
}

/// Human and assistant messages. A reply's reasoning, text and calls together are one message.
pub fn count_messages<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> usize {
    let (mut count, mut in_reply, mut reply_has_text) = (0, false, false);
    for entry in entries.into_iter().filter(|entry| entry.kind.is_spoken()) {
        let kind = entry.kind;
        let is_reply = matches!(kind, Kind::Assistant | Kind::Reasoning | Kind::Call);
        let continues = in_reply && !(kind == Kind::Assistant && reply_has_text);
        count += usize::from(entry.is_request() || is_reply && !continues);
        reply_has_text = kind == Kind::Assistant || is_reply && reply_has_text;
        in_reply = is_reply;
    }
    count
}
