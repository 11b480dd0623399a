//! Tells how a log has changed since it was read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Log;
use crate::error::{IoContext, Result};
use crate::store::stat_cache::Stat;

/// How much of the end of what was read a quick check looks at.
const TAIL_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Change {
    None,
    Appended,
    /// It may have been rewritten anywhere.
    Unknown,
}

/// Checksums of the bytes that a log held, or its host's digest of it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Fingerprint {
    bytes: u64,
    whole: u32,
    tail: u32,
    /// Set if the log was at rest when all of it was checked.
    stat: Option<Stat>,
    digest: Option<u64>,
}

impl Fingerprint {
    /// What the log holds now, and how that differs from what it held `earlier`. A `quick` check
    /// looks only at the end of that.
    pub fn of(log: &Log, earlier: Option<Self>, quick: bool) -> Result<(Self, Change)> {
        if let digest @ Some(_) = log.revision.digest {
            let is_same = earlier.is_some_and(|earlier| earlier.digest == digest);
            let change = if is_same { Change::None } else { Change::Unknown };
            return Ok((Self { digest, ..Self::default() }, change));
        }
        let path = &log.source.path;
        Self::at(Timestamp::now(), path, earlier, quick).or_cannot("read", path)
    }

    fn at(
        now: Timestamp,
        path: &Path,
        earlier: Option<Self>,
        quick: bool,
    ) -> io::Result<(Self, Change)> {
        let mut file = File::open(path)?;
        let about = file.metadata()?;
        let (bytes, stat) = (about.len(), Stat::of(&about));
        let mut kept = None;
        if let Some(earlier) = earlier.filter(|earlier| earlier.bytes <= bytes) {
            if stat.is_some() && stat == earlier.stat {
                return Ok((earlier, Change::None));
            }
            let holds = earlier.tail_holds(&mut file)?
                && (quick || checksum(&mut file, 0, 0..earlier.bytes)? == earlier.whole);
            kept = holds.then_some(earlier);
        }
        let start = kept.unwrap_or_default();
        let fingerprint = Self {
            bytes,
            whole: checksum(&mut file, start.whole, start.bytes..bytes)?,
            tail: checksum(&mut file, 0, tail_of(bytes))?,
            stat: stat.filter(|stat| !quick && stat.is_settled(now)),
            digest: None,
        };
        let change = match kept {
            Some(earlier) if earlier.bytes == bytes => Change::None,
            Some(_) => Change::Appended,
            None => Change::Unknown,
        };
        Ok((fingerprint, change))
    }

    fn tail_holds(self, file: &mut File) -> io::Result<bool> {
        Ok(checksum(file, 0, tail_of(self.bytes))? == self.tail)
    }
}

fn tail_of(bytes: u64) -> Range<u64> {
    bytes.saturating_sub(TAIL_BYTES)..bytes
}

fn checksum(file: &mut File, so_far: u32, range: Range<u64>) -> io::Result<u32> {
    file.seek(SeekFrom::Start(range.start))?;
    let length = range.end - range.start;
    let (mut rest, mut hasher) = (file.take(length), crc32fast::Hasher::new_with_initial(so_far));
    let mut buffer = vec![0; length.min(128 << 10) as usize];
    while let read @ 1.. = rest.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use jiff::SignedDuration;

    use super::*;
    use crate::store::stat_cache::CLOCK_TICK;

    fn fingerprint(path: &Path, quick: bool, age: SignedDuration) -> Fingerprint {
        Fingerprint::at(Timestamp::now() + age, path, None, quick).unwrap().0
    }

    #[test]
    fn only_a_whole_check_of_a_log_at_rest_is_trusted_later() {
        let log = tempfile::NamedTempFile::new().unwrap();
        assert!(fingerprint(log.path(), false, CLOCK_TICK * 2).stat.is_some());
        assert!(fingerprint(log.path(), true, CLOCK_TICK * 2).stat.is_none());
        assert!(fingerprint(log.path(), false, -CLOCK_TICK).stat.is_none());
    }

    #[test]
    fn an_early_edit_is_found_even_with_the_same_size_and_modification_time() {
        let log = tempfile::NamedTempFile::new().unwrap();
        fs::write(&log, "a".repeat(9000)).unwrap();
        let (before, about) =
            (fingerprint(log.path(), false, CLOCK_TICK * 2), log.as_file().metadata());
        let change =
            |quick| Fingerprint::at(Timestamp::now(), log.path(), Some(before), quick).unwrap().1;
        assert_eq!(change(false), Change::None);

        let modified = about.unwrap().modified().unwrap();
        // The test passed off a fresh file as one at rest, so its clock may not have ticked yet.
        while Stat::of(&log.as_file().metadata().unwrap()) == before.stat {
            fs::write(&log, format!("b{}", "a".repeat(8999))).unwrap();
            log.as_file().set_modified(modified).unwrap();
        }
        assert_eq!(change(false), Change::Unknown);
        assert_eq!(change(true), Change::None);
    }
}
