//! Finds where runs of ASCII end, eight bytes at a time. Testing each byte on its own would
//! mispredict two branches a word.

const ONES: u64 = u64::from_ne_bytes([1; 8]);
const HIGH_BITS: u64 = ONES * 0x80;

/// The first offset from `from` that holds a letter, a digit or anything but ASCII.
pub fn skip_separators(bytes: &[u8], from: usize) -> usize {
    skip_until(bytes, from, |chunk| alphanumerics(chunk) | chunk & HIGH_BITS)
}

/// The first offset from `from` that holds no ASCII letter or digit.
pub fn skip_alphanumerics(bytes: &[u8], from: usize) -> usize {
    skip_until(bytes, from, |chunk| alphanumerics(chunk) ^ HIGH_BITS)
}

/// `stops` sets the high bit of each byte to stop at. The end of `bytes` stops everything.
fn skip_until(bytes: &[u8], mut at: usize, stops: impl Fn(u64) -> u64) -> usize {
    while at < bytes.len() {
        match stops(u64::from_le_bytes(padded(&bytes[at..]))) {
            0 => at += 8,
            found => return bytes.len().min(at + found.trailing_zeros() as usize / 8),
        }
    }
    bytes.len()
}

/// The first `N` bytes, with zeros for any that are lacking.
pub fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut chunk = [0; N];
        chunk[..bytes.len()].copy_from_slice(bytes);
        chunk
    })
}

/// The high bit of each byte that is a letter or a digit.
fn alphanumerics(chunk: u64) -> u64 {
    // Adding to seven bits carries into the eighth, and never into the next byte.
    let at_least = |sevens: u64, least: u8| sevens + ONES * u64::from(0x80 - least);
    let within = |sevens, first, last: u8| at_least(sevens, first) & !at_least(sevens, last + 1);
    let sevens = chunk & !HIGH_BITS;
    let lower_case = sevens | (ONES * 0x20);
    (within(sevens, b'0', b'9') | within(lower_case, b'a', b'z')) & !chunk & HIGH_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_at_every_place_ends_a_run_as_it_would_alone() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let among = |filler: u8| [vec![filler; at], vec![byte], vec![filler; 18 - at]].concat();
            let is_separator = byte.is_ascii() && !byte.is_ascii_alphanumeric();
            assert_eq!(skip_separators(&among(b'~'), 0), if is_separator { 19 } else { at });
            let end = if byte.is_ascii_alphanumeric() { 19 } else { at };
            assert_eq!(skip_alphanumerics(&among(b'z'), 0), end);
        }
    }
}
