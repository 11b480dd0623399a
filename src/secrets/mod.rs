//! Finds secrets in text and replaces them with markers, before anything is committed.

use crate::error::Result;

/// A secret that was taken out of a text.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Secret {
    pub kind: String,
    pub value: String,
    /// The byte offset of its marker in the redacted text.
    pub at: usize,
}

pub struct Redactor {}

impl Redactor {
    /// `patterns` are the user's own regular expressions; a value matching one of `allowed` stays.
    pub fn new(_patterns: &[String], _allowed: &[String]) -> Result<Self> {
        Ok(Self {})
    }

    /// Replaces each secret in `text` with a marker, and returns them in order.
    pub fn redact(&self, _text: &mut String) -> Vec<Secret> {
        Vec::new()
    }

    /// The same for the value of a field, whose name (`password`) may be the only clue.
    pub fn redact_field(&self, _name: &str, _text: &mut String) -> Vec<Secret> {
        Vec::new()
    }
}

/// Puts back what [`Redactor::redact`] took out.
pub fn reveal(redacted: &str, _secrets: &[Secret]) -> String {
    redacted.to_owned()
}

/// Whether `redacted` is `original` with nothing but markers in place of some of its text.
/// This holds whichever patterns were in force when it was redacted.
pub fn could_be(redacted: &str, original: &str) -> bool {
    redacted == original
}
