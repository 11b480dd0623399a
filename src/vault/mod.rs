//! The secrets that were taken out of committed files. Readable by the owner alone, never pushed.

pub mod injected;
mod learn;
mod reveal;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::learn::learn_all;
pub use self::reveal::{content, entries, revealed_file, revealed_line};
use crate::chapter::names;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::secrets::{Fingerprint, Redactor, Secret};
use crate::store::{Store, durable};

const FOLDER: &str = "vault";
const REMOVED: &str = "vault/removed.json";
/// One fingerprint a line, so that the threads of an import can all add to it.
const KNOWN: &str = "vault/known.jsonl";
const KNOWN_HERE: &str = "known-secrets.jsonl";

/// The secrets of one part of one entry. A file that is not a chapter has a single part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VaultEntry {
    pub entry: usize,
    pub part: usize,
    pub secrets: Vec<Secret>,
    #[serde(default)]
    pub target: Target,
}

/// What the markers stand in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    #[default]
    Content,
    /// The path of an argument. Its one secret is the whole of that path.
    Key,
    Label,
    /// The file as it is committed, from which a removal cut them later.
    File,
}

impl VaultEntry {
    pub fn of_file(target: Target, secrets: Vec<Secret>) -> Self {
        Self { entry: 0, part: 0, secrets, target }
    }
}

/// Call before the file is committed, so that no marker ever lacks its original.
pub fn save(cx: &Context, path: &str, entries: &[VaultEntry]) -> Result<()> {
    if !entries.is_empty() {
        write(&cx.store, path, entries)?;
    }
    save_learned(&cx.store, &cx.redactor)
}

/// The same for a file that is not a chapter.
pub fn save_for_file(cx: &Context, path: &str, secrets: Vec<Secret>) -> Result<()> {
    let entry = (!secrets.is_empty()).then(|| VaultEntry::of_file(Target::Content, secrets));
    save(cx, path, entry.as_slice())
}

/// Empty on any machine but the one that archived the file.
pub fn read(store: &Store, path: &str) -> Result<Vec<VaultEntry>> {
    Ok(store.read_local(&file_name(path))?.unwrap_or_default())
}

/// Replaces what the vault holds for a file, even with nothing.
pub fn write(store: &Store, path: &str, entries: &[VaultEntry]) -> Result<()> {
    match entries {
        [] => durable::remove(&store.local_path(&file_name(path))),
        _ => store.write_local(&file_name(path), &entries),
    }
}

/// Adds those of `entries` that it does not hold yet.
pub fn add(store: &Store, path: &str, entries: &[VaultEntry]) -> Result<()> {
    let mut all = read(store, path)?;
    let new = Vec::from_iter(entries.iter().filter(|entry| !all.contains(entry)).cloned());
    if new.is_empty() {
        return Ok(());
    }
    all.extend(new);
    write(store, path, &all)
}

fn file_name(path: &str) -> String {
    format!("{FOLDER}/{}.json", &names::sha256(path)[..32])
}

/// Tells `redactor` of the values that this machine has caught, or this archive has removed.
pub fn load_values(store: &Store, redactor: &Redactor) -> Result<()> {
    let own = durable::read(&store.local_path(KNOWN))?;
    let others = machine_folder(store).and_then(|folder| fs::read(folder.join(KNOWN_HERE)).ok());
    let lines = [own, others].map(Option::unwrap_or_default).concat();
    // A torn line is no loss: its value is in the vault, and is learned again from there.
    let known = lines.split(|&byte| byte == b'\n').filter_map(|it| serde_json::from_slice(it).ok());
    redactor.add_fingerprints(known, removed_values(store)?);
    Ok(())
}

/// What all the projects on this machine share. A sandbox may close it, which must not stop archiving.
fn machine_folder(store: &Store) -> Option<PathBuf> {
    Some(store.environment().folder("XDG_STATE_HOME", ".local/state")?.join("git-chapters"))
}

/// Adds the values that `redactor` has come to know.
fn save_learned(store: &Store, redactor: &Redactor) -> Result<()> {
    let line = |value: &Fingerprint| format!("\n{}", serde_json::json!(value));
    let lines: String = redactor.take_learned().iter().map(line).collect();
    if lines.is_empty() {
        return Ok(());
    }
    let append = |folder: &Path, path: &Path| {
        durable::create_folder(folder)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options
            .create(true)
            .append(true)
            .open(path)
            .and_then(|mut file| file.write_all(lines.as_bytes()))
            .or_cannot("write", path)
    };
    if let Some(folder) = machine_folder(store) {
        append(&folder, &folder.join(KNOWN_HERE)).ok();
    }
    append(&store.local_path(FOLDER), &store.local_path(KNOWN))
}

fn removed_values(store: &Store) -> Result<Vec<Fingerprint>> {
    Ok(store.read_local(REMOVED)?.unwrap_or_default())
}

/// Keeps as much of `values` as is needed to know them again.
pub fn remember_removed(store: &Store, values: &[String]) -> Result<()> {
    let mut removed = removed_values(store)?;
    removed.extend(values.iter().map(|value| Fingerprint::of(value)));
    removed.sort();
    removed.dedup();
    store.write_local(REMOVED, &removed)
}
