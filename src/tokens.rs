//! Token counts: exact for budgets, estimated for everything else.

use serde::{Deserialize, Serialize};
use tiktoken_rs::CoreBPE;

/// A fast guess at the tokens in `text`, for choosing cuts and page sizes.
pub fn estimate(text: &str) -> usize {
    if text.is_ascii() {
        return (text.len() * 2).div_ceil(7);
    }
    // Outside ASCII a character is about one token.
    let ascii = text.bytes().filter(u8::is_ascii).count();
    (ascii * 2).div_ceil(7) + text.chars().count() - ascii
}

/// The longest start of `text` that is estimated at no more than `limit` tokens.
pub fn head(text: &str, limit: usize) -> &str {
    // No token is estimated at under two bytes.
    if text.len() / 2 < limit {
        return text;
    }
    let if_ascii = text.len().min(limit.saturating_mul(7) / 2);
    if text.as_bytes()[..if_ascii].is_ascii() {
        return &text[..if_ascii];
    }
    let mut sevenths = 0;
    for (at, character) in text.char_indices() {
        sevenths += if character.is_ascii() { 2 } else { 7 };
        if sevenths > limit.saturating_mul(7) {
            return &text[..at];
        }
    }
    text
}

/// The longest end of `text` that is estimated at no more than `limit` tokens.
pub fn tail(text: &str, limit: usize) -> &str {
    let backwards: String = text.chars().rev().take(limit * 4).collect();
    &text[text.len() - head(&backwards, limit).len()..]
}

/// An encoding to count with. The first count loads it, which takes about 0.2 s.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tokenizer {
    #[default]
    #[serde(rename = "o200k_base")]
    O200k,
    #[serde(rename = "cl100k_base")]
    Cl100k,
}

impl Tokenizer {
    /// Loads the encoding now, so that a caller can do so beside other work.
    pub fn load(self) -> &'static CoreBPE {
        match self {
            Self::O200k => tiktoken_rs::o200k_base_singleton(),
            Self::Cl100k => tiktoken_rs::cl100k_base_singleton(),
        }
    }

    /// The exact count. Text that spells a special token is ordinary text.
    pub fn count(self, text: &str) -> usize {
        let encoding = self.load();
        split_inside_huge_runs(text).into_iter().map(|piece| encoding.count_ordinary(piece)).sum()
    }
}

/// The encoder overflows its stack on about 1 MB of one class of character. Splitting such a run
/// can only add a token or two to a count that is already in the hundreds.
fn split_inside_huge_runs(text: &str) -> Vec<&str> {
    const LONGEST_RUN: usize = 64 * 1024;
    let (mut pieces, mut piece_start, mut run_start, mut in_space) = (Vec::new(), 0, 0, false);
    for (at, character) in text.char_indices() {
        if character.is_whitespace() != in_space {
            (in_space, run_start) = (!in_space, at);
        } else if at - run_start >= LONGEST_RUN {
            pieces.push(&text[piece_start..at]);
            (piece_start, run_start) = (at, at);
        }
    }
    pieces.push(&text[piece_start..]);
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_token_text_is_ordinary_text() {
        assert_eq!(Tokenizer::O200k.count("hello world"), 2);
        assert!(Tokenizer::O200k.count("<|endoftext|>") > 1);
    }

    #[test]
    fn a_megabyte_of_spaces_is_counted() {
        assert!(Tokenizer::O200k.count(&" ".repeat(1 << 20)) > 8_000);
    }

    #[test]
    fn a_head_ends_between_characters_and_within_its_limit() {
        assert_eq!(head("日本語のテキスト", 3), "日本語");
        assert_eq!(estimate(head(&"word ".repeat(100), 10)), 10);
    }
}
