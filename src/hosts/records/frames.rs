//! Concatenated zstd frames, with a note of where each begins so that reading can resume there.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use zstd::stream::raw::{Decoder, Operation};

/// Where each frame begins: in the file, and in the text decoded so far.
pub type Starts = Rc<RefCell<VecDeque<(u64, u64)>>>;

pub struct Frames {
    file: BufReader<File>,
    decoder: Decoder<'static>,
    inside_frame: bool,
    next: (u64, u64),
    starts: Starts,
}

impl Frames {
    /// `file` stands at `offset`, where a frame begins.
    pub fn new(file: File, offset: u64, starts: Starts) -> io::Result<Self> {
        let (file, decoder) = (BufReader::with_capacity(1 << 17, file), Decoder::new()?);
        Ok(Self { file, decoder, inside_frame: false, next: (offset, 0), starts })
    }
}

impl Read for Frames {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let input = self.file.fill_buf()?;
            let ended = input.is_empty();
            if output.is_empty() || ended && !self.inside_frame {
                return Ok(0);
            }
            let step = self.decoder.run_on_buffers(input, output)?;
            self.file.consume(step.bytes_read);
            self.next.0 += step.bytes_read as u64;
            self.next.1 += step.bytes_written as u64;
            self.inside_frame = step.remaining > 0;
            if !self.inside_frame {
                let mut starts = self.starts.borrow_mut();
                starts.pop_back_if(|empty| empty.1 == self.next.1);
                starts.push_back(self.next);
            }
            match step.bytes_written {
                0 if ended && self.inside_frame => return Err(io::ErrorKind::UnexpectedEof.into()),
                0 => {}
                written => return Ok(written),
            }
        }
    }
}
