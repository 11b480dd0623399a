//! Reads text that a person or a host wrote.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{Error, IoContext, Result};

const LARGEST_MIB: usize = 64;

/// Turns UTF-16 that has a byte-order mark into UTF-8, and passes all else on as it is.
pub fn decoder<R: Read>(input: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input)
}

/// A small file that a person wrote: a note, ranges, settings.
pub fn read_file(path: &Path) -> Result<String> {
    read(File::open(path).or_cannot("read", path)?, path)
}

pub fn read(input: impl Read, name: &Path) -> Result<String> {
    let (problem, hint) =
        match io::read_to_string(decoder(input).take((LARGEST_MIB << 20) as u64 + 1)) {
            Ok(text) if text.len() > LARGEST_MIB << 20 => (
                format!("is larger than the limit of {LARGEST_MIB} MiB"),
                "check that this is the file you meant",
            ),
            Ok(text) if !text.contains('\0') => {
                return Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned());
            }
            Err(cause) if cause.kind() != io::ErrorKind::InvalidData => {
                return Err(cause).or_cannot("read", name);
            }
            _ => (
                "is not valid UTF-8 text".to_owned(),
                "save it as UTF-8, uncompressed, and try again",
            ),
        };
    Err(Error::input(format!("{} {problem}", name.display())).with_hint(hint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_endless_or_no_text_is_refused_with_the_cause() {
        let refusal =
            |input: &mut dyn Read| read(input, Path::new("note")).unwrap_err().to_string();
        assert_eq!(refusal(&mut io::repeat(b'a')), "note is larger than the limit of 64 MiB");
        assert_eq!(refusal(&mut &b"a\0b\0"[..]), "note is not valid UTF-8 text");
    }
}
