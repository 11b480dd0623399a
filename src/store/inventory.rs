//! Every object whose bytes are still in the store, found by reading and hashing them all.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;
use gix::objs::Kind;

use super::durable::files_below;
use super::unpack::{Object, Offsets, Unpacker};
use super::{Commit, Id, Store, pack};
use crate::error::{IoContext, Result};

#[derive(Default)]
pub struct ObjectScan {
    pub(super) files: Vec<ObjectFile>,
    /// By position in `files`. A sound file wins over a damaged one.
    places: HashMap<Id, usize>,
    last_opened: RefCell<Option<(usize, Unpacker)>>,
}

/// A pack, or a loose object.
pub(super) struct ObjectFile {
    pub path: PathBuf,
    pub offsets: Offsets,
    pub fault: Option<&'static str>,
    /// A pack with no index, which git does not see. A crash leaves these.
    pub is_hidden: bool,
}

impl Store {
    pub fn inventory(&self) -> Result<ObjectScan> {
        let mut inventory = ObjectScan::default();
        for path in files_below(&self.git_dir().join("objects"))? {
            let file = match path.extension().and_then(|extension| extension.to_str()) {
                Some("pack") => ObjectFile::pack(&path),
                Some("idx") if !path.with_extension("pack").exists() && path.exists() => {
                    Ok(ObjectFile::vanished(path.with_extension("pack")))
                }
                None if let Some(id) = loose_id(&path) => ObjectFile::loose(&path, id),
                _ => continue,
            };
            match file {
                // Repacked since it was listed.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                file => inventory.files.push(file.or_cannot("read", &path)?),
            }
        }
        inventory.files.sort_by_key(|file| !file.is_sound());
        for (at, file) in inventory.files.iter().enumerate().rev() {
            inventory.places.extend(file.offsets.keys().map(|id| (*id, at)));
        }
        Ok(inventory)
    }
}

impl ObjectScan {
    /// Each damaged file, and what is wrong with it.
    pub fn faults(&self) -> impl Iterator<Item = (&Path, &'static str)> {
        self.files.iter().filter_map(|file| Some((file.path.as_path(), file.fault?)))
    }

    pub fn holds(&self, id: Id) -> bool {
        self.places.contains_key(&id)
    }

    /// The pack that holds `id`, if only one without an index does.
    pub fn hidden_in(&self, id: Id) -> Option<&Path> {
        let file = &self.files[*self.places.get(&id)?];
        file.is_hidden.then_some(&file.path)
    }

    pub fn blob(&self, id: Id) -> Option<Vec<u8>> {
        self.read(id).filter(|object| object.0 == Kind::Blob).map(|object| object.1.clone())
    }

    pub fn commit(&self, id: Id) -> Option<Result<Commit>> {
        self.read(id).map(|object| Commit::decode(id, &object.1))
    }

    /// Every commit that can be read, whether or not a ref reaches it.
    pub fn commits(&self) -> impl Iterator<Item = Commit> {
        let ids = self.files.iter().flat_map(|file| file.offsets.keys());
        ids.filter_map(|id| {
            let object = self.read(*id).filter(|object| object.0 == Kind::Commit)?;
            Commit::decode(*id, &object.1).ok()
        })
    }

    pub(super) fn read(&self, id: Id) -> Option<Object> {
        let at = *self.places.get(&id)?;
        let ObjectFile { path, offsets, .. } = &self.files[at];
        if path.extension().is_none() {
            return decode_loose(&fs::read(path).ok()?);
        }
        let opened = &mut *self.last_opened.borrow_mut();
        if opened.as_ref().is_none_or(|(last, _)| *last != at) {
            *opened = Some((at, Unpacker::open(path).ok()?));
        }
        opened.as_mut()?.1.object(offsets[&id], offsets)
    }
}

impl ObjectFile {
    pub fn is_sound(&self) -> bool {
        self.fault.is_none() && !self.is_hidden
    }

    fn pack(path: &Path) -> io::Result<Self> {
        let offsets = Unpacker::open(path)?.scan()?;
        let index = path.with_extension("idx");
        let is_hidden = !index.exists();
        let fault = match checksum(path)? {
            _ if is_hidden => None,
            None => Some("does not match its checksum"),
            Some(_) if checksum(&index)?.is_none() => Some("has a damaged index"),
            Some(sum) if !is_index_of(&index, &sum, &offsets) => {
                Some("does not hold what its index lists")
            }
            Some(_) => None,
        };
        Ok(Self { path: path.to_owned(), offsets, fault, is_hidden })
    }

    fn vanished(path: PathBuf) -> Self {
        let fault = Some("is gone, though its index is there");
        Self { path, offsets: Offsets::new(), fault, is_hidden: false }
    }

    fn loose(path: &Path, id: Id) -> io::Result<Self> {
        let found = decode_loose(&fs::read(path)?).map(|object| Id::of(object.0, &object.1));
        Ok(Self {
            path: path.to_owned(),
            offsets: found.map(|id| (id, 0)).into_iter().collect(),
            fault: (found != Some(id)).then_some("is not the object that it is named after"),
            is_hidden: false,
        })
    }
}

/// The SHA-1 that ends a pack or an index, if it is that of all before it.
fn checksum(path: &Path) -> io::Result<Option<[u8; 20]>> {
    let mut file = File::open(path)?;
    let Some(length) = file.metadata()?.len().checked_sub(20) else { return Ok(None) };
    let (found, mut stated) = (pack::checksum(file.by_ref().take(length))?, [0; 20]);
    file.read_exact(&mut stated)?;
    Ok((found == stated).then_some(found))
}

fn is_index_of(index: &Path, checksum: &[u8], offsets: &Offsets) -> bool {
    gix::odb::pack::index::File::at(index, gix::hash::Kind::Sha1).is_ok_and(|index| {
        index.pack_checksum().as_bytes() == checksum
            && index.iter().all(|entry| offsets.get(&Id(entry.oid)) == Some(&entry.pack_offset))
    })
}

pub(super) fn loose_id(path: &Path) -> Option<Id> {
    let (folder, name) = (path.parent()?.file_name()?.to_str()?, path.file_name()?.to_str()?);
    format!("{folder}{name}").parse().ok()
}

fn decode_loose(mut compressed: &[u8]) -> Option<Object> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(&mut compressed).read_to_end(&mut bytes).ok()?;
    let (kind, size, start) = gix::objs::decode::loose_header(&bytes).ok()?;
    let content = bytes.split_off(start);
    (content.len() as u64 == size && compressed.is_empty()).then(|| Rc::new((kind, content)))
}
