//! JavaScript hosts cut text inside an emoji and log half of it, which is not valid Unicode.

use std::sync::LazyLock;

use memchr::memmem::Finder;

static ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r"\u"));
const REPLACEMENT: &[u8] = br"\ufffd";

/// Turns each lone surrogate escape in JSON text into that of U+FFFD, which is just as long.
pub fn mend(json: &mut [u8]) {
    let mut from = 0;
    while let Some(found) = ESCAPE.find(&json[from..]) {
        let at = from + found;
        from = at + 2;
        let Some(unit @ 0xd800..0xe000) = code_unit(&json[at..]) else { continue };
        if json[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1 {
            continue;
        }
        from = at + REPLACEMENT.len();
        match (unit, code_unit(&json[from..])) {
            (..0xdc00, Some(0xdc00..0xe000)) => from += REPLACEMENT.len(),
            _ => json[at..from].copy_from_slice(REPLACEMENT),
        }
    }
}

fn code_unit(json: &[u8]) -> Option<u32> {
    let digits = json.strip_prefix(br"\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, digit| Some(unit * 16 + char::from(*digit).to_digit(16)?))
}
