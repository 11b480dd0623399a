//! The file of one session's waiting steps: a line that says where they go, then one for each.
//!
//! It is not synced. It guards against the host's deleting or rewriting its log, which is not either.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::chapter::cut::mark_rewound;
use crate::conversation::{Header, SessionKey, Step};
use crate::error::{Error, IoContext, Result};
use crate::hosts::Source;
use crate::store::record::{Origin, Parent};
use crate::store::{Id, Store, durable, replace_unsynced, rows};

const FOLDER: &str = "waiting";

/// What archiving the steps would otherwise learn from their log.
#[derive(Serialize, Deserialize)]
pub struct Heading {
    pub header: Header,
    pub source: Source,
    /// What a step's place counts.
    pub unit: String,
    /// The index of the first step, and the number of the first spoken one.
    pub position: usize,
    pub next_entry: usize,
    pub branch: Option<String>,
    pub diverges: bool,
    /// These place the first chapter of a branch.
    pub base: Option<Id>,
    pub origin: Option<Origin>,
    pub awaits: Option<Parent>,
}

/// Starts the file afresh, and returns its length.
pub fn write(store: &Store, heading: &Heading, steps: Vec<Step>) -> Result<u64> {
    let (path, mut text) = (path(store, &heading.header.key), Vec::new());
    push_row(&mut text, heading)?;
    for mut step in steps {
        // Reading marks them, as it must for those that are appended.
        step.entry.rewound = false;
        push_row(&mut text, &step)?;
    }
    replace_unsynced(&path, &text)?;
    Ok(text.len() as u64)
}

/// The new length, or `None` if the file was not `length` long, and so may lack earlier steps.
pub fn append(store: &Store, key: &SessionKey, length: u64, steps: &[Step]) -> Option<u64> {
    let (mut file, mut text) =
        (File::options().append(true).open(path(store, key)).ok()?, Vec::new());
    steps.iter().try_for_each(|step| push_row(&mut text, step)).ok()?;
    (file.metadata().ok()?.len() == length).then(|| file.write_all(&text).ok())??;
    Some(length + text.len() as u64)
}

pub fn read(path: &Path) -> Result<Option<(Heading, Vec<Step>)>> {
    let Some(text) = rows::read(path)? else { return Ok(None) };
    let mut rows = text.lines().skip(1);
    let heading: Heading =
        serde_json::from_str(rows.next().unwrap_or_default()).map_err(|cause| {
            Error::input(format!("{} is damaged: {cause}", path.display())).with_hint(
                "it holds turns that were not archived yet; if their log is still there, delete it",
            )
        })?;
    let mut read = Vec::new();
    // A step of an open turn is written again by each hook, and the last may be torn.
    for step in rows.filter_map(|row| serde_json::from_str::<Step>(row).ok()) {
        if let Some(before) = step.index.checked_sub(heading.position) {
            read.truncate(before);
            read.push(step);
        }
    }
    let mut steps = Vec::new();
    for step in read {
        mark_rewound(&mut steps, step.rewinds);
        steps.push(step);
    }
    Ok(Some((heading, steps)))
}

pub fn all(store: &Store) -> Vec<PathBuf> {
    let files = fs::read_dir(store.local_path(FOLDER)).into_iter().flatten().flatten();
    let is_whole = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jsonl");
    let mut paths = Vec::from_iter(files.map(|file| file.path()).filter(is_whole));
    paths.sort();
    paths
}

pub fn remove(store: &Store, key: &SessionKey) -> Result<()> {
    // A search in any worktree may have left one.
    for folder in store.project().folders() {
        durable::remove(&folder.join(page_path(key)))?;
    }
    durable::remove(&path(store, key))
}

pub fn path(store: &Store, key: &SessionKey) -> PathBuf {
    store.local_path(&format!("{FOLDER}/{}.jsonl", key.digest()))
}

/// Among the readable copies.
pub fn page_path(key: &SessionKey) -> String {
    format!("{FOLDER}/{}.md", key.digest())
}

fn push_row(text: &mut Vec<u8>, row: &impl Serialize) -> Result<()> {
    text.push(b'\n');
    serde_json::to_writer(text, row)
        .map_err(std::io::Error::from)
        .or_cannot("write in", Path::new(FOLDER))
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::*;
    use crate::Environment;
    use crate::import::testing::{log, steps};

    /// A store with a file of `written`, its session and its length.
    fn with_file(written: &[Step]) -> (TempDir, Store, SessionKey, u64) {
        let (scratch, log) = (tempfile::tempdir().unwrap(), log("waits"));
        let environment = Environment::new(scratch.path(), [("HOME", scratch.path())]);
        let store = Store::open(&environment).unwrap();
        let heading = Heading {
            header: log.header,
            source: log.source,
            unit: "lines".to_owned(),
            position: 0,
            next_entry: 1,
            branch: None,
            diverges: false,
            base: None,
            origin: None,
            awaits: None,
        };
        let length = write(&store, &heading, written.to_vec()).unwrap();
        (scratch, store, heading.header.key, length)
    }

    fn texts(store: &Store, key: &SessionKey) -> String {
        let (_, steps) = read(&path(store, key)).unwrap().unwrap();
        steps.iter().flat_map(|step| step.entry.texts()).collect()
    }

    #[test]
    fn a_step_that_is_written_again_is_read_once() {
        let steps = steps("hahcra");
        let (_scratch, store, key, length) = with_file(&steps[..4]);
        append(&store, &key, length, &steps[2..]).unwrap();
        assert_eq!(texts(&store, &key), "hahcra");
    }

    #[test]
    fn a_torn_file_keeps_its_whole_steps_and_is_not_added_to() {
        let steps = steps("hahcra");
        let (_scratch, store, key, length) = with_file(&steps[..4]);
        File::options().write(true).open(path(&store, &key)).unwrap().set_len(length - 9).unwrap();
        assert_eq!(append(&store, &key, length, &steps[4..]), None);
        assert_eq!(texts(&store, &key), "hah");
    }
}
