//! The secrets that were taken out of committed files. Readable by the owner alone, never pushed.

use serde::{Deserialize, Serialize};

use super::Store;
use crate::chapter::names;
use crate::error::Result;
use crate::secrets::Secret;

/// The secrets of one part of one entry. A file that is not a chapter has a single part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hidden {
    pub entry: usize,
    pub part: usize,
    pub secrets: Vec<Secret>,
}

impl Store {
    /// Call before the file is committed, so that no marker ever lacks its original.
    pub fn hide(&self, path: &str, hidden: &[Hidden]) -> Result<()> {
        if hidden.is_empty() { Ok(()) } else { self.write_local(&vault_name(path), &hidden) }
    }

    /// Empty on any machine but the one that archived the file.
    pub fn hidden_in(&self, path: &str) -> Result<Vec<Hidden>> {
        Ok(self.read_local(&vault_name(path))?.unwrap_or_default())
    }
}

fn vault_name(path: &str) -> String {
    format!("vault/{}.json", &names::sha256(path)[..32])
}
