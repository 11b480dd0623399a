//! Bounds, far above real use, that keep a hostile or broken file from taking the machine.

use std::io;
use std::path::Path;

use crate::error::{Error, IoContext, Result};

pub const RECORD_BYTES: usize = 256 << 20;
/// The JSON parser's own limit.
pub const NESTING: u64 = 127;
/// Logs of many gigabytes are real, so size alone is no fault; the ratio gives a bomb away.
const EXPANSION: u64 = 500;
const EXPANSION_CHECKED_FROM: u64 = 1 << 30;
const BAD_FRAMES: usize = 100;

pub fn check_record(path: &Path, line: u64, bytes: usize) -> Result<()> {
    if bytes <= RECORD_BYTES {
        return Ok(());
    }
    Err(Error::input(format!(
        "{}: the record on line {line} is longer than the limit of {} MiB",
        path.display(),
        RECORD_BYTES >> 20
    ))
    .with_hint("archive a copy without that record, or with one message to a line"))
}

/// The lines after a broken one are parsed again, once for each unclosed line that they follow.
pub fn check_waste(path: &Path, line: u64, wasted: u64, decoded: u64) -> Result<()> {
    if wasted / NESTING <= decoded {
        return Ok(());
    }
    Err(Error::input(format!(
        "{}: unclosed records at line {line} are nested deeper than the limit of {NESTING} levels",
        path.display()
    ))
    .with_hint("archive a copy without those lines"))
}

/// Each bad frame costs a search for the next, which may be as bad.
pub fn check_bad_frames(path: &Path, count: usize) -> Result<()> {
    if count <= BAD_FRAMES {
        return Ok(());
    }
    Err(Error::input(format!("{} has more than {BAD_FRAMES} damaged zstd frames", path.display()))
        .with_hint("archive a good copy"))
}

/// `stored` tells how many bytes of the file have given `decoded` bytes of text.
pub fn check_expansion(
    path: &Path,
    decoded: u64,
    stored: impl FnOnce() -> io::Result<u64>,
) -> Result<()> {
    if decoded <= EXPANSION_CHECKED_FROM
        || decoded / EXPANSION <= stored().or_cannot("read", path)?
    {
        return Ok(());
    }
    Err(Error::input(format!(
        "{} decompresses to over {} GiB and over the limit of {EXPANSION} times its size",
        path.display(),
        EXPANSION_CHECKED_FROM >> 30
    ))
    .with_hint("if it really is a log, decompress it and archive the result"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_is_both_huge_and_absurdly_compressed_is_refused() {
        let check = |decoded, stored| check_expansion(Path::new("log"), decoded, || Ok(stored));
        assert!(check(1 << 30, 100).is_ok());
        assert!(check(50 << 30, 1 << 30).is_ok());
        assert!(check(2 << 30, 1 << 20).unwrap_err().to_string().contains("500 times"));
    }
}
