//! The shapes of the events that matter, wide enough for every version.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::hosts::blocks::Blocks;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(borrow)]
    pub r#type: Cow<'a, str>,
    #[serde(default)]
    pub seq: Value,
    /// Stands for `seq` in a packed row of stream deltas.
    pub seq0: Option<u64>,
    #[serde(default)]
    pub time: Value,
    /// Only in the header.
    #[serde(default)]
    pub version: Value,
    #[serde(borrow)]
    surface_op: Option<&'a RawValue>,
    #[serde(borrow)]
    data: Option<&'a RawValue>,
}

/// A number that another tool has rewritten, as `4.0` or `"4"`, must not cost its record.
pub fn number(value: &Value) -> Option<u64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).map(|number| number as u64)
}

impl<'a> Record<'a> {
    pub fn data<T: Deserialize<'a>>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.data.map_or("{}", RawValue::get))
    }

    /// The event's message, which is either its data or a field of that.
    pub fn message(&self) -> serde_json::Result<Message> {
        let mut outer: Message = self.data()?;
        Ok(match outer.message.take() {
            Some(inner) => Message { error: outer.error, ..*inner },
            None => outer,
        })
    }

    /// Whether this event stands in for earlier ones, in what the model sees.
    pub fn replaces(&self) -> bool {
        self.surface_op.is_some_and(|operation| operation.get().starts_with('{'))
    }

    pub fn is_on_surface(&self) -> bool {
        self.surface_op.is_some()
    }
}

/// What a user, the model or a tool said. Before v4 a result is wrapped in a `tool-result` block.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Message {
    pub message: Option<Box<Message>>,
    pub content: Option<Blocks<Block>>,
    #[serde(alias = "provenance")]
    pub source: Origin,
    #[serde(alias = "callId")]
    pub tool_call_id: Option<String>,
    pub is_error: bool,
    pub error: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    pub kind: Option<String>,
    pub plugin: Option<String>,
    pub model: Option<String>,
    #[serde(alias = "senderId")]
    pub sender_session_id: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Block {
    pub r#type: String,
    pub text: Option<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub arguments: Value,
    pub attachment: Option<Attachment>,
    pub tool_call_id: Option<String>,
    pub content: Blocks<Block>,
    pub is_error: bool,
    #[serde(flatten)]
    pub unknown: serde_json::Map<String, Value>,
}

impl From<String> for Block {
    fn from(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub attachment_id: String,
    pub media_type: Option<String>,
}
