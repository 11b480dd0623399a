//! Concatenated zstd frames, with a note of where each begins so that reading can resume there.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use zstd::stream::raw::{Decoder, Operation};

use super::text::Point;

pub struct Frames {
    file: BufReader<File>,
    decoder: Decoder<'static>,
    inside_frame: bool,
    next: Start,
    starts: VecDeque<Start>,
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
        matches!(magic, [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18])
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
        })
    }

    /// The way back to `text`. Offsets are asked for in order, so earlier frames are forgotten.
    pub fn point(&mut self, text: u64) -> Point {
        while self.starts.get(1).is_some_and(|second| second.text <= text) {
            self.starts.pop_front();
        }
        Point { offset: self.starts[0].file, skip: text - self.starts[0].text }
    }
}

impl Read for Frames {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.file.fill_buf()?;
            let ended = input.is_empty();
            if output.is_empty() || (ended && !self.inside_frame) {
                return Ok(0);
            }
            let step = self.decoder.run_on_buffers(input, output).map_err(|cause| {
                let start = self.starts.back().map_or(0, |start| start.file);
                io::Error::other(format!("{cause} in the zstd frame at byte {start}"))
            })?;
            self.file.consume(step.bytes_read);
            self.next.file += step.bytes_read as u64;
            self.next.text += step.bytes_written as u64;
            self.inside_frame = step.remaining > 0;
            if !self.inside_frame {
                self.starts.pop_back_if(|empty| empty.text == self.next.text);
                self.starts.push_back(self.next);
            }
            if step.bytes_written > 0 {
                return Ok(step.bytes_written);
            }
            if ended && self.inside_frame {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}
