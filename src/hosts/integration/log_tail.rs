//! The end of a log that a running host is writing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use memchr::memmem;

pub struct LogTail {
    start: u64,
    pub bytes: Vec<u8>,
}

impl LogTail {
    pub fn read(log: &Path, most: u64) -> io::Result<Self> {
        let (mut file, mut bytes) = (File::open(log)?, Vec::new());
        let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most)))?;
        file.read_to_end(&mut bytes)?;
        Ok(Self { start, bytes })
    }

    /// Where in the log `text` last stands.
    pub fn rfind(&self, text: &str) -> Option<u64> {
        memmem::rfind(&self.bytes, text.as_bytes()).map(|at| self.start + at as u64)
    }

    pub fn number_after_last(&self, text: &str) -> Option<f64> {
        let rest = &self.bytes[memmem::rfind(&self.bytes, text.as_bytes())? + text.len()..];
        str::from_utf8(rest.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
    }
}
