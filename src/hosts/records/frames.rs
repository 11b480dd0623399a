//! Concatenated zstd frames, with a note of where each begins so that reading can resume there.
//!
//! Damage may show only in the checksum at a frame's end. So a frame's text is given only once all
//! of it is decoded, and a bad frame can be passed over with none of it having been believed.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use zstd::stream::raw::{Decoder, Operation};

use super::text::Point;

const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// A longer frame is streamed. So is a file's first, since a header must be cheap to read.
const LONGEST_HELD: usize = 16 << 20;

pub struct Frames {
    file: BufReader<File>,
    decoder: Decoder<'static>,
    inside_frame: bool,
    next: Start,
    starts: VecDeque<Start>,
    /// Decoded text that the reader had no room for, and the part of it that is still owed.
    overflow: Vec<u8>,
    owed: Range<usize>,
    /// The frame at `next` is bad, and none of its text was given.
    at_damage: bool,
}

/// One place, as an offset in the file and in the text decoded so far.
#[derive(Clone, Copy)]
struct Start {
    file: u64,
    text: u64,
}

impl Frames {
    /// An ordinary frame, or a skippable one as parallel compressors write first.
    pub fn open_with(magic: &[u8]) -> bool {
        magic == MAGIC || matches!(magic, [0x50..=0x5f, 0x2a, 0x4d, 0x18])
    }

    /// `file` stands at `offset`, where a frame begins.
    pub fn new(file: File, offset: u64) -> io::Result<Self> {
        let next = Start { file: offset, text: 0 };
        Ok(Self {
            file: BufReader::with_capacity(1 << 17, file),
            decoder: Decoder::new()?,
            inside_frame: false,
            next,
            starts: VecDeque::from([next]),
            overflow: Vec::new(),
            owed: 0..0,
            at_damage: false,
        })
    }

    /// The way back to `text`. Offsets are asked for in order, so earlier frames are forgotten.
    pub fn point(&mut self, text: u64) -> Point {
        while self.starts.get(1).is_some_and(|second| second.text <= text) {
            self.starts.pop_front();
        }
        Point { offset: self.starts[0].file, skip: text - self.starts[0].text }
    }

    /// Whether the last read failed on a frame that can be passed over.
    pub fn is_at_damage(&self) -> bool {
        self.at_damage
    }

    /// Moves on to the frame after a bad one, or to the file's end. Gives the bytes passed over.
    pub fn skip_damage(&mut self) -> io::Result<u64> {
        let start = self.next.file;
        let end = self.frame_after(start)?.map_or_else(|| self.file.stream_position(), Ok)?;
        self.next.file = self.file.seek(SeekFrom::Start(end))?;
        self.decoder.reinit()?;
        self.at_damage = false;
        self.end_frame();
        Ok(end.saturating_sub(start))
    }

    fn frame_after(&mut self, offset: u64) -> io::Result<Option<u64>> {
        self.file.seek(SeekFrom::Start(offset + 1))?;
        let mut last = [0; 4];
        for (end, byte) in (offset + 2..).zip((&mut self.file).bytes()) {
            last = [last[1], last[2], last[3], byte?];
            if last == MAGIC {
                return Ok(Some(end - MAGIC.len() as u64));
            }
        }
        Ok(None)
    }

    fn end_frame(&mut self) {
        self.inside_frame = false;
        self.starts.pop_back_if(|empty| empty.text == self.next.text);
        self.starts.push_back(self.next);
    }

    /// Decodes until the frame, the file or `output` ends.
    fn decode(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut written = 0;
        loop {
            let input = self.file.fill_buf()?;
            let ended = input.is_empty();
            if ended && !self.inside_frame {
                return Ok(0);
            }
            let step = self.decoder.run_on_buffers(input, &mut output[written..]);
            let step = step.map_err(|cause| self.damage(cause))?;
            self.file.consume(step.bytes_read);
            self.next.file += step.bytes_read as u64;
            self.next.text += step.bytes_written as u64;
            written += step.bytes_written;
            self.inside_frame = true;
            if step.remaining == 0 {
                self.end_frame();
            }
            if !self.inside_frame || written == output.len() || (ended && step.bytes_written == 0) {
                return Ok(written);
            }
        }
    }

    /// Decodes a frame from its start to its end, however small `output` is.
    fn decode_whole(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let start = self.next.file;
        let written = self.decode(output)?;
        if self.inside_frame && written == output.len() {
            let mut overflow = std::mem::take(&mut self.overflow);
            if overflow.is_empty() {
                overflow = vec![0; LONGEST_HELD];
            }
            (self.owed, self.overflow) = (0..self.decode(&mut overflow)?, overflow);
        }
        if self.inside_frame && self.owed.len() < LONGEST_HELD {
            // A frame that is still being written is the last. One that a crash tore need not be.
            if self.frame_after(start)?.is_some() {
                return Err(self.damage("a missing end"));
            }
            self.file.seek(SeekFrom::Start(self.next.file))?;
        }
        Ok(written)
    }

    fn damage(&self, cause: impl std::fmt::Display) -> io::Error {
        let start = self.starts.back().map_or(0, |start| start.file);
        io::Error::new(
            io::ErrorKind::InvalidData,
            format!("{cause} in the zstd frame at byte {start}"),
        )
    }
}

impl Read for Frames {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if !self.owed.is_empty() || output.is_empty() {
            let length = (&self.overflow[self.owed.clone()]).read(output)?;
            self.owed.start += length;
            return Ok(length);
        }
        loop {
            let start = self.next;
            let written = if self.inside_frame || start.file == 0 {
                self.decode(output)?
            } else {
                self.decode_whole(output).inspect_err(|cause| {
                    self.at_damage = cause.kind() == io::ErrorKind::InvalidData;
                    (self.next, self.owed) = (start, 0..0);
                })?
            };
            if written > 0 {
                return Ok(written);
            }
            if self.file.fill_buf()?.is_empty() {
                return if self.inside_frame {
                    Err(io::ErrorKind::UnexpectedEof.into())
                } else {
                    Ok(0)
                };
            }
        }
    }
}
