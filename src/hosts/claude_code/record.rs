//! The shapes of a log's records. Whatever is large and seldom needed stays unparsed.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::conversation::Part;
use crate::hosts::blocks::{self, Blocks};
use crate::hosts::{ids, time};

/// Fields of a record, its message or a block that only tell how the host was set up or acted.
pub const FLAGS: &[&str] = &[
    "apiErrorType",
    "attributionAgent",
    "attributionMcpServer",
    "attributionMcpTool",
    "attributionSkill",
    "brief",
    "caller",
    "diagnostics",
    "effort",
    "madeBy",
    "namesPlanFile",
    "perTurnEffort",
    "permissionDecision",
    "promptCacheRequested",
    "requestedModel",
    "role",
    "thinkingDisplay",
    "thinkingMetadata",
    "toolCallEnded",
    "toolDenialKind",
    "toolLimits",
    "toolResultRemedy",
    "toolResultWriteKind",
    "turnOrigin",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: String,
    pub subtype: Option<String>,
    pub uuid: Option<String>,
    pub parent_uuid: Option<String>,
    pub session_id: Option<String>,
    /// Set in the Agent SDK's stream, on a subagent's records.
    #[serde(rename = "parent_tool_use_id")]
    pub parent_tool_use_id: Option<String>,
    #[serde(rename = "is_error")]
    pub is_error: Option<bool>,
    pub result: Value,
    pub user_feedback: Option<String>,
    pub agent_id: Option<String>,
    pub cwd: Option<String>,
    pub entrypoint: Option<String>,
    pub relocated_cwd: Option<String>,
    pub row_source: Option<String>,
    pub copy_of: Option<String>,
    pub git_branch: Option<String>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub permission_mode: Option<String>,
    pub prompt_source: Option<String>,
    pub plan_content: Option<String>,
    pub operation: Option<String>,
    pub custom_title: Option<String>,
    pub ai_title: Option<String>,
    pub leaf_uuid: Option<String>,
    pub summary: Value,
    pub timestamp: Value,
    pub origin: Value,
    pub error: Value,
    pub message: Option<Message>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    #[serde(borrow)]
    pub attachment: Option<&'a RawValue>,
    #[serde(borrow)]
    pub rendered: Option<&'a RawValue>,
    #[serde(borrow)]
    pub data: Option<&'a RawValue>,
    /// Half of a log. Even a raw value would cost a second pass over it.
    #[serde(alias = "tool_use_result")]
    pub tool_use_result: Option<IgnoredAny>,
    #[serde(skip)]
    details: OnceCell<Value>,
    #[serde(skip)]
    text: &'a str,
    snapshot: IgnoredAny,
    shape: IgnoredAny,
    todos: IgnoredAny,
    api_error_params: IgnoredAny,
    // Nearly every record has these, and naming them spares it a map of unknown fields.
    request_id: IgnoredAny,
    slug: IgnoredAny,
    user_type: IgnoredAny,
    version: IgnoredAny,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl<'a> Record<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<Self> {
        let record: Self = serde_json::from_str(text).or_else(|fault| {
            // A message of an odd shape must not cost the rest of its record.
            let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
            fields.remove("message").ok_or(fault)?;
            Self::deserialize(fields.into_deserializer())
        })?;
        let is_message = record.is_message();
        Ok(Self { text, message: record.message.filter(|_| is_message), ..record })
    }

    /// The host's structured copy of a result.
    pub fn details(&self) -> &Value {
        self.details.get_or_init(|| {
            let mut record: Value = serde_json::from_str(self.text).unwrap_or_default();
            let copies =
                ["toolUseResult", "tool_use_result"].map(|key| blocks::take(&mut record, key));
            copies.into_iter().find(|details| !details.is_null()).unwrap_or_default()
        })
    }

    /// Whether `words` stand in the record more than `times` times. Searching is much faster than
    /// parsing its details.
    pub fn repeats(&self, words: &str, times: usize) -> bool {
        memmem::find_iter(self.text.as_bytes(), words).nth(times).is_some()
    }

    /// The subagent that a result or a progress report is about.
    pub fn subagent(&self) -> Option<String> {
        #[derive(Deserialize)]
        struct Progress {
            #[serde(rename = "agentId")]
            agent: String,
        }
        let agent = match self.kind.as_str() {
            _ if !self.repeats("\"agentId\"", self.agent_id.iter().len()) => return None,
            "progress" => parse::<Progress>(self.data)?.agent,
            _ => self.details()["agentId"].as_str()?.to_owned(),
        };
        ids::is_usable(&agent).then_some(agent)
    }

    pub fn time(&self) -> Option<Timestamp> {
        time::parse(&self.timestamp)
    }

    pub fn is_message(&self) -> bool {
        matches!(self.kind.as_str(), "user" | "assistant")
    }

    pub fn is_sidechain(&self) -> bool {
        self.is_sidechain == Some(true) || self.parent_tool_use_id.is_some()
    }
}

