//! Puts back the secrets that this machine's vault holds.

use super::Archive;
use crate::chapter;
use crate::conversation::{Content, Entry};
use crate::error::Result;
use crate::secrets::{self, Secret};
use crate::store::Hidden;
use crate::store::record::{ChapterRecord, StoredFile};

impl Archive {
    /// A file as it was committed or, with `reveal`, with this machine's secrets back in it.
    pub(crate) fn content(&self, file: &StoredFile, reveal: bool) -> Result<Vec<u8>> {
        let content = self.store.blob(file.blob)?;
        if !reveal {
            return Ok(content);
        }
        let mut holder = None;
        self.past_damage().each_commit(|commit| {
            let holds = |chapter: &&ChapterRecord| {
                chapter.file == *file || chapter.artifacts.contains(file)
            };
            holder = holder.take().or_else(|| commit.record.chapter().filter(holds).cloned());
            Ok(())
        })?;
        let Some(record) = holder else { return self.revealed_file(&file.path, content) };
        let (mut chapter, _) = self.parsed(&record)?;
        let mut whole = self.expanded(&record)?;
        self.reveal(&record, &mut whole)?;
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
    pub(super) fn revealed_file(&self, path: &str, content: Vec<u8>) -> Result<Vec<u8>> {
        let mut content = Content::from_bytes(content);
        for hidden in self.store.hidden_in(path)? {
            reveal_in(&mut content, &hidden.secrets);
        }
        Ok(match content {
            Content::Text(text) => text.into_bytes(),
            Content::Bytes(bytes) => bytes,
            Content::Cited(_) | Content::LeftOut(_) => unreachable!("it was made from bytes"),
        })
    }

    /// For a chapter's entries, with their artifacts in place.
    pub(super) fn reveal(&self, record: &ChapterRecord, entries: &mut [Entry]) -> Result<()> {
        let hidden = self.store.hidden_in(&record.file.path)?;
        if hidden.is_empty() && self.parsed(record)?.0.front.redacted.is_some() {
            self.observer.warn(&format!(
                "the secrets of {} are not on this machine, so its markers stay",
                Self::shown(&record.file.path)
            ));
        }
        for Hidden { entry, part, secrets } in hidden {
            if let Some(part) = entries.get_mut(entry).and_then(|entry| entry.parts.get_mut(part)) {
                reveal_in(&mut part.content, &secrets);
            }
        }
        Ok(())
    }
}

fn reveal_in(content: &mut Content, secrets: &[Secret]) {
    content.edit_as_text(|text| *text = secrets::reveal(text, secrets));
}
