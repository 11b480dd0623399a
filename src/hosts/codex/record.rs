//! The shapes of a log's records. A payload is parsed only once its kind is known to matter.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::conversation::Part;
use crate::hosts::blocks::{self, Blocks};
use crate::hosts::{ids, time};

pub const ITEM: &str = "response_item";

pub struct Record<'a> {
    pub kind: String,
    pub payload_kind: String,
    pub time: Option<Timestamp>,
    pub ordinal: Option<u64>,
    /// For an item, this may be the whole record.
    pub payload: &'a str,
    item: Option<Item>,
}

#[derive(Deserialize)]
struct Envelope<Payload> {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    timestamp: Value,
    ordinal: Option<u64>,
    record_type: Option<String>,
    payload: Option<Payload>,
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        if let Some(record) = Self::of_item(text) {
            return Ok(record);
        }
        let envelope: Envelope<&RawValue> = serde_json::from_str(text)?;
        let (time, ordinal) = (time::parse(&envelope.timestamp), envelope.ordinal);
        let (kind, payload) = match (envelope.kind, envelope.payload) {
            (Some(kind), Some(payload)) => (kind, payload.get()),
            // The earliest logs have no envelope: a header, bare items and notes of state.
            (Some(_), None) => (ITEM.into(), text),
            (None, _) if time.is_some() => ("session_meta".into(), text),
            (None, _) => (blocks::required(envelope.record_type)?, text),
        };
        Ok(Self { kind, payload_kind: kind_of(payload).into(), time, ordinal, payload, item: None })
    }

    /// Items are most of a log, so each is parsed with its envelope, in one pass instead of three.
    fn of_item(text: &'a str) -> Option<Self> {
        const ENVELOPE_BYTES: usize = 100;
        text[..text.floor_char_boundary(ENVELOPE_BYTES)].contains(ITEM).then_some(())?;
        let envelope: Envelope<Item> = serde_json::from_str(text).ok()?;
        Some(Self {
            kind: envelope.kind.filter(|kind| kind == ITEM)?,
            payload_kind: envelope.payload.as_ref()?.kind.clone(),
            time: time::parse(&envelope.timestamp),
            ordinal: envelope.ordinal,
            payload: text,
            item: envelope.payload,
        })
    }

    pub fn payload<T: Deserialize<'a>>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.payload)
    }

    pub fn into_item(mut self) -> serde_json::Result<Item> {
        self.item.take().map_or_else(|| self.payload(), Ok)
    }
}

/// The `type` of a JSON object, which is nearly always its first key.
pub fn kind_of(object: &str) -> &str {
    #[derive(Deserialize)]
    struct Typed<'a> {
        #[serde(rename = "type")]
        kind: &'a str,
    }
    match object.strip_prefix(r#"{"type":""#).and_then(|rest| rest.split_once('"')) {
        Some((kind, _)) => kind,
        None => serde_json::from_str::<Typed>(object).map_or("", |typed| typed.kind),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Meta {
    pub id: String,
    pub timestamp: Value,
    pub cwd: Option<String>,
    pub git: Value,
    pub history_base: Option<Pointer>,
    pub subagent_history_start_ordinal: Option<u64>,
    source: Value,
    forked_from_id: Option<String>,
    parent_thread_id: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Pointer {
    /// A thread's id or a segment's.
    pub thread_id: String,
    pub end_ordinal_exclusive: u64,
}

impl Meta {
    pub fn parent(&self) -> Option<&str> {
        let spawner = self.source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        let parent =
            self.parent_thread_id.as_deref().or(spawner).or(self.forked_from_id.as_deref());
        parent.filter(|&parent| parent != self.id && ids::is_usable(parent))
    }

    pub fn is_subagent(&self) -> bool {
        self.parent_thread_id.is_some() || self.source.get("subagent").is_some()
    }

    pub fn is_headless(&self) -> bool {
        self.source == "exec"
    }

    pub fn has_copy(&self) -> bool {
        self.parent().is_some()
            && (self.forked_from_id.is_some() || self.subagent_history_start_ordinal.is_some())
    }
}

/// What the model sent or received.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item {
    #[serde(rename = "type")]
    pub kind: String,
    pub role: Option<String>,
    pub author: Option<String>,
    pub content: Blocks<Block>,
    pub summary: Blocks<Block>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub call_id: Option<String>,
    pub arguments: Value,
    pub input: Value,
    pub action: Value,
    pub output: Blocks<Block>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    pub labels: Option<Labels>,
    pub id: Option<String>,
    pub revised_prompt: Option<String>,
    pub result: Value,
    encrypted_content: IgnoredAny,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Labels {
    pub content_item_kinds: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    /// Some versions logged a result as an object, with its text under `content`.
    #[serde(alias = "content")]
    pub text: Option<String>,
    pub encrypted_content: Option<String>,
    #[serde(alias = "audio_url")]
    image_url: Option<String>,
    pub annotations: Value,
    r#type: IgnoredAny,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl From<String> for Block {
    fn from(text: String) -> Self {
        Self { text: Some(text), ..Self::default() }
    }
}

impl Block {
    pub fn into_part(self) -> Option<Part> {
        self.text.map(Part::text).or_else(|| self.image_url.as_deref().map(blocks::url_media))
    }
}
