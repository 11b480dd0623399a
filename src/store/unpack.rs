//! Reads a pack that may be damaged anywhere, and trusts no byte of it or of its index.
//!
//! gix and git both take an index at its word, and stop at the first bad entry of a pack.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::Path;
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;
use gix::objs::Kind;
use gix::odb::pack::data::Entry;
use gix::odb::pack::data::entry::Header;

use super::Id;
use super::pack::HEADER_BYTES;

/// Twice the longest chain that git makes, so only a cycle reaches it.
const LONGEST_CHAIN: usize = 8192;
const CACHED_BYTES: usize = 32 << 20;

pub type Object = Rc<(Kind, Vec<u8>)>;

/// Where each object starts in its pack.
pub type Offsets = HashMap<Id, u64>;

pub struct Unpacker {
    file: BufReader<File>,
    /// Recent objects by offset, as bases for deltas.
    cache: HashMap<u64, Object>,
    cached_bytes: usize,
}

impl Unpacker {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufReader::new(File::open(path)?), cache: HashMap::new(), cached_bytes: 0 })
    }

    /// Every object that can be read, under the id of its content. After a bad entry, each
    /// following byte is tried as the start of the next.
    pub fn scan(&mut self) -> io::Result<Offsets> {
        let (mut offsets, mut unresolved) = (Offsets::new(), Vec::new());
        let (mut offset, length) = (HEADER_BYTES, self.file.get_ref().metadata()?.len());
        while offset < length {
            let Some(entry) = self.entry(offset) else {
                offset += 1;
                continue;
            };
            let next = self.file.stream_position()?;
            match self.resolve(offset, entry, &offsets) {
                Some(object) => drop(offsets.insert(Id::of(object.0, &object.1), offset)),
                None => unresolved.push(offset),
            }
            offset = next;
        }
        // A pack that was fetched has some bases after their deltas.
        loop {
            let before = unresolved.len();
            unresolved.retain(|&offset| {
                let id = self.object(offset, &offsets).map(|object| Id::of(object.0, &object.1));
                offsets.extend(id.map(|id| (id, offset)));
                id.is_none()
            });
            if unresolved.len() == before {
                return Ok(offsets);
            }
        }
    }

    pub fn object(&mut self, offset: u64, offsets: &Offsets) -> Option<Object> {
        let entry = self.entry(offset)?;
        self.resolve(offset, entry, offsets)
    }

    fn resolve(
        &mut self,
        mut offset: u64,
        mut entry: (Header, Vec<u8>),
        offsets: &Offsets,
    ) -> Option<Object> {
        let mut deltas = Vec::new();
        let mut object = loop {
            let base = match entry.0 {
                Header::OfsDelta { base_distance } => offset.checked_sub(base_distance)?,
                Header::RefDelta { base_id } => *offsets.get(&Id(base_id))?,
                whole => break self.remember(offset, whole.as_kind()?, entry.1),
            };
            deltas.push((offset, entry.1));
            if let Some(object) = self.cache.get(&base) {
                break Rc::clone(object);
            }
            (offset, entry) = (base, self.entry(base).filter(|_| deltas.len() < LONGEST_CHAIN)?);
        };
        for (offset, delta) in deltas.into_iter().rev() {
            object = self.remember(offset, object.0, apply(&object.1, &delta)?);
        }
        Some(object)
    }

    fn remember(&mut self, offset: u64, kind: Kind, content: Vec<u8>) -> Object {
        self.cached_bytes += content.len();
        if self.cached_bytes > CACHED_BYTES {
            self.cache.clear();
            self.cached_bytes = content.len();
        }
        Rc::clone(self.cache.entry(offset).insert_entry(Rc::new((kind, content))).get())
    }

    fn entry(&mut self, offset: u64) -> Option<(Header, Vec<u8>)> {
        let here = self.file.stream_position().ok()?;
        self.file.seek_relative(offset.checked_signed_diff(here)?).ok()?;
        let Entry { header, decompressed_size: size, .. } =
            Entry::from_read(&mut self.file, offset, gix::hash::Kind::Sha1.len_in_bytes()).ok()?;
        // Every zlib stream names its method here, which rules out most false starts cheaply.
        self.file.fill_buf().ok()?.first().filter(|byte| *byte & 0x0f == 8)?;
        let mut data = Vec::new();
        ZlibDecoder::new(&mut self.file).take(size.checked_add(1)?).read_to_end(&mut data).ok()?;
        (data.len() as u64 == size).then_some((header, data))
    }
}

/// What a git delta makes of `base`.
fn apply(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = delta.iter().copied();
    // It opens with two sizes, which the id of the result makes redundant.
    for _ in 0..2 {
        bytes.find(|byte| byte & 0x80 == 0)?;
    }
    let mut out = Vec::new();
    while let Some(command) = bytes.next() {
        if command & 0x80 == 0 {
            out.extend(bytes.by_ref().take(command.into()));
            continue;
        }
        let mut field = |bits: std::ops::Range<u8>| {
            let mut present = bits.enumerate().filter(|(_, bit)| command >> bit & 1 == 1);
            present.try_fold(0, |sum, (at, _)| Some(sum | usize::from(bytes.next()?) << (8 * at)))
        };
        let (start, length) = (field(0..4)?, field(4..7)?);
        out.extend(base.get(start..)?.get(..if length == 0 { 0x10000 } else { length })?);
    }
    Some(out)
}
