//! One step of a conversation: a message, a thought, a tool call or its result.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arguments;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// What a person typed. The label is the speaker's name. With a call's id, it is their answer
    /// to that call, which its result quotes.
    Human,
    /// The label is the speaker's name.
    Assistant,
    Reasoning,
    /// The label is the tool's name.
    Call,
    Result,
    /// What another agent said to this one. The label names that agent.
    Report,
    /// The summary that the host made when it compacted the conversation.
    Summary,
    /// The session's standing objective. The label is its status; `complete` and `cleared` end it.
    Goal,
    /// The whole task list, where no call gives it. Each part is `[status] text`.
    Tasks,
    /// Context from the host. The label is its kind; a chapter keeps only its size.
    Injected,
    /// A record that was not understood and may hold conversation. The label is its type.
    Raw,
    /// A subagent was started here. The label is [`SessionKey::name`](super::SessionKey::name).
    Subagent,
    /// A remark by the archive: a turn failed, turns were rewound. The label says which.
    #[default]
    Remark,
}

impl Kind {
    /// Spoken entries are the conversation proper. They are numbered, and they alone decide
    /// whether a log still matches what was archived from it.
    pub fn is_spoken(self) -> bool {
        matches!(
            self,
            Self::Human
                | Self::Assistant
                | Self::Reasoning
                | Self::Call
                | Self::Result
                | Self::Report
        )
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub kind: Kind,
    pub label: Option<String>,
    /// The id that pairs a call with its result.
    pub call: Option<String>,
    pub time: Option<Timestamp>,
    pub error: bool,
    /// The host shortened this text before it logged it.
    pub cut_by_host: bool,
    /// The user later rewound past this entry.
    pub rewound: bool,
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub slot: Slot,
    pub content: Content,
}

/// What a part is to its entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Slot {
    Text,
    /// A string among a call's arguments, by its path: `edits[0].old_string`.
    /// The path is empty when the whole input is one string.
    Argument(String),
    /// Any other leaf of the arguments, as JSON: a number, `true`, `null`, `[]` or `{}`.
    Literal(String),
    /// An image or another attached file, by its media type.
    Media(String),
    /// The whole of a result that the log holds only in part, from a side file.
    Original,
    /// The sources that the model gave for a reply, as JSON.
    Citations,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Text(String),
    Bytes(#[serde(with = "as_base64")] Vec<u8>),
    /// Moved to an artifact. Only chapters hold this.
    Cited(Citation),
    /// The size of injected text. Only chapters hold this.
    LeftOut(usize),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Citation {
    /// Paths in the store. There are several only when one file would be too large to push.
    pub paths: Vec<String>,
    pub bytes: usize,
    /// How the text begins; empty for media.
    pub head: String,
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self { slot: Slot::Text, content: Content::Text(text.into()) }
    }

    pub fn media(media_type: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { slot: Slot::Media(media_type.into()), content: Content::Bytes(bytes) }
    }

    /// `None` if there are none.
    pub fn citations(sources: Value) -> Option<Self> {
        let is_empty = sources.is_null() || sources.as_array().is_some_and(Vec::is_empty);
        (!is_empty).then(|| Self { slot: Slot::Citations, ..Self::text(sources.to_string()) })
    }

    /// A side file, which need not be UTF-8.
    pub fn original(bytes: Vec<u8>) -> Self {
        Self { slot: Slot::Original, content: Content::from_bytes(bytes) }
    }

    pub fn as_text(&self) -> Option<&str> {
        match &self.content {
            Content::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The text, or how it begins if it was moved to an artifact.
    pub fn opening(&self) -> Option<&str> {
        match &self.content {
            Content::Cited(citation) => Some(&citation.head),
            _ => self.as_text(),
        }
    }
}

impl Content {
    /// Edits text, or bytes that are not UTF-8 as if each were a character. `None` if the content is elsewhere.
    pub fn edit_as_text<T>(&mut self, edit: impl FnOnce(&mut String) -> T) -> Option<T> {
        match self {
            Self::Text(text) => Some(edit(text)),
            Self::Bytes(bytes) if let Ok(text) = str::from_utf8(bytes) => {
                let mut text = text.to_owned();
                let result = edit(&mut text);
                *bytes = text.into_bytes();
                Some(result)
            }
            Self::Bytes(bytes) => {
                let mut text = bytes.iter().copied().map(char::from).collect();
                let result = edit(&mut text);
                *bytes =
                    text.chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect();
                Some(result)
            }
            Self::Cited(_) | Self::LeftOut(_) => None,
        }
    }

    /// Empty if the content is elsewhere.
    pub fn into_bytes(self) -> Vec<u8> {
        match self {
            Self::Text(text) => text.into_bytes(),
            Self::Bytes(bytes) => bytes,
            Self::Cited(_) | Self::LeftOut(_) => Vec::new(),
        }
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Text)
    }
}

impl Entry {
    /// The label of a [`Kind::Report`] that gives a subagent its task.
    pub const PARENT: &str = "parent";

    pub fn new(kind: Kind, parts: Vec<Part>) -> Self {
        Self { kind, parts, ..Self::default() }
    }

    pub fn of_text(kind: Kind, text: impl Into<String>) -> Self {
        Self::new(kind, vec![Part::text(text)])
    }

    pub fn tool_call(id: Option<String>, tool: impl Into<String>, input: Value) -> Self {
        Self { call: id, ..Self::new(Kind::Call, arguments::flatten(input)).labelled(tool) }
    }

    pub fn tool_result(id: Option<String>, parts: Vec<Part>, error: bool) -> Self {
        Self { call: id, error, ..Self::new(Kind::Result, parts) }
    }

    pub fn injected(kind: impl Into<String>, text: impl Into<String>) -> Self {
        Self::of_text(Kind::Injected, text).labelled(kind)
    }

    /// From each task's text and status.
    pub fn tasks<'a>(tasks: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let item = |(text, status)| Part::text(format!("[{status}] {text}"));
        Self::new(Kind::Tasks, tasks.into_iter().map(item).collect())
    }

    pub fn subagent(name: impl Into<String>) -> Self {
        Self::new(Kind::Subagent, Vec::new()).labelled(name)
    }

    pub fn remark(about: &str, text: impl Into<String>) -> Self {
        Self::of_text(Kind::Remark, text).labelled(about)
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    pub fn at(self, time: Option<Timestamp>) -> Self {
        Self { time, ..self }
    }

    /// Whether this sets the agent to work: a person's prompt, or the task given to a subagent.
    pub fn is_request(&self) -> bool {
        match self.kind {
            Kind::Human => self.call.is_none(),
            kind => kind == Kind::Report && self.label.as_deref() == Some(Self::PARENT),
        }
    }

    /// Moves the entry out, and leaves an empty one of the same kind.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.kind, Vec::new()))
    }

    /// The size of the content that the entry itself holds.
    pub fn bytes(&self) -> usize {
        let size = |part: &Part| match &part.content {
            Content::Text(text) => text.len(),
            Content::Bytes(bytes) => bytes.len(),
            Content::Cited(_) | Content::LeftOut(_) => 0,
        };
        self.parts.iter().map(size).sum()
    }

    /// The inline text of a message or result, part by part.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter(|part| part.slot == Slot::Text).filter_map(Part::as_text)
    }

    /// An inline string argument of a call.
    pub fn argument(&self, path: &str) -> Option<&str> {
        let named = |part: &&Part| matches!(&part.slot, Slot::Argument(name) if name == path);
        self.parts.iter().find(named)?.as_text()
    }

    /// A string argument, or how it begins if it was moved to an artifact.
    pub fn argument_opening(&self, path: &str) -> Option<&str> {
        let named = |part: &&Part| matches!(&part.slot, Slot::Argument(name) if name == path);
        self.parts.iter().find(named)?.opening()
    }

    /// An argument that may be a string or a number.
    pub fn scalar(&self, path: &str) -> Option<&str> {
        let named = |part: &&Part| matches!(&part.slot, Slot::Literal(name) if name == path);
        self.argument(path).or_else(|| self.parts.iter().find(named)?.as_text())
    }

    /// A call's arguments as the JSON they came from.
    pub fn input(&self) -> Value {
        arguments::rebuild(&self.parts)
    }
}

mod as_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(text: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(text)?).map_err(de::Error::custom)
    }
}
