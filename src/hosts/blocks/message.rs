//! The blocks of a message, in the spellings of Anthropic's and Gemini's APIs and of their libraries.

use serde_json::Value;

use super::{as_words, base64_media, items, take_text};
use crate::conversation::Part;

/// Texts and images. Anything else is kept as JSON.
pub fn parts(content: Value) -> Vec<Part> {
    items(content).into_iter().map(part).filter(|part| part.as_text() != Some("")).collect()
}

pub fn part(mut block: Value) -> Part {
    let file = block.get("source").or(block.get("inlineData")).unwrap_or(&block);
    let media_type = ["mimeType", "mediaType", "media_type"].iter().find_map(|k| file[k].as_str());
    let is_file = media_type.is_some() || block.get("inlineData").is_some();
    if let Some(data) = file["data"].as_str().filter(|_| is_file) {
        return base64_media(media_type, data);
    }
    Part::text(take_text(&mut block, "text").unwrap_or_else(|| as_words(block)))
}
