//! An entry together with everything that the log said around it.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Entry, Fact, Kind, Outcome, Verdict};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Step {
    pub entry: Entry,
    /// How many steps of the log come before this one.
    pub index: usize,
    /// Its line or sequence number in the log.
    pub place: u64,
    /// About how much of a chapter it takes.
    pub tokens: usize,
    /// Part of a copy of the parent's history, by the host's own account.
    pub copied: bool,
    /// See [`Event::NewlyRead`](super::Event).
    pub newly_read: bool,
    pub ends_turn: Option<Outcome>,
    /// A verdict on an earlier plan that the log gave just before this step.
    pub earlier_verdict: Option<Verdict>,
    pub plan: Option<String>,
    pub verdict: Option<Verdict>,
    /// How many of the turns before it this step abandons.
    pub rewinds: usize,
    #[serde(serialize_with = "write_shared", deserialize_with = "read_shared")]
    pub facts: Arc<Facts>,
}

fn write_shared<S: Serializer>(facts: &Facts, out: S) -> Result<S::Ok, S::Error> {
    facts.serialize(out)
}

fn read_shared<'de, D: Deserializer<'de>>(facts: D) -> Result<Arc<Facts>, D::Error> {
    Facts::deserialize(facts).map(Arc::new)
}

impl Step {
    pub fn new(entry: Entry) -> Self {
        Self { entry, ..Self::default() }
    }

    /// A chapter of nothing but injected context and remarks would be hollow.
    pub fn is_worth_a_chapter(&self) -> bool {
        self.entry.kind.is_spoken() || matches!(self.entry.kind, Kind::Raw | Kind::Summary)
    }
}

/// The latest of each [`Fact`].
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub planning: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system_tokens: Option<usize>,
}

impl Facts {
    pub fn learn(&mut self, fact: Fact) {
        match fact {
            Fact::Title(title) => self.title = Some(title),
            Fact::Model(model) => self.model = Some(model),
            Fact::Branch(branch) => self.branch = Some(branch),
            Fact::Planning(planning) => self.planning = planning,
            Fact::Window(tokens) => self.window = Some(tokens),
            Fact::SystemTokens(tokens) => self.system_tokens = Some(tokens),
        }
    }
}
