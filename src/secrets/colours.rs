//! A terminal's escape codes, which can stand in the middle of a name or a value.

use std::ops::Range;

use super::run_end;

/// As a terminal gets it, and as JSON, programs and `cat -v` spell it.
const ESCAPES: &[&str] = &["\x1b", "\\u001b", "\\u001B", "\\x1b", "\\x1B", "\\033", "\\e", "^["];

/// A text without its codes.
pub(super) struct Uncoloured {
    pub text: String,
    /// Where each code was taken out, and how many bytes had gone by then.
    gaps: Vec<(usize, usize)>,
}

impl Uncoloured {
    /// `None` if `coloured` has no codes.
    pub fn of(coloured: &str) -> Option<Self> {
        let (mut text, mut gaps, mut copied) = (String::new(), Vec::new(), 0);
        for bracket in memchr::memchr_iter(b'[', coloured.as_bytes()) {
            let end = run_end(coloured, bracket + 1, |byte| matches!(byte, b'0'..=b'9' | b';'));
            if matches!(coloured.as_bytes().get(end), Some(b'm' | b'K'))
                && let Some(escape) =
                    ESCAPES.iter().find(|escape| coloured[copied..bracket].ends_with(**escape))
            {
                text.push_str(&coloured[copied..bracket - escape.len()]);
                copied = end + 1;
                gaps.push((text.len(), copied - text.len()));
            }
        }
        (copied > 0).then(|| Self { text: text + &coloured[copied..], gaps })
    }

    /// Where `range` is in the coloured text, with the codes inside it and without those around it.
    pub fn locate(&self, range: Range<usize>) -> Range<usize> {
        let locate = |at: usize| {
            let before = self.gaps.partition_point(|(gap, _)| *gap <= at);
            at + self.gaps[..before].last().map_or(0, |(_, gone)| *gone)
        };
        locate(range.start)..locate(range.end - 1) + 1
    }
}
