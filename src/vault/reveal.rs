//! Puts back the secrets and the injected text that this machine holds.

use super::{Target, VaultEntry, injected, read};
use crate::chapter;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Content, Entry, Kind, Slot};
use crate::error::Result;
use crate::secrets::{self, Secret};
use crate::store::Store;
use crate::store::record::{ChapterRecord, StoredFile};
use crate::transcript;

/// A file as it was committed or, if `revealed`, with this machine's secrets back in it.
pub fn content(cx: &Context, file: &StoredFile, revealed: bool) -> Result<Vec<u8>> {
    if !revealed {
        return cx.store.blob(file.blob);
    }
    let mut holder = None;
    cx.past_damage().each_commit(|commit| {
        let holds =
            |chapter: &&ChapterRecord| chapter.file == *file || chapter.artifacts.contains(file);
        holder = holder.take().or_else(|| commit.record.chapter().filter(holds).cloned());
        Ok(())
    })?;
    let Some(record) = holder else { return revealed_file(&cx.store, file) };
    let text = uncut(&cx.store, &record.file)?;
    let (mut chapter, _) = chapter::parse(&String::from_utf8_lossy(&text))?;
    for (entry, whole) in chapter.entries.iter_mut().zip(entries(cx, &record)?) {
        if entry.kind == Kind::Injected && entry.parts.len() == 1 {
            *entry = whole;
            continue;
        }
        entry.label = whole.label;
        for (part, revealed) in entry.parts.iter_mut().zip(whole.parts) {
            part.slot = revealed.slot;
            match &part.content {
                Content::Cited(citation) if citation.paths == [file.path.as_str()] => {
                    return Ok(revealed.content.into_bytes());
                }
                Content::Cited(_) => {}
                _ => part.content = revealed.content,
            }
        }
    }
    if record.file == *file {
        Ok(chapter::render(&chapter).0.into_bytes())
    } else {
        uncut(&cx.store, file)
    }
}

/// For a file that is no chapter, and that none cites.
pub fn revealed_file(store: &Store, file: &StoredFile) -> Result<Vec<u8>> {
    with_secrets(store, &file.path, uncut(store, file)?, Target::Content)
}

/// A chapter's entries, with their artifacts, secrets and injected text in place.
pub fn entries(cx: &Context, record: &ChapterRecord) -> Result<Vec<Entry>> {
    let mut entries = transcript::expanded_from(record, |file| uncut(&cx.store, file))?;
    let saved = read(&cx.store, &record.file.path)?;
    if saved.is_empty() && transcript::parsed(&cx.store, record)?.0.front.redacted.is_some() {
        cx.observer.warn(&format!(
            "the secrets of {} are not on this machine, so its markers stay",
            display_path(&record.file.path)
        ));
    }
    for VaultEntry { entry, part, secrets, target } in saved {
        let Some(entry) = entries.get_mut(entry) else { continue };
        match (target, entry.parts.get_mut(part), &mut entry.label) {
            (Target::Content, Some(part), _) => reveal_in(&mut part.content, &secrets),
            (Target::Key, Some(part), _) => {
                if let (Slot::Argument(path) | Slot::Literal(path), [whole]) =
                    (&mut part.slot, &secrets[..])
                {
                    path.clone_from(&whole.value);
                }
            }
            (Target::Label, _, Some(label)) => *label = secrets::reveal(label, &secrets),
            _ => {}
        }
    }
    injected::reveal(&cx.store, record, &mut entries)?;
    Ok(entries)
}

/// The file as it was first committed, as far as the vault holds what was cut from it.
fn uncut(store: &Store, file: &StoredFile) -> Result<Vec<u8>> {
    with_secrets(store, &file.path, store.blob(file.blob)?, Target::File)
}

fn with_secrets(store: &Store, path: &str, content: Vec<u8>, target: Target) -> Result<Vec<u8>> {
    let mut content = Content::from_bytes(content);
    for saved in read(store, path)?.iter().filter(|saved| saved.target == target) {
        reveal_in(&mut content, &saved.secrets);
    }
    Ok(content.into_bytes())
}

fn reveal_in(content: &mut Content, secrets: &[Secret]) {
    content.edit_as_text(|text| *text = secrets::reveal(text, secrets));
}

/// Where a line of a committed file stands once that is revealed.
pub fn revealed_line(committed: &[u8], revealed: &[u8], line: usize) -> usize {
    let starts =
        |text| chapter::parse(&String::from_utf8_lossy(text)).map_or(Vec::new(), |it| it.1);
    let mut entries = starts(committed).into_iter().zip(starts(revealed));
    entries.rfind(|(old, _)| *old <= line).map_or(line, |(old, new)| new.saturating_add(line - old))
}
