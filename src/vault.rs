//! Puts back the secrets that this machine's vault holds.

use crate::chapter;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Content, Entry};
use crate::error::Result;
use crate::secrets::{self, Secret};
use crate::store::record::{ChapterRecord, StoredFile};
use crate::store::{Hidden, Store};
use crate::transcript;

/// Keeps the secrets of a file that is not a chapter.
pub fn hide_in_file(store: &Store, path: &str, secrets: Vec<Secret>) -> Result<()> {
    if secrets.is_empty() {
        Ok(())
    } else {
        store.hide(path, &[Hidden { entry: 0, part: 0, secrets }])
    }
}

/// A file as it was committed or, if `revealed`, with this machine's secrets back in it.
pub fn content(cx: &Context, file: &StoredFile, revealed: bool) -> Result<Vec<u8>> {
    let content = cx.store.blob(file.blob)?;
    if !revealed {
        return Ok(content);
    }
    let mut holder = None;
    cx.past_damage().each_commit(|commit| {
        let holds =
            |chapter: &&ChapterRecord| chapter.file == *file || chapter.artifacts.contains(file);
        holder = holder.take().or_else(|| commit.record.chapter().filter(holds).cloned());
        Ok(())
    })?;
    let Some(record) = holder else { return revealed_file(&cx.store, &file.path, content) };
    let (mut chapter, _) = transcript::parsed(&cx.store, &record)?;
    let mut whole = transcript::expanded(&cx.store, &record)?;
    reveal(cx, &record, &mut whole)?;
    let parts = chapter
        .entries
        .iter_mut()
        .flat_map(|entry| &mut entry.parts)
        .zip(whole.into_iter().flat_map(|entry| entry.parts));
    for (part, revealed) in parts {
        match (&part.content, revealed.content) {
            (Content::Cited(citation), Content::Text(text))
                if citation.paths == [file.path.as_str()] =>
            {
                return Ok(text.into_bytes());
            }
            (Content::Cited(citation), Content::Bytes(bytes))
                if citation.paths == [file.path.as_str()] =>
            {
                return Ok(bytes);
            }
            (Content::Cited(_), _) => {}
            (_, revealed) => part.content = revealed,
        }
    }
    Ok(if record.file == *file { chapter::render(&chapter).0.into_bytes() } else { content })
}

/// For a file that is no chapter, and that none cites.
pub fn revealed_file(store: &Store, path: &str, content: Vec<u8>) -> Result<Vec<u8>> {
    let mut content = Content::from_bytes(content);
    for hidden in store.hidden_in(path)? {
        reveal_in(&mut content, &hidden.secrets);
    }
    Ok(match content {
        Content::Text(text) => text.into_bytes(),
        Content::Bytes(bytes) => bytes,
        Content::Cited(_) | Content::LeftOut(_) => unreachable!("it was made from bytes"),
    })
}

/// For a chapter's entries, with their artifacts in place.
pub fn reveal(cx: &Context, record: &ChapterRecord, entries: &mut [Entry]) -> Result<()> {
    let hidden = cx.store.hidden_in(&record.file.path)?;
    if hidden.is_empty() && transcript::parsed(&cx.store, record)?.0.front.redacted.is_some() {
        cx.observer.warn(&format!(
            "the secrets of {} are not on this machine, so its markers stay",
            display_path(&record.file.path)
        ));
    }
    for Hidden { entry, part, secrets } in hidden {
        if let Some(part) = entries.get_mut(entry).and_then(|entry| entry.parts.get_mut(part)) {
            reveal_in(&mut part.content, &secrets);
        }
    }
    Ok(())
}

fn reveal_in(content: &mut Content, secrets: &[Secret]) {
    content.edit_as_text(|text| *text = secrets::reveal(text, secrets));
}
