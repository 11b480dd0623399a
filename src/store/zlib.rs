//! The zlib streams that a pack's entries are.

use std::cell::RefCell;

use flate2::{Compress, Compression, FlushCompress, Status};

pub fn compress(data: &[u8], out: &mut Vec<u8>) {
    thread_local! {
        // Setting one up costs more than compressing a small object. `gc` compresses harder.
        static COMPRESSOR: RefCell<Compress> = RefCell::new(Compress::new(Compression::fast(), true));
    }
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.reset();
        loop {
            let rest = &data[compressor.total_in() as usize..];
            out.reserve(rest.len() / 2 + 256);
            if compressor
                .compress_vec(rest, out, FlushCompress::Finish)
                .expect("any bytes can be compressed")
                == Status::StreamEnd
            {
                return;
            }
        }
    });
}

/// A stream that holds `data` as it is. Even at level 0, a compressor would first clear its tables.
pub fn wrap(data: &[u8], out: &mut Vec<u8>) {
    out.extend([0x78, 0x01]);
    let mut rest = data;
    loop {
        let block;
        (block, rest) = rest.split_at(rest.len().min(u16::MAX.into()));
        let length = block.len() as u16;
        out.push(rest.is_empty().into());
        out.extend([length, !length].into_iter().flat_map(u16::to_le_bytes));
        out.extend_from_slice(block);
        if rest.is_empty() {
            return out.extend(adler2::adler32_slice(data).to_be_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    #[test]
    fn wrapped_data_of_any_number_of_blocks_inflates_to_itself() {
        for length in [0, 1, 65_535, 65_536, 200_000] {
            let data = Vec::from_iter((0..length).map(|at: u32| at as u8));
            let (mut stream, mut inflated) = (Vec::new(), Vec::new());
            super::wrap(&data, &mut stream);
            flate2::read::ZlibDecoder::new(&stream[..]).read_to_end(&mut inflated).unwrap();
            assert_eq!(inflated, data);
        }
    }
}
