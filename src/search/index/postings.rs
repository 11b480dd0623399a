//! Where a term occurs: for each document its number, the gaps between positions, and a zero.
//!
//! Numbers are stored plus one, as varints, so no other byte is zero. Document numbers are
//! absolute, so two lists are merged by joining their bytes.

use std::ops::Range;

/// Documents are numbered from 0, in the order that the index met them.
pub type Document = u32;

/// Takes each document's occurrences together, in rising order of position.
#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    last: Option<(Document, u32)>,
}

impl Writer {
    #[inline]
    pub fn push(&mut self, document: Document, position: u32) {
        let from = match self.last.replace((document, position)) {
            Some((same, from)) if same == document => from,
            _ => {
                self.bytes.push(0);
                write_varint(&mut self.bytes, document + 1);
                0
            }
        };
        write_varint(&mut self.bytes, position - from + 1);
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

#[derive(Default)]
pub struct Postings {
    bytes: Vec<u8>,
    /// By document.
    entries: Vec<Entry>,
}

struct Entry {
    document: Document,
    count: u32,
    gaps: Range<usize>,
}

impl Postings {
    pub fn decode(bytes: Vec<u8>) -> Self {
        let (mut entries, mut start) = (Vec::new(), 0);
        for end in memchr::memchr_iter(0, &bytes).chain([bytes.len()]) {
            let mut gaps = &bytes[start..end];
            if let Some(number) = read_varint(&mut gaps) {
                let count = gaps.iter().map(|byte| u32::from(*byte < 0x80)).sum();
                let document = number.saturating_sub(1);
                entries.push(Entry { document, count, gaps: end - gaps.len()..end });
            }
            start = end + 1;
        }
        entries.sort_by_key(|entry| entry.document);
        Self { bytes, entries }
    }

    /// Wherever any of `lists` occurs.
    pub fn union<'a>(lists: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all: Vec<_> = lists.into_iter().flat_map(Self::occurrences).collect();
        all.sort_unstable();
        Self::from_iter(all)
    }

    /// Adds the postings of another index, whose documents are numbered from `first`, after ours.
    pub fn append(&mut self, first: Document, other: Self) {
        let shift = self.bytes.len();
        self.bytes.extend(other.bytes);
        self.entries.extend(other.entries.into_iter().map(|Entry { document, count, gaps }| {
            Entry {
                document: document.saturating_add(first),
                count,
                gaps: gaps.start + shift..gaps.end + shift,
            }
        }));
    }

    /// Those of these occurrences that lie within `bounds`.
    pub fn within(&self, bounds: &Self) -> Self {
        let mut kept = Writer::default();
        for entry in &self.entries {
            let bounds: Vec<_> = bounds.positions(entry.document).collect();
            let inside = self.positions_of(entry).filter(|at| is_within(&bounds, *at));
            inside.for_each(|at| kept.push(entry.document, at));
        }
        Self::decode(kept.into_bytes())
    }

    /// Those of these occurrences that have one of `other` at `distance` from them.
    pub fn with_neighbour(&self, other: &Self, distance: i64) -> Self {
        let mut kept = Writer::default();
        for entry in &self.entries {
            let mut theirs = other.positions(entry.document).map(i64::from).peekable();
            for position in self.positions_of(entry) {
                let wanted = i64::from(position) + distance;
                while theirs.next_if(|next| *next < wanted).is_some() {}
                match theirs.peek() {
                    Some(next) if *next == wanted => kept.push(entry.document, position),
                    Some(_) => {}
                    None => break,
                }
            }
        }
        Self::decode(kept.into_bytes())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Each document, with how often the term is in it.
    pub fn counts(&self) -> impl ExactSizeIterator<Item = (Document, u32)> {
        self.entries.iter().map(|entry| (entry.document, entry.count))
    }

    pub fn positions(&self, document: Document) -> impl Iterator<Item = u32> {
        let found = self.entries.binary_search_by_key(&document, |entry| entry.document);
        found.into_iter().flat_map(|at| self.positions_of(&self.entries[at]))
    }

    fn occurrences(&self) -> impl Iterator<Item = (Document, u32)> {
        self.entries
            .iter()
            .flat_map(|entry| self.positions_of(entry).map(|at| (entry.document, at)))
    }

    fn positions_of(&self, entry: &Entry) -> impl Iterator<Item = u32> {
        let (mut gaps, mut position) = (&self.bytes[entry.gaps.clone()], 0u32);
        std::iter::from_fn(move || {
            position = position.saturating_add(read_varint(&mut gaps)?.saturating_sub(1));
            Some(position)
        })
    }
}

impl FromIterator<(Document, u32)> for Postings {
    fn from_iter<T: IntoIterator<Item = (Document, u32)>>(sorted: T) -> Self {
        let mut writer = Writer::default();
        sorted.into_iter().for_each(|(document, position)| writer.push(document, position));
        Self::decode(writer.into_bytes())
    }
}

/// `bounds` has each span's start, then its end.
pub fn is_within(bounds: &[u32], position: u32) -> bool {
    bounds.partition_point(|bound| *bound <= position) % 2 == 1
}

/// Where a term first occurs in each document, straight from its bytes and in their order.
pub fn first_positions(bytes: &[u8]) -> impl Iterator<Item = (Document, u32)> {
    bytes.split(|byte| *byte == 0).filter_map(|mut entry| {
        let mut next = || read_varint(&mut entry)?.checked_sub(1);
        next().zip(next())
    })
}

pub fn write_varint(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub fn read_varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_bytes_are_the_merged_list() {
        let [late, early] =
            [[(300, 0), (300, 128)], [(0, 7), (127, 1 << 30)]].map(Postings::from_iter);
        let merged = Postings::decode([late.bytes, early.bytes].concat());
        assert!(merged.occurrences().eq([(0, 7), (127, 1 << 30), (300, 0), (300, 128)]));
        assert!(first_positions(&merged.bytes).eq([(300, 0), (0, 7), (127, 1 << 30)]));
        assert!(merged.counts().eq([(0, 1), (127, 1), (300, 2)]));
    }

    #[test]
    fn neighbours_must_share_a_document() {
        let first = Postings::from_iter([(1, 4), (1, 9), (2, 4)]);
        let second = Postings::from_iter([(1, 5), (1, 11), (3, 5)]);
        assert!(first.with_neighbour(&second, 1).occurrences().eq([(1, 4)]));
        assert!(second.with_neighbour(&first, -2).occurrences().eq([(1, 11)]));
    }
}
