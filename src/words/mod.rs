//! Splits text into words, and reduces a word to the term that it is compared by.

pub mod english;

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Bytes of a word that count. Anything longer is encoded data, and its start tells it apart.
const LONGEST: usize = 96;

/// Each run of letters and digits, with its offset. In a script that is written without spaces,
/// each character is a word, and a query finds runs of them as phrases.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let find = move |from: usize, wanted: fn(&u8) -> bool| {
        bytes[from..].iter().position(wanted).map_or(bytes.len(), |found| from + found)
    };
    std::iter::from_fn(move || {
        loop {
            let start = find(at, |byte| byte.is_ascii_alphanumeric() || !byte.is_ascii());
            at = find(start, |byte| !byte.is_ascii_alphanumeric());
            if bytes.get(at).is_some_and(|next| !next.is_ascii()) {
                let first = text[start..].chars().next()?;
                at = start + first.len_utf8();
                if !first.is_alphanumeric() {
                    continue;
                }
                let goes_on = |next: &char| {
                    is_mark(*next)
                        || is_hangul(first) && is_syllable_ending(*next)
                        || !is_unspaced(first) && next.is_alphanumeric() && !is_unspaced(*next)
                };
                at += text[at..].chars().take_while(goes_on).map(char::len_utf8).sum::<usize>();
            }
            // A colour code would otherwise join the word that it colours, as in `31merror`.
            let start = match bytes[..start] {
                _ if start == at => return None,
                [.., b'[' | b';'] => start + colour_code(&bytes[..start], &bytes[start..at]),
                _ => start,
            };
            if start < at {
                return Some((start, &text[start..at]));
            }
        }
    })
}

fn colour_code(before: &[u8], word: &[u8]) -> usize {
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if word.get(digits) != Some(&b'm') {
        return 0;
    }
    let mut back = before.iter().rev().take(24).skip_while(|b| b.is_ascii_digit() || **b == b';');
    if back.next() == Some(&b'[') && back.next() == Some(&0x1b) { digits + 1 } else { 0 }
}

pub fn is_unspaced(character: char) -> bool {
    matches!(character,
        '\u{e00}'..='\u{fff}' // Thai, Lao, Tibetan
        | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' // Myanmar, Khmer
        | '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' // Han, kana
        | '\u{ff66}'..='\u{ff9f}' // half-width kana
    ) || is_hangul(character)
}

/// Half-width kana have voicing marks of their own, which Unicode counts as letters.
fn is_mark(character: char) -> bool {
    is_combining_mark(character) || matches!(character, '\u{ff9e}' | '\u{ff9f}')
}

/// A syllable, or one of the letters that it decomposes into.
fn is_hangul(character: char) -> bool {
    matches!(character, '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7ff}')
}

fn is_syllable_ending(character: char) -> bool {
    matches!(character, '\u{1160}'..='\u{11ff}' | '\u{d7b0}'..='\u{d7ff}')
}

/// One spelling for text that may have been typed composed or, as macOS names files, decomposed.
pub fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.nfc().collect::<String>().into() }
}

/// `text` as it stands, composed and decomposed.
pub fn forms(text: &str) -> Vec<String> {
    let mut forms = vec![text.to_owned(), text.nfc().collect(), text.nfd().collect()];
    forms.dedup();
    forms
}

/// A regular expression for any of those.
pub fn literal_pattern(text: &str) -> String {
    let escaped: Vec<_> = forms(text).iter().map(|form| regex::escape(form)).collect();
    format!("(?:{})", escaped.join("|"))
}

/// In lower case, without accents.
pub fn folded(word: &str) -> String {
    let word = composed(word);
    let word = &word[..word.floor_char_boundary(LONGEST)];
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    word.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).collect::<String>().to_lowercase()
}

/// The form that a word shares with its inflections.
pub fn term(word: &str) -> String {
    let word = folded(word);
    if word.len() < 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return word;
    }
    Stemmer::create(Algorithm::English).stem(english::base_form(&word)).into_owned()
}

/// The parts of `getHTTPStatus` or `utf8`; none for a plain word or for encoded data.
pub fn parts(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let starts_part = |&at: &usize| {
        let (before, here) = (bytes[at - 1], bytes[at]);
        let then_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        here.is_ascii_uppercase() && (!before.is_ascii_uppercase() || then_lower)
            || here.is_ascii_digit() && before.is_ascii_alphabetic()
    };
    let cuts: Vec<_> = (1..bytes.len().min(LONGEST)).filter(starts_part).collect();
    let numbers = cuts.iter().filter(|at| bytes[**at].is_ascii_digit()).count();
    let is_data = word.len() > LONGEST || numbers > 2 || cuts.len() > 2 + word.len() / 4;
    if cuts.is_empty() || is_data || is_hash(word) {
        return Vec::new();
    }
    let ends = cuts.iter().copied().chain([word.len()]);
    [0].iter().chain(&cuts).zip(ends).map(|(start, end)| &word[*start..end]).collect()
}

/// How many digits git abbreviates a hash to.
pub const SHORT_HASH: usize = 7;

pub fn is_hash(word: &str) -> bool {
    word.len() >= SHORT_HASH
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<String> {
        words(text).map(|(_, word)| term(word)).collect()
    }

    #[test]
    fn inflections_case_and_accents_share_a_term() {
        assert_eq!(terms("Retries BROKE Café cafe\u{301}"), terms("retrying breaks cafe ＣＡＦＥ"));
    }

    #[test]
    fn every_character_gives_the_same_terms_composed_and_decomposed() {
        let all = ('\u{80}'..='\u{2ffff}').map(String::from);
        let letters = all.filter(|text| text.chars().all(char::is_alphanumeric));
        // The 11,172 Hangul syllables are all built one way.
        let sampled =
            |text: &String| !text.starts_with(is_hangul) || text.as_bytes()[2].is_multiple_of(23);
        for letter in letters.filter(|text| !text.nfd().eq(text.chars())).filter(sampled) {
            let text = format!("{letter} a{letter}{letter}b {}", letter.repeat(50));
            assert_eq!(terms(&text), terms(&text.nfd().collect::<String>()), "{letter}");
        }
        assert_eq!(terms("ｶﾞｲﾄﾞ"), terms("ガイド"));
    }

    #[test]
    fn unspaced_scripts_split_into_characters() {
        assert_eq!(terms("git検索—src/a_b.rs"), ["git", "検", "索", "src", "a", "b", "rs"]);
    }

    #[test]
    fn colour_codes_do_not_join_words() {
        assert_eq!(terms("\x1b[31merror\x1b[0m: [5ms]"), ["error", "5ms"]);
    }

    #[test]
    fn identifiers_have_parts_and_hashes_have_none() {
        assert_eq!(parts("getHTTPStatus2"), ["get", "HTTP", "Status", "2"]);
        assert!(parts("Plain").is_empty() && parts("e0b6ea3").is_empty());
    }
}
