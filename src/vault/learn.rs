//! Learns the secrets that were put in the vault without a fingerprint, as the first release did.

use super::{FOLDER, Target, read, revealed_file, save_learned};
use crate::conversation::Slot;
use crate::error::Result;
use crate::secrets::{self, Redactor};
use crate::store::Store;
use crate::store::record::{ChapterRecord, Record};
use crate::transcript;

/// Each is judged again where it stood. Earlier patterns took harmless names too, and a value that
/// is learned goes from everywhere.
pub fn learn_all(store: &Store, redactor: &Redactor) -> Result<()> {
    if !store.local_path(FOLDER).exists() {
        return Ok(());
    }
    store.each_commit(|commit| {
        store.unless_damaged(learn_from(store, redactor, &commit.record)).map(drop)
    })?;
    save_learned(store, redactor)
}

fn learn_from(store: &Store, redactor: &Redactor, record: &Record) -> Result<()> {
    if let Some(chapter) = record.chapter() {
        return learn_from_chapter(store, redactor, chapter);
    }
    for file in record.stored_files() {
        if !read(store, &file.path)?.is_empty() {
            redactor
                .redact(&mut String::from_utf8_lossy(&revealed_file(store, file)?).into_owned());
        }
    }
    Ok(())
}

fn learn_from_chapter(store: &Store, redactor: &Redactor, chapter: &ChapterRecord) -> Result<()> {
    let mut saved = read(store, &chapter.file.path)?;
    saved.retain(|saved| saved.target == Target::Content);
    if saved.is_empty() {
        return Ok(());
    }
    let entries = transcript::expanded(store, chapter)?;
    for saved in saved {
        let part = entries.get(saved.entry).and_then(|entry| entry.parts.get(saved.part));
        let Some((slot, text)) = part.and_then(|part| Some((&part.slot, part.as_text()?))) else {
            continue;
        };
        let name = match slot {
            Slot::Argument(path) | Slot::Literal(path) => path.as_str(),
            _ => "",
        };
        redactor.redact_field(name, &mut secrets::reveal(text, &saved.secrets), &mut Vec::new());
    }
    Ok(())
}
