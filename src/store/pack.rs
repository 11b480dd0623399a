//! Writes a transaction's objects as one pack: two files to sync, however many objects there are.
//!
//! gix builds packs only from objects that are already stored, and indexes one by inflating it
//! all again, so the format is written here. `git fsck` in the tests is its check.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use gix::objs::Kind;
use gix::odb::pack::data::entry::Header;
use sha1::{Digest, Sha1};
use tempfile::NamedTempFile;

use super::{Id, durable, zlib};
use crate::error::{IoContext, Result};

const HEADER_BYTES: u64 = 12;

/// Shared by threads, each of which hashes and compresses for itself.
pub struct Pack {
    folder: PathBuf,
    growing: Mutex<Growing>,
}

#[derive(Default)]
struct Growing {
    /// Made with the first object, so that a transaction with none touches no file.
    file: Option<BufWriter<NamedTempFile>>,
    bytes: u64,
    entries: BTreeMap<Id, IndexEntry>,
    /// Written last and together, so that a walk of the history touches few of the pack's pages.
    commits: BTreeMap<Id, (Vec<u8>, u32)>,
    /// After a failed write the file's content is unknown, and it must never be published.
    failure: Option<io::ErrorKind>,
}

struct IndexEntry {
    offset: u64,
    crc: u32,
}

impl Pack {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, growing: Mutex::default() }
    }

    pub fn add(&self, kind: Kind, content: &[u8]) -> Result<Id> {
        let header = match kind {
            Kind::Blob => Header::Blob,
            Kind::Tree => Header::Tree,
            Kind::Commit => Header::Commit,
            Kind::Tag => Header::Tag,
        };
        self.append(Id::of(kind, content), header, content)
    }

    /// Adds a tree as its difference from one that is already in this pack.
    pub fn add_changed_tree(&self, content: &[u8], base_id: Id, base: &[u8]) -> Result<Id> {
        self.append(
            Id::of(Kind::Tree, content),
            Header::RefDelta { base_id: base_id.0 },
            &delta(base, content),
        )
    }

    fn append(&self, id: Id, header: Header, data: &[u8]) -> Result<Id> {
        if self.growing().entries.contains_key(&id) {
            return Ok(id);
        }
        let mut entry = Vec::new();
        header.write_to(data.len() as u64, &mut entry).expect("writing to memory");
        zlib::deflate(data, matches!(header, Header::Blob | Header::Commit), &mut entry);
        let crc = crc32fast::hash(&entry);

        let growing = &mut *self.growing();
        if header == Header::Commit {
            growing.commits.insert(id, (entry, crc));
        } else {
            self.write(growing, id, &entry, crc)?;
        }
        Ok(id)
    }

    fn write(&self, growing: &mut Growing, id: Id, entry: &[u8], crc: u32) -> Result<()> {
        if growing.entries.contains_key(&id) {
            return Ok(());
        }
        let file = match &mut growing.file {
            Some(file) => file,
            none => {
                let mut file = durable::private_temporary(&self.folder)?;
                file.seek(SeekFrom::Start(HEADER_BYTES)).or_cannot("write in", &self.folder)?;
                none.insert(BufWriter::with_capacity(64 << 10, file))
            }
        };
        file.write_all(entry)
            .inspect_err(|cause| growing.failure = Some(cause.kind()))
            .or_cannot("write in", &self.folder)?;
        growing.entries.insert(id, IndexEntry { offset: HEADER_BYTES + growing.bytes, crc });
        growing.bytes += entry.len() as u64;
        Ok(())
    }

    /// Syncs the pack and gives it its name, which is returned if there was anything to write.
    pub fn publish(self) -> Result<Option<PathBuf>> {
        let mut growing = std::mem::take(&mut *self.growing());
        for (id, (entry, crc)) in std::mem::take(&mut growing.commits) {
            self.write(&mut growing, id, &entry, crc)?;
        }
        let Growing { file, entries, failure, .. } = growing;
        failure
            .map_or(Ok(()), |kind| Err(io::Error::from(kind)))
            .or_cannot("write in", &self.folder)?;
        let Some(file) = file else { return Ok(None) };
        let (file, checksum) = seal(file, entries.len()).or_cannot("write in", &self.folder)?;
        // Both files exist before either is synced, so the first sync does much of the second's work.
        let index = durable::staged(
            durable::private_temporary(&self.folder)?,
            &index(&entries, &checksum),
        )?;
        file.as_file().sync_all().or_cannot("write in", &self.folder)?;
        let path = self
            .folder
            .join(format!("pack-{}.pack", gix::ObjectId::from_bytes_or_panic(&checksum)));
        // Readers find a pack by its index, so that comes second.
        durable::publish(file, &path)?;
        durable::publish(index, &Path::with_extension(&path, "idx"))?;
        durable::sync_folder(&self.folder)?;
        Ok(Some(path))
    }

    fn growing(&self) -> MutexGuard<'_, Growing> {
        self.growing.lock().expect("no thread panics while it writes")
    }
}

