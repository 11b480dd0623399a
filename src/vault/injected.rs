//! The text that hosts injected, of which a chapter holds only the size.
//!
//! A reader may take a person's words for the host's, so nothing is thrown away. Each text is a file
//! that is named by its hash, and each chapter has a list of its own. Like the readable copies,
//! these are not synced to disk one by one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::chapter::names;
use crate::context::Context;
use crate::conversation::{Content, Entry, Part, SessionKey, Slot};
use crate::error::Result;
use crate::secrets::{self, Redactor};
use crate::store::durable::{self, files_below};
use crate::store::record::{ChapterRecord, StoredFile};
use crate::store::{Store, replace_unsynced};

const TEXTS: &str = "injected/texts";
const LISTS: &str = "injected/chapters";

#[derive(Serialize, Deserialize)]
struct Kept {
    entry: usize,
    slot: Slot,
    hash: String,
}

/// `parts` are those that the chapter at `path` left out, each after the number of its entry.
pub fn save(
    cx: &Context,
    session: &SessionKey,
    path: &str,
    parts: Vec<(usize, Part)>,
) -> Result<()> {
    let mut list = Vec::new();
    for (entry, Part { slot, mut content }) in parts {
        content.edit_as_text(|text| take_out_removed(&cx.redactor, text));
        let bytes = content.into_bytes();
        let hash = names::sha256(&bytes)[..32].to_owned();
        let file = text_path(&cx.store, &hash);
        // A power cut can leave one empty.
        if !file.metadata().is_ok_and(|about| about.len() > 0) {
            replace_unsynced(&file, &bytes)?;
        }
        list.push(Kept { entry, slot, hash });
    }
    if list.is_empty() {
        return Ok(());
    }
    let list = serde_json::json!(list).to_string();
    replace_unsynced(&list_path(&cx.store, session, path), list.as_bytes())
}

/// Puts what this machine holds in the place of each size.
pub(super) fn reveal(store: &Store, chapter: &ChapterRecord, entries: &mut [Entry]) -> Result<()> {
    for kept in list(&list_path(store, &chapter.session, &chapter.file.path))? {
        let bytes = read(&text_path(store, &kept.hash))?;
        if let Some(entry) = entries.get_mut(kept.entry).filter(|_| !bytes.is_empty()) {
            entry.parts.retain(|part| !matches!(part.content, Content::LeftOut(_)));
            entry.parts.push(Part { slot: kept.slot, content: Content::from_bytes(bytes) });
        }
    }
    Ok(())
}

/// Takes out the values that were removed, here or in another clone. Says whether it held any.
pub fn take_out_removed(redactor: &Redactor, text: &mut String) -> bool {
    let holds = redactor.holds_removed(text);
    if holds {
        let others = redactor.redact(text);
        *text = secrets::reveal(text, &others);
    }
    holds
}

/// Gives each text to `edit`, and keeps the result if that returns true.
pub fn edit_each(store: &Store, mut edit: impl FnMut(&mut String) -> bool) -> Result<()> {
    for file in files_below(&store.local_path(TEXTS))? {
        let mut content = Content::from_bytes(read(&file)?);
        if content.edit_as_text(&mut edit) == Some(true) {
            durable::replace_private(&file, content.into_bytes())?;
        }
    }
    Ok(())
}

/// Deletes what belongs to no chapter any more, and what cites the folder of a `forgotten` file: a
/// checkpoint in another session quotes the chapters that it cites. The caller holds the lock.
pub fn prune<'a>(store: &Store, forgotten: impl Iterator<Item = &'a StoredFile>) -> Result<()> {
    let forgotten: HashSet<_> = forgotten.map(|file| names::display_path(file.root())).collect();
    let mut lists = HashSet::new();
    store.each_commit(|commit| {
        let chapter = commit.record.chapter().filter(|chapter| !chapter.forgotten);
        lists.extend(chapter.map(|it| list_path(store, &it.session, &it.file.path)));
        Ok(())
    })?;
    let mut used = HashSet::new();
    for file in files_below(&store.local_path(LISTS))? {
        if lists.contains(&file) {
            used.extend(list(&file)?.iter().map(|kept| text_path(store, &kept.hash)));
        } else {
            durable::remove(&file)?;
        }
    }
    let cites_forgotten = |text: Vec<u8>| {
        let text = String::from_utf8_lossy(&text);
        forgotten.iter().any(|folder| text.contains(folder))
    };
    for file in files_below(&store.local_path(TEXTS))? {
        if !used.contains(&file) || cites_forgotten(read(&file)?) {
            durable::remove(&file)?;
        }
    }
    Ok(())
}

/// Only the digits of a chapter's name outlast a removal that renames it.
fn list_path(store: &Store, session: &SessionKey, chapter: &str) -> PathBuf {
    let name = names::stem(chapter);
    let [number, digits] =
        [name.split('-').next(), name.rsplit('-').next()].map(Option::unwrap_or_default);
    store.local_path(LISTS).join(format!("{}-{number}-{digits}", session.digest()))
}

fn text_path(store: &Store, hash: &str) -> PathBuf {
    store.local_path(TEXTS).join(hash)
}

/// One that is torn is as good as none: the chapter still says that text was left out.
fn list(file: &Path) -> Result<Vec<Kept>> {
    Ok(serde_json::from_slice(&read(file)?).unwrap_or_default())
}

fn read(file: &Path) -> Result<Vec<u8>> {
    Ok(durable::read(file)?.unwrap_or_default())
}
