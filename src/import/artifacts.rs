//! Moves what is too large for a chapter into artifacts, and cites them in its place.

use crate::chapter::cut::HEAD_TOKENS;
use crate::chapter::names;
use crate::context::Context;
use crate::conversation::{Citation, Content, Entry, Part, Slot};
use crate::error::Result;
use crate::store::record::StoredFile;
use crate::store::{CommitBuilder, Id};
use crate::stub;
use crate::tokens;

/// Forges refuse a file above 100 MB, and warn above 50.
const LARGEST_FILE_BYTES: usize = 48 << 20;

/// Further artifacts go into subfolders, which keep the tree that each commit rewrites small. Most
/// sessions need none, and making folders is the slowest part of an import.
const MOST_IN_ONE_FOLDER: usize = 256;

const HEAD_LINES: usize = 3;

pub struct ArtifactWriter<'a, 'b> {
    pub cx: &'a Context,
    pub tip: &'a mut CommitBuilder<'b>,
    pub root: &'a str,
    pub stored: Vec<StoredFile>,
}

impl ArtifactWriter<'_, '_> {
    pub fn store_large_parts(&mut self, entries: &mut [Entry]) -> Result<()> {
        let sizes = self.cx.settings.sizes();
        // A stub is short, and an artifact of it would be a citation of a citation.
        let is_stub = |text: &str| {
            stub::cited_path(text).is_some() && tokens::estimate(text) <= stub::LARGEST_TOKENS
        };
        for entry in entries {
            for part in &mut entry.parts {
                if sizes.defers(entry.kind, part)
                    && !part.as_text().is_some_and(is_stub)
                    && let Some(citation) = self.store_part(part)?
                {
                    part.content = Content::Cited(citation);
                }
            }
        }
        Ok(())
    }

    /// `None` if it has to stay in the chapter.
    fn store_part(&mut self, part: &Part) -> Result<Option<Citation>> {
        let (pieces, extension, head) = match (&part.content, &part.slot) {
            (Content::Bytes(bytes), Slot::Media(media_type)) => {
                (bytes.chunks(LARGEST_FILE_BYTES).collect(), names::extension_for(media_type), "")
            }
            (Content::Bytes(bytes), _) => (bytes.chunks(LARGEST_FILE_BYTES).collect(), "bin", ""),
            (Content::Text(text), Slot::Original) => (split(text, LARGEST_FILE_BYTES), "txt", ""),
            (Content::Text(text), _) => {
                let head = head(text, self.cx.settings.sizes().defer_floor);
                (split(text, LARGEST_FILE_BYTES), "txt", head)
            }
            _ => return Ok(None),
        };
        let mut paths = Vec::new();
        for piece in &pieces {
            let path = self.path_for(piece, extension)?;
            if let Err(cause) = self.tip.write_copy(&path, piece) {
                let warning = format!("{cause}; its content stays in the chapter instead");
                self.cx.observer.warn(&warning);
                return Ok(None);
            }
            paths.push(path);
        }
        for (path, piece) in paths.iter().zip(&pieces) {
            self.add(path.clone(), piece)?;
        }
        let bytes = pieces.iter().map(|piece| piece.len()).sum();
        Ok(Some(Citation { paths, bytes, head: head.to_owned() }))
    }

    /// Stores a text that must be an artifact, even if its readable copy cannot be written.
    pub fn store(&mut self, text: &str) -> Result<StoredFile> {
        let path = self.path_for(text.as_bytes(), "txt")?;
        if let Err(cause) = self.tip.write_copy(&path, text.as_bytes()) {
            self.cx.observer.warn(&format!(
                "{cause}; it is committed, and `git chapters restore` will write it"
            ));
        }
        self.add(path, text.as_bytes())
    }

    fn add(&mut self, path: String, content: &[u8]) -> Result<StoredFile> {
        let file = match self.tip.blob_at(&path)? {
            Some(blob) => StoredFile { path, blob },
            None => self.tip.add(path, content)?,
        };
        if !self.stored.contains(&file) {
            self.stored.push(file.clone());
        }
        Ok(file)
    }

    fn path_for(&mut self, content: &[u8], extension: &str) -> Result<String> {
        let digits = names::sha256(content);
        let (folder, short) =
            (format!("{}/artifacts", self.root), &digits[..names::ARTIFACT_DIGITS]);
        let flat = format!("{folder}/{short}.{extension}");
        let nested = names::artifact(self.root, short, extension);
        for path in [&flat, &nested] {
            match self.tip.blob_at(path)? {
                Some(taken) if taken == Id::of_blob(content) => return Ok(path.clone()),
                Some(_) => return Ok(names::artifact(self.root, &digits, extension)),
                None => {}
            }
        }
        Ok(if self.tip.count_in(&folder)? < MOST_IN_ONE_FOLDER { flat } else { nested })
    }
}

fn head(text: &str, defer_floor: usize) -> &str {
    let head = tokens::head(text, HEAD_TOKENS.min(defer_floor));
    head.match_indices('\n').nth(HEAD_LINES - 1).map_or(head, |(at, _)| &head[..at]).trim_end()
}

/// Pieces of at most `limit` bytes that end at a line where they can, and are each valid text.
fn split(mut text: &str, limit: usize) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while text.len() > limit {
        let end = text.floor_char_boundary(limit);
        let piece;
        (piece, text) = text
            .split_at(text[..end].rfind('\n').filter(|at| *at > end / 2).map_or(end, |at| at + 1));
        pieces.push(piece.as_bytes());
    }
    pieces.push(text.as_bytes());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_huge_text_is_split_at_lines_and_between_characters() {
        assert_eq!(split("abcde\nfg日本語", 7), ["abcde\n", "fg日", "本語"].map(str::as_bytes));
    }
}
