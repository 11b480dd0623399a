//! Which session a log belongs to, and where that session came from.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SessionKey {
    pub host: String,
    pub id: String,
    /// Set for a subagent that shares its parent's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// Tells apart the sessions that have only a file's name for an id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
}

impl SessionKey {
    pub fn new(host: &str, id: impl Into<String>) -> Self {
        Self { host: host.to_owned(), id: id.into(), agent: None, tag: None }
    }

    /// What a user types to name this session: `<id>`, or `<id>/<agent>`.
    pub fn name(&self) -> String {
        match &self.agent {
            Some(agent) => format!("{}/{agent}", self.id),
            None => self.id.clone(),
        }
    }

    /// A name that no other session of its host has: `<name>~<tag>`, if it has a tag.
    pub fn unique_name(&self) -> String {
        self.tag.iter().fold(self.name(), |name, tag| format!("{name}~{tag}"))
    }

    /// Sixteen hex digits. Ids are free text, so only this ever goes into a path or a ref.
    pub fn digest(&self) -> String {
        let fields = match &self.tag {
            None => serde_json::json!([self.host, self.id, self.agent]),
            Some(tag) => serde_json::json!([self.host, self.id, self.agent, tag]),
        };
        crate::text::hex(&Sha256::digest(fields.to_string())[..8])
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} session {}", self.host, self.name())
    }
}

/// What the opening of a log says about its session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub key: SessionKey,
    /// When this session began; for a fork, when it was forked, if the log tells.
    pub started: Option<Timestamp>,
    /// Where the agent ran.
    pub directory: Option<PathBuf>,
    pub checkout: Checkout,
    /// The log gives no id, so its key is only its file's name.
    pub is_named_by_file: bool,
    /// The log's format version, where positions in the log depend on it.
    pub format: Option<String>,
    /// The session that the host says this one was forked from or started by.
    pub parent: Option<SessionKey>,
    pub subagent: bool,
    /// A script ran it, with no person at the keyboard.
    pub headless: bool,
    pub copied: Copied,
}

/// What a log records of the repository in which its session began.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkout {
    pub remote: Option<String>,
    pub commit: Option<String>,
    pub branch: Option<String>,
}

/// Whether a log begins with a copy of its parent's conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Copied {
    #[default]
    No,
    /// It does, and the reader gives [`Event::CopyEnds`](super::Event) after it.
    Marked,
    /// The host does not say. Sessions that open with the same message id are one family, and
    /// the copy is found by comparing them.
    Unmarked { opening: String },
}

impl Header {
    pub fn new(key: SessionKey) -> Self {
        Self { key, ..Self::default() }
    }

    /// The same, for a host that writes another's format.
    pub fn under(self, host: &str) -> Self {
        let moved = |key| SessionKey { host: host.to_owned(), ..key };
        Self { key: moved(self.key), parent: self.parent.map(moved), ..self }
    }
}
