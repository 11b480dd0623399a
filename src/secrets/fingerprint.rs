//! Knows a value again without keeping it. Fingerprints stay on the machine that made them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fingerprint {
    length: usize,
    /// One byte that can be kept up to date as a window slides, and spares most of the hashing.
    sum: u8,
    digest: [u8; 32],
}

impl Fingerprint {
    pub fn of(value: &str) -> Self {
        let sum = value.bytes().fold(0, u8::wrapping_add);
        Self { length: value.len(), sum, digest: Sha256::digest(value).into() }
    }

    pub(super) fn find(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let (bytes, mut sum) = (text.as_bytes(), 0_u8);
        (1..=bytes.len()).filter_map(move |end| {
            sum = sum.wrapping_add(bytes[end - 1]);
            let start = end.checked_sub(self.length).filter(|start| *start < end)?;
            let is_candidate = sum == self.sum;
            sum = sum.wrapping_sub(bytes[start]);
            let window = text.get(start..end).filter(|_| is_candidate)?;
            (Sha256::digest(window)[..] == self.digest).then_some(start..end)
        })
    }
}
