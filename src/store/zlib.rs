//! The zlib streams that a pack's entries are.

use std::cell::RefCell;

use flate2::{Compress, Compression, FlushCompress, Status};

/// With `is_text` false the data is only wrapped: trees are mostly hashes, which do not compress.
pub fn deflate(data: &[u8], is_text: bool, out: &mut Vec<u8>) {
    thread_local! {
        // Setting one up costs more than compressing a small object. `gc` compresses harder.
        static COMPRESSOR: RefCell<Compress> = RefCell::new(Compress::new(Compression::fast(), true));
    }
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.reset();
        let level = if is_text { Compression::fast() } else { Compression::none() };
        compressor.set_level(level).expect("the stream has not begun");
        let mut status = Status::Ok;
        while status != Status::StreamEnd {
            let rest = &data[compressor.total_in() as usize..];
            out.reserve(rest.len() + 256);
            status = compressor
                .compress_vec(rest, out, FlushCompress::Finish)
                .expect("any bytes can be compressed");
        }
    });
}
