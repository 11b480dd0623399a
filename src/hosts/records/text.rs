//! A window onto a file's text, whatever its compression and encoding.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};

use super::frames::Frames;
use super::limits;
use crate::error::{Error, IoContext, Result};
use crate::text::counted;
use crate::text_file::GZIP_MAGIC;

/// The window starts small, so that reading only a header is cheap.
const FIRST_WINDOW: usize = 1 << 12;
const USUAL_WINDOW: usize = 1 << 19;

/// A place in the text: decode from `offset` in the file, then pass over `skip` bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    pub offset: u64,
    pub skip: u64,
}

pub struct Text {
    path: PathBuf,
    input: Input,
    /// Shares its cursor with `input`, and so tells how much of the file has been used.
    file: File,
    origin: u64,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    consumed: u64,
    stopped: Option<Stop>,
}

enum Input {
    Plain(File),
    Zstd(Frames),
    /// Gzip and UTF-16 can be decoded only from the start.
    Stream(Box<dyn Read>),
}

enum Stop {
    Ended,
    Failed(io::Error),
}

impl Text {
    pub fn open(path: &Path, from: Point) -> Result<Self> {
        let about = fs::metadata(path).or_cannot("read", path)?;
        if !about.is_file() {
            let (sort, hint) = match about.is_dir() {
                true => ("a folder", "name a log inside it"),
                false => ("a pipe or a device", "save the log to a file and name that"),
            };
            let message = format!("{} is {sort}, not a log file", path.display());
            return Err(Error::input(message).with_hint(hint));
        }
        let file = File::open(path).or_cannot("read", path)?;
        let mut text = Self {
            path: path.to_owned(),
            input: Input::open(&file, from.offset).or_cannot("read", path)?,
            file,
            origin: from.offset,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            consumed: 0,
            stopped: None,
        };
        while text.consumed < from.skip && text.extend()? {
            text.consume((from.skip - text.consumed).min(text.window().len() as u64) as usize);
        }
        if about.len() < from.offset || text.consumed < from.skip {
            return Err(Error::input(format!("{} has shrunk since it was read", path.display())));
        }
        Ok(text)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What has been read and not yet consumed.
    pub fn window(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// How much text has been read.
    pub fn decoded(&self) -> u64 {
        self.consumed + self.window().len() as u64
    }

    pub fn consume(&mut self, length: usize) {
        self.start += length;
        self.consumed += length as u64;
    }

    /// The bytes just consumed.
    pub fn behind(&mut self, length: usize) -> &mut [u8] {
        &mut self.buffer[self.start - length..self.start]
    }

    /// The way back to the start of the window.
    pub fn point(&mut self) -> Point {
        match &mut self.input {
            Input::Plain(_) => Point { offset: self.origin + self.consumed, skip: 0 },
            Input::Zstd(frames) => frames.point(self.consumed),
            Input::Stream(_) => Point { offset: 0, skip: self.consumed },
        }
    }

    /// Whether the text has ended in the middle of a compressed stream.
    pub fn is_torn(&self) -> bool {
        matches!(&self.stopped, Some(Stop::Failed(cause)) if is_tear(cause))
    }

    /// Whether the text has stopped at damage that can be passed over.
    pub fn is_at_damage(&self) -> bool {
        matches!(&self.input, Input::Zstd(frames) if frames.is_at_damage())
    }

    /// Lets the text go on after the damage that stopped it, and says what was lost.
    pub fn skip_damage(&mut self) -> Result<String> {
        let (Input::Zstd(frames), Some(Stop::Failed(cause))) =
            (&mut self.input, self.stopped.take())
        else {
            unreachable!("only a bad frame can be passed over");
        };
        let bytes = frames.skip_damage().or_cannot("read", &self.path)?;
        Ok(format!(
            "{cause}; {} of compressed data could not be read",
            counted(bytes as usize, "byte")
        ))
    }

    /// Makes the window longer, usually at least twice as long. False at the end of the text.
    pub fn extend(&mut self) -> Result<bool> {
        let held = self.window().len();
        if self.stopped.is_none() {
            limits::check_expansion(&self.path, self.consumed, || {
                self.file.stream_position().map(|offset| offset.saturating_sub(self.origin))
            })?;
            self.make_room();
        }
        while self.stopped.is_none() && self.end < self.buffer.len() {
            match self.input.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.stopped = Some(Stop::Ended),
                Ok(length) => self.end += length,
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                Err(cause) => self.stopped = Some(Stop::Failed(cause)),
            }
        }
        match &self.stopped {
            // Damage is reported only when it is reached, so that what precedes it can be read.
            _ if self.window().len() > held => Ok(true),
            Some(Stop::Failed(cause)) if !is_tear(cause) && !self.is_at_damage() => {
                Err(Error::input(format!("{} is damaged: {cause}", self.path.display()))
                    .with_hint("archive a good copy, or decompress what you can and archive that"))
            }
            _ => Ok(false),
        }
    }

    fn make_room(&mut self) {
        self.point();
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let usual = (self.buffer.len() * 4).clamp(FIRST_WINDOW, USUAL_WINDOW);
        let size = usual.max((self.end * 2).min(limits::RECORD_BYTES)).max(self.end + 1);
        self.buffer.reserve_exact(size.saturating_sub(self.buffer.len()));
        self.buffer.resize(size, 0);
    }
}

fn is_tear(cause: &io::Error) -> bool {
    cause.kind() == io::ErrorKind::UnexpectedEof
}

impl Input {
    fn open(file: &File, offset: u64) -> io::Result<Self> {
        let at = |offset| {
            let mut file = file.try_clone()?;
            file.seek(SeekFrom::Start(offset)).map(|_| file)
        };
        let magic = first_bytes(at(0)?);
        let decompressed = || match at(offset)? {
            file if Frames::open_with(&magic) => Frames::new(file, offset).map(Self::Zstd),
            file if magic.starts_with(GZIP_MAGIC) => {
                Ok(Self::Stream(Box::new(MultiGzDecoder::new(file))))
            }
            file => Ok(Self::Plain(file)),
        };
        let encoding = if offset == 0 { utf16(&first_bytes(decompressed()?)) } else { None };
        if encoding.is_none() {
            return decompressed();
        }
        let decoded = DecodeReaderBytesBuilder::new().encoding(encoding).build(decompressed()?);
        Ok(Self::Stream(Box::new(decoded)))
    }
}

/// A failure here comes back, and is reported, when the text proper is read.
fn first_bytes(input: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    input.take(4).read_to_end(&mut bytes).ok();
    bytes
}

/// JSON opens with ASCII, so UTF-16 shows even without its mark.
fn utf16(opening: &[u8]) -> Option<&'static Encoding> {
    match opening {
        [0xff, 0xfe, ..] | [b'{' | b'[', 0, _, 0] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, b'{' | b'[', 0, _] => Some(UTF_16BE),
        _ => None,
    }
}

impl Read for Input {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Plain(file) => file.read(output),
            Self::Zstd(frames) => frames.read(output),
            Self::Stream(stream) => stream.read(output),
        }
    }
}
