//! What an installation did, so that it can be undone to the byte.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::hosts::Host;
use crate::hosts::integration::Compaction;
use crate::store::Store;
use crate::text::hex;

/// Kept in the git dir, where it serves every worktree and outlasts a clean.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// How the host runs this program.
    pub program: String,
    /// What the settings asked for.
    pub compaction: Option<Compaction>,
    /// The folders below the top of each worktree that get the host's files too.
    #[serde(default)]
    pub subfolders: BTreeSet<PathBuf>,
    pub files: BTreeMap<PathBuf, Undo>,
    /// Folders that were there and empty, and so stay when they are empty again.
    pub empty_folders: BTreeSet<PathBuf>,
}

impl Receipt {
    pub fn name(host: &dyn Host) -> String {
        format!("installed/{}.json", host.name())
    }
}

pub fn is_installed(store: &Store, host: &dyn Host) -> bool {
    store.local_path(&Receipt::name(host)).exists()
}

/// The way back from a text that we wrote. It holds only the stretch that differs, because
/// settings may hold keys.
#[derive(Debug, Serialize, Deserialize)]
pub struct Undo {
    pub created: bool,
    digest: String,
    start: usize,
    end: usize,
    replaced: String,
}

impl Undo {
    pub fn between(before: Option<&str>, after: &str) -> Self {
        let old = before.unwrap_or_default();
        let start = shared_bytes(old.chars(), after.chars());
        let tail = shared_bytes(old[start..].chars().rev(), after[start..].chars().rev());
        Self {
            created: before.is_none(),
            digest: hex(&Sha256::digest(after)),
            start,
            end: after.len() - tail,
            replaced: old[start..old.len() - tail].to_owned(),
        }
    }

    /// The file as it was, or no file, provided that `text` is still what we wrote.
    pub fn of(&self, text: &str) -> Option<Option<String>> {
        if hex(&Sha256::digest(text)) != self.digest {
            return None;
        }
        let before = [text.get(..self.start)?, &self.replaced, text.get(self.end..)?].concat();
        Some((!self.created).then_some(before))
    }
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
