//! A cautious count of tokens. Loading the tokenizer would take a hundred times as long as a page
//! does, and a count by length alone lets hashes and tables run to twice the limit.

pub fn cost(text: &str) -> usize {
    weights(text).map(|(_, weight)| weight).sum::<usize>().div_ceil(10)
}

/// As much of `text` as costs at most `limit`.
pub fn head(text: &str, limit: usize) -> &str {
    let mut tenths = 0;
    let over = weights(text).find(|(_, weight)| {
        tenths += weight;
        tenths > limit.saturating_mul(10)
    });
    over.map_or(text, |(at, _)| &text[..at])
}

/// Each character's offset and its tenths of a token. Tokens begin where the class changes.
fn weights(text: &str) -> impl Iterator<Item = (usize, usize)> {
    let mut before = '\n';
    text.char_indices().map(move |(at, character)| {
        let weight = match (std::mem::replace(&mut before, character), character) {
            (_, '\u{80}'..='\u{7ff}') => 6,
            (_, '\u{800}'..='\u{ffff}') => 12,
            (_, '\u{10000}'..) => 25,
            ('a'..='z' | 'A'..='Z', 'a'..='z') | (' ', ' ') => 1,
            ('A'..='Z', 'A'..='Z') | ('0'..='9', '0'..='9') => 4,
            (_, ' ') => 0,
            (' ', '0'..='9') => 20,
            ('a'..='z', 'A'..='Z') => 15,
            (before, now) if before.is_ascii_punctuation() && now.is_ascii_punctuation() => 5,
            _ => 10,
        };
        (at, weight)
    })
}
