//! Finds where any of many words may start, with one look-up a byte and nothing to build at run time.

use std::ops::Range;

const BITS: u32 = 14;

/// For a hash of three bytes, the span of a list whose entries may open with them, in either case.
pub(super) struct Openings([(u8, u8); 1 << BITS]);

impl Openings {
    pub(super) const EMPTY: Self = Self([(0, 0); 1 << BITS]);

    /// Entries are added in the order of their list.
    pub(super) const fn add(&mut self, word: &str, entry: usize) {
        assert!(entry < u8::MAX as usize);
        let span = &mut self.0[slot(word.as_bytes())];
        *span = (if span.1 == 0 { entry as u8 } else { span.0 }, entry as u8 + 1);
    }

    /// The entries that `text` may open with.
    pub(super) fn entries(&self, text: &[u8]) -> Range<usize> {
        let (first, end) = if text.len() < 3 { (0, 0) } else { self.0[slot(text)] };
        first.into()..end.into()
    }
}

/// Several lists at once, so that a text is read only once for all of them.
pub(super) struct AnyOpening([bool; 1 << BITS]);

impl AnyOpening {
    pub(super) const fn of([first, second, third]: [&Openings; 3]) -> Self {
        let (mut any, mut slot) = ([false; 1 << BITS], 0);
        while slot < any.len() {
            any[slot] = first.0[slot].1 != 0 || second.0[slot].1 != 0 || third.0[slot].1 != 0;
            slot += 1;
        }
        Self(any)
    }

    pub(super) fn places(&self, text: &str) -> Vec<usize> {
        let openings = text.as_bytes().windows(4).enumerate();
        openings.filter(|(_, opening)| self.0[slot(opening)]).map(|(at, _)| at).collect()
    }
}

const fn slot(bytes: &[u8]) -> usize {
    // The shift drops the fourth byte. Reading four at once is quicker than reading three.
    let opening = match *bytes {
        [a, b, c, d, ..] => u32::from_le_bytes([a, b, c, d]) << 8,
        _ => u32::from_le_bytes([0, bytes[0], bytes[1], bytes[2]]),
    };
    ((opening | 0x2020_2000).wrapping_mul(0x9e37_79b1) >> (32 - BITS)) as usize
}
