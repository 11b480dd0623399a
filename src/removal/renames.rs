//! Takes the words of a title out of a file's name, and out of every text that cites the file.
//!
//! As many `x` take their place: `004-fix-it-7f3a9c.md` becomes `004-xxxxxx-7f3a9c.md`. So the name
//! stays unique, a reader of the old one finds the new one, and no cut in a line has to move.

use std::borrow::Cow;
use std::ops::Range;

/// A dash and the digits of the content's hash.
const DIGITS: usize = 7;
/// The end of the number, a dash, and the longest run of words.
const LOOK_BACK: usize = 28;

/// Where the words of a chapter's or a plan's name may stand in `text`. A title can hold a number
/// too, so a name may give several, the longest first.
pub fn title_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let ends = memchr::memmem::find_iter(bytes, ".md").filter_map(|at| at.checked_sub(DIGITS));
    ends.filter(|&end| {
        bytes[end] == b'-' && bytes[end + 1..end + DIGITS].iter().all(u8::is_ascii_hexdigit)
    })
    .flat_map(move |end| {
        let in_name = |byte: &&u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        let first = end - bytes[..end].iter().rev().take(LOOK_BACK).take_while(in_name).count();
        let follows_number = move |&start: &usize| {
            bytes[start - 1] == b'-' && bytes[start - 4..start - 1].iter().all(u8::is_ascii_digit)
        };
        (first + 4..end).filter(follows_number).map(move |start| start..end)
    })
}

/// What tells the name whose words are at `words` from any other.
pub(super) fn name_at(text: &str, words: Range<usize>) -> &str {
    &text[words.start..words.end + DIGITS]
}

/// `text` without the words of the names that `is_renamed`.
pub(super) fn masked(text: &str, is_renamed: impl Fn(&str) -> bool) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for words in title_words(text).filter(|words| is_renamed(name_at(text, words.clone()))) {
        masked.to_mut().replace_range(words.clone(), &"x".repeat(words.len()));
    }
    masked
}

/// `text` as it would be if every file that it names had been renamed.
pub fn all_masked(text: &str) -> Cow<'_, str> {
    masked(text, |_| true)
}

pub(super) fn cites_renamed(text: &str) -> bool {
    title_words(text).any(|words| text[words].bytes().all(|byte| byte == b'x'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chapter::names;

    #[test]
    fn a_name_loses_all_its_words_wherever_it_is_cited() {
        for path in [
            names::chapter("r", 7, "Fix 404 page", "a"),
            names::chapter("r", 2345, "abcdefgh ijklmnop qrstuv wxyz", "b"),
            names::plan("r", 1, "A", "c"),
        ] {
            let name = path.rsplit('/').next().unwrap();
            let masked = all_masked(name);
            let words = masked.trim_start_matches("plan-").split('-').nth(1).unwrap();
            assert!(words.bytes().all(|byte| byte == b'x') && masked.len() == name.len());
            assert_eq!(masked.trim_start_matches("plan-").matches('-').count(), 2, "{masked}");
            assert_eq!(
                all_masked(&format!("é\\n{name}:3 {name}")),
                format!("é\\n{masked}:3 {masked}")
            );
        }
        let others = "README.md 001-7f3a9c.md r/volumes/chapters-1-96-52ac01.md";
        assert_eq!(all_masked(others), others);
    }
}
