//! Keeps `config.toml` the same in every worktree, and safe from `git clean`.
//!
//! The git dir remembers the text, and what each folder held when last seen. A folder whose file
//! differs from that was edited by the user, and its text becomes everyone's.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Store, durable};
use crate::error::{IoContext, Result};
use crate::text_file;

const FILE: &str = "config.toml";
const STATE: &str = "settings.json";

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
struct Shared {
    text: Option<String>,
    last_seen: BTreeMap<String, Option<String>>,
}

impl Store {
    pub fn settings_file(&self) -> PathBuf {
        self.project.folder.join(FILE)
    }

    /// Brings this worktree's settings file up to date.
    pub fn share_settings(&self) -> Result<()> {
        if !self.exists() || self.git_dir().starts_with(&self.project.folder) {
            return Ok(());
        }
        let before: Shared = self.read_local(STATE)?.unwrap_or_default();
        let mut shared = before.clone();
        let here = self.project.folder.to_string_lossy().into_owned();
        // A folder without its pointer was cleaned away, which is not the user's edit.
        shared.last_seen.retain(|folder, _| Path::new(folder).join(".git").exists());
        let seen_here = shared.last_seen.remove(&here).flatten();
        for (folder, seen) in &mut shared.last_seen {
            // Another worktree's unreadable file is reported when a command runs there.
            if let Some(text) = read(Path::new(folder)).ok().filter(|text| text != seen) {
                (shared.text, *seen) = (text.clone(), text);
            }
        }
        let (text, path) = (read(&self.project.folder)?, self.settings_file());
        match &shared.text {
            _ if text != seen_here => shared.text = text,
            newer if *newer == text => {}
            Some(newer) => durable::replace(&path, newer)?,
            None => fs::remove_file(&path).or_cannot("remove", &path)?,
        }
        shared.last_seen.insert(here, shared.text.clone());
        if shared == before { Ok(()) } else { self.write_local(STATE, &shared) }
    }
}

fn read(folder: &Path) -> Result<Option<String>> {
    let path = folder.join(FILE);
    path.exists().then(|| text_file::read(&path)).transpose()
}
