//! Small files that a person wrote: notes, ranges, settings.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::MultiGzDecoder;

use crate::error::{Error, IoContext, Result};

pub const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const LARGEST_MIB: usize = 64;

pub fn read(path: &Path) -> Result<String> {
    let bytes = File::open(path).and_then(read_bounded).or_cannot("read", path)?;
    decode(bytes, &path.display().to_string())
}

/// Undoes gzip, a byte-order mark and UTF-16. Everything else, line ends included, is kept.
pub fn decode(bytes: impl Into<Vec<u8>>, name: &str) -> Result<String> {
    let mut bytes = bytes.into();
    if bytes.starts_with(GZIP_MAGIC) {
        bytes = read_bounded(MultiGzDecoder::new(bytes.as_slice())).map_err(|cause| {
            Error::input(format!("{name} is a damaged gzip file: {cause}"))
                .with_hint("save it again, uncompressed")
        })?;
    }
    if bytes.len() > LARGEST_MIB << 20 {
        return Err(Error::input(format!("{name} is larger than the limit of {LARGEST_MIB} MiB"))
            .with_hint("check that this is the file you meant"));
    }
    let refusal = |cause: String| {
        Error::input(format!("{name} {cause}")).with_hint("save it as UTF-8 text and try again")
    };
    let binary = || refusal("holds NUL bytes: it is binary, or UTF-16 or UTF-32 unmarked".into());
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((UTF_8, 0));
    let bytes = &bytes[mark..];
    match encoding.decode_without_bom_handling_and_without_replacement(bytes) {
        Some(text) if text.contains('\0') => Err(binary()),
        Some(text) => Ok(text.into_owned()),
        None if encoding != UTF_8 => Err(refusal(format!("is not valid {}", encoding.name()))),
        None if bytes.contains(&0) => Err(binary()),
        None => {
            let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            Err(refusal(format!("is not valid UTF-8 on line {line}")))
        }
    }
}

/// Stops one byte past the limit, which is enough to refuse.
fn read_bounded(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take((LARGEST_MIB << 20) as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::GzEncoder;

    use super::*;

    const NOTE: &str = "naïve 🦀\r\n\n  no final newline";

    #[test]
    fn every_usual_saving_gives_the_same_text() {
        let marked = format!("\u{feff}{NOTE}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let zipped = read_bounded(GzEncoder::new(little.as_slice(), Compression::fast())).unwrap();
        for bytes in [NOTE.into(), marked.into_bytes(), little, big, zipped] {
            assert_eq!(decode(bytes, "note").unwrap(), NOTE);
        }
    }

    #[test]
    fn what_is_not_text_is_refused_with_the_cause() {
        for (bytes, cause) in [
            (&b"one\ncaf\xe9"[..], "note is not valid UTF-8 on line 2"),
            (b"\x89PNG\0\0", "note holds NUL bytes"),
            (b"a\0b\0", "note holds NUL bytes"),
            (b"\xff\xfea", "note is not valid UTF-16LE"),
            (b"\x1f\x8b\x08", "note is a damaged gzip file"),
        ] {
            let message = decode(bytes, "note").unwrap_err().to_string();
            assert!(message.starts_with(cause), "{message}");
        }
    }

    #[test]
    fn endless_input_is_refused() {
        let bytes = read_bounded(io::repeat(b'a')).unwrap();
        assert!(decode(bytes, "note").unwrap_err().to_string().contains("limit of 64 MiB"));
    }
}
