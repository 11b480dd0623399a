//! What becomes of a host's own summary when it compacts a conversation.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Compaction {
    /// The checkpoint takes the summary's place.
    Replace,
    /// The checkpoint comes after the summary.
    Follow,
}

impl Compaction {
    /// Where the settings are silent, in a host that can fall back on its summary.
    pub const DEFAULT: Self = Self::Replace;
}
