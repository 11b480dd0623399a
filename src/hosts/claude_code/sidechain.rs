//! Version 1.0 wrote its subagents' records into the parent's log, interleaved and unnamed. The
//! Agent SDK's stream does too, with the id of the call that started each.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::record::{Record, usable};
use crate::hosts::sink::{fingerprint, remember};

const PREFIX: &str = "sidechain-";
const OPEN_CHAINS: usize = 24;
/// Parallel calls give a chain several tips.
const TIPS: usize = 24;

/// Sorts records into chains. The parent's reader and each child's run this over the same records,
/// so every record goes to exactly one of them: one whose parent is unknown starts a chain.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Sidechains(VecDeque<Chain>);

#[derive(Debug, Serialize, Deserialize)]
struct Chain {
    name: String,
    tips: VecDeque<u32>,
}

impl Sidechains {
    /// The name of the chain that `record` is in, or `None` for the main conversation.
    pub fn chain_of(&mut self, record: &Record) -> Option<String> {
        if !record.is_sidechain() {
            return None;
        }
        if let Some(call) = &record.parent_tool_use_id {
            return Some(format!("{PREFIX}{:08x}", fingerprint(call)));
        }
        let parent = record.parent_uuid.as_deref().map(fingerprint);
        let known = parent.and_then(|parent| self.0.iter().position(|c| c.tips.contains(&parent)));
        let mut chain = known.and_then(|index| self.0.remove(index)).unwrap_or_else(|| {
            let root = usable(&record.agent_id).or(record.uuid.as_deref()).unwrap_or_default();
            Chain { name: format!("{PREFIX}{:08x}", fingerprint(root)), tips: VecDeque::new() }
        });
        if let Some(uuid) = &record.uuid {
            remember(&mut chain.tips, fingerprint(uuid), TIPS);
        }
        let name = chain.name.clone();
        remember(&mut self.0, chain, OPEN_CHAINS);
        Some(name)
    }
}

pub fn is_inline(agent: &str) -> bool {
    agent.starts_with(PREFIX)
}
