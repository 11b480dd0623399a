//! Finds where any of many words may start, with one look-up a byte and nothing to build at run time.

use std::ops::Range;

const BITS: u32 = 15;
/// Of four bytes: the first three in either case, and enough of the last to tell most words apart.
const HASHED: u32 = 0x07df_dfdf;

/// For a hash of four bytes, the span of a list whose entries may open with them.
pub(super) struct Openings([(u8, u8); 1 << BITS]);

impl Openings {
    pub(super) const EMPTY: Self = Self([(0, 0); 1 << BITS]);

    /// For a list whose entries have one word each.
    pub(super) const fn of<T>(list: &[(&str, T)]) -> Self {
        let (mut openings, mut entry) = (Self::EMPTY, 0);
        while entry < list.len() {
            openings.add(list[entry].0, entry);
            entry += 1;
        }
        openings
    }

    /// Entries are added in the order of their list.
    pub(super) const fn add(&mut self, word: &str, entry: usize) {
        assert!(entry < u8::MAX as usize);
        // Anything may follow a word of three bytes.
        let mut next = 0;
        while next <= HASHED.to_le_bytes()[3] {
            let span = &mut self.0[slot(opening(word.as_bytes(), next))];
            *span = (if span.1 == 0 { entry as u8 } else { span.0 }, entry as u8 + 1);
            next += 1;
        }
    }

    /// The entries that `text` may open with.
    pub(super) fn entries(&self, text: &[u8]) -> Range<usize> {
        let (first, end) = if text.len() < 3 { (0, 0) } else { self.0[slot(opening(text, 0))] };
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
        let mut places = Vec::new();
        for (at, opening) in text.as_bytes().array_windows().enumerate() {
            if self.0[slot(*opening)] {
                places.push(at);
            }
        }
        places
    }
}

/// The first four of `bytes`, with `next` for the last if there are only three.
const fn opening(bytes: &[u8], next: u8) -> [u8; 4] {
    [bytes[0], bytes[1], bytes[2], if bytes.len() > 3 { bytes[3] } else { next }]
}

const fn slot(opening: [u8; 4]) -> usize {
    ((u32::from_le_bytes(opening) & HASHED).wrapping_mul(0x9e37_79b1) >> (32 - BITS)) as usize
}
