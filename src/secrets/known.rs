//! Knows values again without keeping them. Fingerprints stay on the machine that made them.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const ENDING: usize = 8;
const FILTER_BITS: u32 = 16;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    length: usize,
    /// One byte that can be kept up to date as a window slides, and spares most of the hashing.
    sum: u8,
    digest: [u8; 32],
    /// A short hash of the last bytes, by which any number of values are sought in one pass.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ending: Option<u32>,
}

impl Fingerprint {
    pub fn of(value: &str) -> Self {
        let sum = value.bytes().fold(0, u8::wrapping_add);
        let ending = value.as_bytes().last_chunk().map(hash);
        Self { length: value.len(), sum, digest: Sha256::digest(value).into(), ending }
    }

    /// Where the value stands, if it ends at `end`.
    fn ending_at(&self, text: &str, end: usize) -> Option<Range<usize>> {
        let range = end.checked_sub(self.length).filter(|start| *start < end)?..end;
        (Sha256::digest(text.get(range.clone())?)[..] == self.digest).then_some(range)
    }

    fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, mut sum) = (text.as_bytes(), 0_u8);
        (1..=bytes.len()).filter_map(move |end| {
            sum = sum.wrapping_add(bytes[end - 1]);
            let is_candidate = sum == self.sum;
            sum = sum.wrapping_sub(*bytes.get(end.checked_sub(self.length)?)?);
            is_candidate.then(|| self.ending_at(text, end))?
        })
    }
}

fn hash(ending: &[u8; ENDING]) -> u32 {
    (u64::from_le_bytes(*ending).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as u32
}

#[derive(Default)]
pub(super) struct Fingerprints {
    by_ending: FxHashMap<u32, Vec<Fingerprint>>,
    /// Whether any ending has these low bits.
    filter: Vec<bool>,
    without_ending: Vec<Fingerprint>,
    count: usize,
}

impl Fingerprints {
    /// Returns whether it is new.
    pub fn insert(&mut self, value: Fingerprint) -> bool {
        let similar = match value.ending {
            Some(ending) => {
                self.filter.resize(1 << FILTER_BITS, false);
                self.filter[ending as usize % (1 << FILTER_BITS)] = true;
                self.by_ending.entry(ending).or_default()
            }
            None => &mut self.without_ending,
        };
        let is_new = !similar.contains(&value);
        similar.extend(is_new.then_some(value));
        self.count += usize::from(is_new);
        is_new
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::from_iter(self.without_ending.iter().flat_map(|it| it.find(text)));
        if self.filter.len() == 1 << FILTER_BITS {
            for (start, ending) in text.as_bytes().array_windows().map(hash).enumerate() {
                if self.filter[ending as usize % (1 << FILTER_BITS)] {
                    let similar = self.by_ending.get(&ending).into_iter().flatten();
                    found.extend(similar.filter_map(|it| it.ending_at(text, start + ENDING)));
                }
            }
        }
        found
    }
}
