//! The lines of a file, whatever its compression and encoding.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use super::frames::{Frames, Starts};
use crate::error::{Error, IoContext, Result};

/// Logs of many gigabytes are real, so size alone is no fault; the ratio gives a bomb away.
const EXPANSION: u64 = 500;
const EXPANSION_CHECKED_FROM: u64 = 1 << 30;

/// A place in the text: decode from `file` bytes into the file, then pass over `skip` bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ByteOffset {
    pub file: u64,
    pub skip: u64,
}

pub struct Lines {
    pub path: PathBuf,
    input: BufReader<Box<dyn Read>>,
    /// Shares its cursor with `input`, and so tells how much of the file has been used.
    file: File,
    /// The text is the file's own bytes, so any place in it can be sought.
    is_plain: bool,
    starts: Starts,
    decoded: u64,
    /// The text ended in the middle of a compressed stream.
    pub is_torn: bool,
}

impl Lines {
    pub fn open(path: &Path, from: ByteOffset) -> Result<Self> {
        let about = fs::metadata(path).or_cannot("read", path)?;
        if !about.is_file() {
            let (what, hint) = match about.is_dir() {
                true => ("a folder", "name a log inside it"),
                false => ("a pipe or a device", "save the log to a file and name that"),
            };
            let message = format!("{} is {what}, not a log file", path.display());
            return Err(Error::input(message).with_hint(hint));
        }
        let file = File::open(path).or_cannot("read", path)?;
        let mut lines =
            Self::decode(path, file, from.file).map_err(|cause| damaged(path, cause))?;
        let skipped = io::copy(&mut lines.input.by_ref().take(from.skip), &mut io::sink());
        lines.decoded = skipped.map_err(|cause| damaged(path, cause))?;
        if about.len() < from.file || lines.decoded < from.skip {
            return Err(Error::input(format!("{} has shrunk since it was read", path.display())));
        }
        Ok(lines)
    }

    fn decode(path: &Path, mut file: File, offset: u64) -> io::Result<Self> {
        let mut magic = Vec::new();
        (&file).take(4).read_to_end(&mut magic)?;
        file.seek(SeekFrom::Start(offset))?;
        let (mut starts, stored) = (Starts::default(), file.try_clone()?);
        let (mut bytes, is_compressed): (Box<dyn Read>, _) = match magic[..] {
            // Parallel compressors write a skippable frame first.
            [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
                (Box::new(Frames::new(stored, offset, starts.clone())?), true)
            }
            [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(stored)), true),
            _ => (Box::new(stored), false),
        };
        // Offsets in text that was transcoded are not the file's, so it is read from its start.
        let mut opening = Vec::new();
        let is_torn = is_tear(bytes.by_ref().take(3).read_to_end(&mut opening))?;
        let is_transcoded = offset == 0 && encoding_rs::Encoding::for_bom(&opening).is_some();
        if is_transcoded {
            starts = Starts::default();
        }
        starts.borrow_mut().push_front((offset, 0));
        bytes = Box::new(io::Cursor::new(opening).chain(bytes));
        let text = if is_transcoded { Box::new(crate::input::decoder(bytes)) } else { bytes };
        let input = BufReader::with_capacity(1 << 15, text);
        let is_plain = !is_compressed && !is_transcoded;
        Ok(Self { path: path.to_owned(), input, file, is_plain, starts, decoded: 0, is_torn })
    }

    /// Appends the next line, or its first `limit` bytes. False at the end of the text.
    pub fn read(&mut self, text: &mut Vec<u8>, limit: usize) -> Result<bool> {
        let before = text.len();
        let read = self.input.by_ref().take(limit as u64).read_until(b'\n', text);
        self.is_torn |= is_tear(read).map_err(|cause| damaged(&self.path, cause))?;
        let gibibytes = self.decoded / EXPANSION_CHECKED_FROM;
        self.decoded += (text.len() - before) as u64;
        if self.decoded / EXPANSION_CHECKED_FROM > gibibytes
            && self.decoded / EXPANSION
                > self.file.stream_position().or_cannot("read", &self.path)?
        {
            let path = self.path.display();
            return Err(Error::input(format!(
                "{path} decompresses to over 1 GiB and over the limit of {EXPANSION} times its size"
            ))
            .with_hint("if it really is a log, decompress it and archive the result"));
        }
        Ok(text.len() > before)
    }

    /// The way back to `unused` bytes before the end of what was read. Earlier frames are forgotten.
    pub fn offset(&self, unused: usize) -> ByteOffset {
        let (text, mut starts) = (self.decoded - unused as u64, self.starts.borrow_mut());
        while starts.get(1).is_some_and(|second| second.1 <= text) {
            starts.pop_front();
        }
        let (file, skip) = (starts[0].0, text - starts[0].1);
        if self.is_plain {
            ByteOffset { file: file + skip, skip: 0 }
        } else {
            ByteOffset { file, skip }
        }
    }
}

fn is_tear(read: io::Result<usize>) -> io::Result<bool> {
    match read {
        Err(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => Ok(true),
        other => other.map(|_| false),
    }
}

fn damaged(path: &Path, cause: io::Error) -> Error {
    Error::input(format!("{} is damaged: {cause}", path.display()))
        .with_hint("archive a good copy, or decompress what you can and archive that")
}
