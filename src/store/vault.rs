//! The secrets that were taken out of committed files. Readable by the owner alone, never pushed.

use serde::{Deserialize, Serialize};

use super::Store;
use crate::chapter::names;
use crate::error::{IoContext, Result};
use crate::secrets::{Fingerprint, Secret};

const REMOVED: &str = "vault/removed.json";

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

    /// Replaces what the vault holds for a file, even with nothing.
    pub fn rehide(&self, path: &str, hidden: &[Hidden]) -> Result<()> {
        let file = self.local_path(&vault_name(path));
        if hidden.is_empty() && file.exists() {
            std::fs::remove_file(&file).or_cannot("remove", &file)?;
        }
        self.hide(path, hidden)
    }

    /// The values that were removed on this machine, as far as needed to know them again.
    pub fn removed_values(&self) -> Result<Vec<Fingerprint>> {
        Ok(self.read_local(REMOVED)?.unwrap_or_default())
    }

    pub fn remember_removed(&self, values: &[String]) -> Result<()> {
        let mut removed = self.removed_values()?;
        removed.extend(values.iter().map(|value| Fingerprint::of(value)));
        removed.sort();
        removed.dedup();
        self.write_local(REMOVED, &removed)
    }

    /// Empty on any machine but the one that archived the file.
    pub fn hidden_in(&self, path: &str) -> Result<Vec<Hidden>> {
        Ok(self.read_local(&vault_name(path))?.unwrap_or_default())
    }
}

fn vault_name(path: &str) -> String {
    format!("vault/{}.json", &names::sha256(path)[..32])
}