/// The header holds the count of objects and the checksum covers it, so both come last.
fn seal(file: BufWriter<NamedTempFile>, objects: usize) -> io::Result<(NamedTempFile, [u8; 20])> {
    let mut temporary = file.into_inner()?;
    let file = temporary.as_file_mut();
    file.rewind()?;
    file.write_all(&header(objects as u32))?;
    file.rewind()?;
    let checksum = checksum(&*file)?;
    file.write_all(&checksum)?;
    Ok((temporary, checksum))
}

pub fn header(objects: u32) -> Vec<u8> {
    [*b"PACK", 2_u32.to_be_bytes(), objects.to_be_bytes()].concat()
}

pub fn checksum(mut bytes: impl Read) -> io::Result<[u8; 20]> {
    let (mut hasher, mut buffer) = (Sha1::new(), vec![0; 64 << 10]);
    while let read @ 1.. = bytes.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
    }
    Ok(hasher.finalize().into())
}

/// Version 2 of git's pack index.
fn index(entries: &BTreeMap<Id, IndexEntry>, pack_checksum: &[u8]) -> Vec<u8> {
    const LARGE: u32 = 1 << 31;
    let mut out = b"\xfftOc\0\0\0\x02".to_vec();
    let first_bytes: Vec<u8> = entries.keys().map(|id| id.0.first_byte()).collect();
    out.extend((0..=u8::MAX).flat_map(|byte| {
        (first_bytes.partition_point(|first| *first <= byte) as u32).to_be_bytes()
    }));
    out.extend(entries.keys().flat_map(|id| id.0.as_bytes()));
    out.extend(entries.values().flat_map(|entry| entry.crc.to_be_bytes()));
    let mut large_offsets = Vec::new();
    for IndexEntry { offset, .. } in entries.values() {
        if *offset < u64::from(LARGE) {
            out.extend((*offset as u32).to_be_bytes());
        } else {
            out.extend((LARGE | large_offsets.len() as u32).to_be_bytes());
            large_offsets.push(offset.to_be_bytes());
        }
    }
    out.extend(large_offsets.concat());
    out.extend(pack_checksum);
    out.extend(Sha1::digest(&out));
    out
}

/// A git delta that keeps the common start and end. A tree that gained one entry is all that.
fn delta(base: &[u8], target: &[u8]) -> Vec<u8> {
    let start = base.iter().zip(target).take_while(|(a, b)| a == b).count();
    let end = base[start..]
        .iter()
        .rev()
        .zip(target[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let mut out = Vec::new();
    for mut size in [base.len(), target.len()] {
        while size >= 0x80 {
            out.push(size as u8 | 0x80);
            size >>= 7;
        }
        out.push(size as u8);
    }
    let copy = |out: &mut Vec<u8>, from: usize, to: usize| {
        for offset in (from..to).step_by(0xffff) {
            out.push(0b1011_1111);
            out.extend((offset as u32).to_le_bytes());
            out.extend(((to - offset).min(0xffff) as u16).to_le_bytes());
        }
    };
    copy(&mut out, 0, start);
    for inserted in target[start..target.len() - end].chunks(0x7f) {
        out.push(inserted.len() as u8);
        out.extend(inserted);
    }
    copy(&mut out, base.len() - end, base.len());
    out
}