pub fn usable(id: &Option<String>) -> Option<&str> {
    id.as_deref().filter(|id| ids::is_usable(id))
}

pub fn parse<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

pub fn is_bookkeeping(kind: &str) -> bool {
    kind.starts_with("api-request")
        || kind.starts_with("file-history-")
        || kind.starts_with("data-flow-")
        || matches!(
            kind,
            "agent-color"
                | "agent-name"
                | "agent-setting"
                | "ai-title"
                | "atis-latch"
                | "attribution-snapshot"
                | "bridge-session"
                | "call-started"
                | "cost-state"
                | "custom-title"
                | "last-prompt"
                | "mode"
                | "permission-mode"
                | "pr-link"
                | "progress"
                | "queue-operation"
                | "summary"
                | "tag"
                | "tools-used"
                | "worktree-state"
                | "content-replacement"
                | "derived-from"
                | "ended-by-model"
                | "fork-context-ref"
                | "history-suppression"
                | "hybrid-organization"
                | "isolation-latch"
                | "memory-mode"
                | "session-owner"
        )
        // Only in the Agent SDK's stream.
        || matches!(kind, "auth_status" | "rate_limit_event" | "stream_event" | "tool_progress")
}

#[derive(Deserialize)]
pub struct Message {
    pub content: Blocks<Block>,
    pub model: Option<String>,
    pub stop_reason: Option<String>,
    /// Parsed apart, so that an odd count does not cost the message.
    usage: Option<Box<RawValue>>,
    #[serde(default, rename = "role")]
    _role: IgnoredAny,
    #[serde(default, rename = "type")]
    _kind: IgnoredAny,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<usize>,
    cache_creation_input_tokens: Option<usize>,
    cache_read_input_tokens: Option<usize>,
}

impl Message {
    pub fn request_size(&self) -> usize {
        let Some(usage) = parse::<Usage>(self.usage.as_deref()) else { return 0 };
        let counts =
            [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
        counts.into_iter().flatten().fold(0, usize::saturating_add)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.content.0.iter().filter_map(|block| block.text.as_deref())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: Option<String>,
    pub thinking: Option<String>,
    pub id: Option<String>,
    pub name: Option<String>,
    pub input: Value,
    pub tool_use_id: Option<String>,
    pub content: Blocks<Block>,
    pub is_error: Option<bool>,
    tool_name: Option<String>,
    source: Value,
    pub citations: Value,
    signature: IgnoredAny,
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

impl From<String> for Block {
    fn from(text: String) -> Self {
        Self { kind: "text".into(), text: Some(text), ..Self::default() }
    }
}

impl Block {
    /// The text or file that this block holds, if it is of a kind that holds one.
    pub fn into_part(self) -> Option<Part> {
        match self.kind.as_str() {
            "text" | "advisor_result" => self.text.map(Part::text),
            "web_search_result" => {
                let fields =
                    ["title", "url"].map(|name| self.unknown.get(name).and_then(Value::as_str));
                Some(Part::text(fields.into_iter().flatten().collect::<Vec<_>>().join("\n")))
            }
            "tool_reference" => self.tool_name.map(Part::text),
            "image" | "document" => blocks::source(&self.source),
            _ => None,
        }
    }
}
