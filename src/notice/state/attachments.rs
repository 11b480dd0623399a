//! The images and other files that came with a prompt. They may be all that it says.

use serde::{Deserialize, Serialize};

use crate::conversation::{Content, Entry, Slot};
use crate::notice::quote::code_span;
use crate::text::{counted, one_line};

/// The prompt's place in its chapter cites them all.
const MOST_NAMED: usize = 3;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attachments {
    /// `1 image`, `2 attachments`.
    pub what: String,
    /// In the store.
    paths: Vec<String>,
}

impl Attachments {
    pub fn of(entry: &Entry) -> Option<Self> {
        let (mut count, mut are_images, mut paths) = (0, true, Vec::new());
        for part in &entry.parts {
            let Slot::Media(media_type) = &part.slot else { continue };
            count += 1;
            are_images &= media_type.starts_with("image/");
            if let Content::Cited(citation) = &part.content {
                paths.extend_from_slice(&citation.paths);
            }
        }
        let noun = if are_images { "image" } else { "attachment" };
        (count > 0).then(|| Self { what: counted(count, noun), paths })
    }

    /// Their paths in brackets, to follow `what`.
    pub fn files(&self, folder: &str) -> String {
        let shown = |path: &String| code_span(&one_line(&format!("{folder}/{path}")));
        let named = Vec::from_iter(self.paths.iter().take(MOST_NAMED).map(shown)).join(", ");
        match self.paths.len() {
            0 => String::new(),
            1..=MOST_NAMED => format!(" ({named})"),
            _ => format!(" ({named} and more)"),
        }
    }
}
