//! Every object whose bytes are still in the store, found by reading and hashing them all.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use flate2::bufread::ZlibDecoder;
use gix::hash::Kind::Sha1;
use gix::objs::Kind;
use gix::odb::pack::cache::lru::StaticLinkedList;
use gix::odb::pack::{Bundle, data, index};
use tempfile::TempDir;

use crate::error::{IoContext, Result};
use crate::store::git::Git;
use crate::store::{Commit, Id, Store, pack, packs};

/// A damaged entry can claim any size.
const LARGEST_OBJECT: usize = 1 << 30;

#[derive(Default)]
pub struct ObjectScan {
    pub(super) files: Vec<ObjectFile>,
    /// By position in `files`. A sound file wins over a damaged one.
    places: HashMap<Id, (usize, Kind)>,
    last_opened: RefCell<Option<(usize, PackReader)>>,
}

/// A pack, or a loose object.
#[derive(Default)]
pub(super) struct ObjectFile {
    pub path: PathBuf,
    /// Those that can be read.
    pub objects: Vec<(Id, Kind)>,
    pub fault: Option<&'static str>,
    /// A pack with no index, which git does not see. A crash leaves these.
    pub is_hidden: bool,
    /// The pack and the index to read it by. If one had to be made anew, it is in `scratch`.
    read_by: Option<(PathBuf, PathBuf)>,
    scratch: Option<TempDir>,
}

struct PackReader {
    bundle: Bundle,
    inflate: gix::zlib::Inflate,
    bases: StaticLinkedList<64>,
}

impl ObjectScan {
    pub fn of(store: &Store) -> Result<Self> {
        let mut scan = Self::default();
        for path in packs::object_files(store)? {
            let file = match path.extension().and_then(|extension| extension.to_str()) {
                Some("pack") => ObjectFile::pack(store, &path),
                Some("idx") if !path.with_extension("pack").exists() && path.exists() => {
                    let fault = Some("is gone, though its index is there");
                    Ok(ObjectFile {
                        path: path.with_extension("pack"),
                        fault,
                        ..Default::default()
                    })
                }
                None if let Some(id) = packs::loose_id(&path) => ObjectFile::loose(&path, id),
                _ => continue,
            };
            match file {
                // Repacked since it was listed.
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                file => scan.files.push(file.or_cannot("read", &path)?),
            }
        }
        scan.files.sort_by_key(|file| file.fault.is_some() || file.is_hidden);
        for (at, file) in scan.files.iter().enumerate().rev() {
            scan.places.extend(file.objects.iter().map(|(id, kind)| (*id, (at, *kind))));
        }
        Ok(scan)
    }

    /// Each damaged file, and what is wrong with it.
    pub fn faults(&self) -> impl Iterator<Item = (&Path, &'static str)> {
        self.files.iter().filter_map(|file| Some((file.path.as_path(), file.fault?)))
    }

    pub fn holds(&self, id: Id) -> bool {
        self.places.contains_key(&id)
    }

    /// The pack that holds `id`, if only one without an index does.
    pub fn hidden_in(&self, id: Id) -> Option<&Path> {
        let file = &self.files[self.places.get(&id)?.0];
        file.is_hidden.then_some(&file.path)
    }

    pub fn commit(&self, id: Id) -> Option<Result<Commit>> {
        self.read(id).map(|content| Commit::decode(id, &content))
    }

    /// Every commit that can be read, whether or not a ref reaches it.
    pub fn commits(&self) -> impl Iterator<Item = Commit> {
        let objects = self.files.iter().flat_map(|file| &file.objects);
        let commits = objects.filter(|(_, kind)| *kind == Kind::Commit);
        commits.filter_map(|(id, _)| self.commit(*id)?.ok())
    }

    pub fn read(&self, id: Id) -> Option<Vec<u8>> {
        let at = self.places.get(&id)?.0;
        let file = &self.files[at];
        if file.path.extension().is_none() {
            return Some(decode_loose(&fs::read(&file.path).ok()?)?.1);
        }
        let opened = &mut *self.last_opened.borrow_mut();
        if opened.as_ref().is_none_or(|(last, _)| *last != at) {
            *opened = Some((at, file.open()?));
        }
        Some(opened.as_mut()?.1.read(id)?.1)
    }

    /// Windows removes no file that is mapped.
    pub(super) fn close_packs(&self) {
        self.last_opened.take();
    }
}

impl ObjectFile {
    fn pack(store: &Store, path: &Path) -> io::Result<Self> {
        let index = path.with_extension("idx");
        let (sum, is_hidden) = (checksum(path)?, !index.exists());
        let is_sound = !is_hidden && checksum(&index)?.is_some();
        let listing = is_sound.then(|| index::File::at(&index, Sha1).ok()).flatten();
        let read_by = listing.is_some().then(|| (path.to_owned(), index.clone()));
        let mut file = Self { path: path.to_owned(), is_hidden, read_by, ..Self::default() };
        match (sum, &listing) {
            (Some(sum), Some(listing)) if listing.pack_checksum().as_bytes() == sum => {}
            (Some(_), _) => {
                let made = file.scratch.insert(tempfile::tempdir()?).path().join("pack.idx");
                let git = Git::at(store.environment(), store.git_dir());
                // Without git, a sound pack would pass for one that holds nothing.
                let indexed = git.args(["index-pack", "-o"]).path(&made).path(path).try_run("");
                indexed.map_err(|cause| io::Error::other(format!("cannot run git: {cause}")))?;
                (file.fault, file.read_by) =
                    (Some("has a damaged index"), Some((path.into(), made)));
            }
            (None, listing) => {
                // gix opens no pack whose header is damaged.
                if let Some(listing) = listing.as_ref().filter(|_| file.open().is_none()) {
                    let made = file.scratch.insert(tempfile::tempdir()?).path().join("pack.pack");
                    let mut copy = File::create(&made)?;
                    io::copy(&mut File::open(path)?, &mut copy)?;
                    copy.rewind()
                        .and_then(|()| copy.write_all(&pack::header(listing.num_objects())))?;
                    file.read_by = Some((made, index.clone()));
                }
                file.fault = Some("does not match its checksum");
            }
        }
        if let Some(mut reader) = file.open() {
            let mut entries = Vec::from_iter(reader.bundle.index.iter());
            entries.sort_by_key(|entry| entry.pack_offset);
            let ids = entries.iter().map(|entry| Id(entry.oid));
            file.objects = ids.filter_map(|id| Some((id, reader.read(id)?.0))).collect();
        }
        if listing.is_some_and(|index| index.num_objects() as usize != file.objects.len()) {
            // It may have been repacked meanwhile, which is no fault.
            fs::metadata(&index)?;
            file.fault.get_or_insert("does not hold what its index lists");
        }
        Ok(Self { fault: file.fault.filter(|_| !is_hidden), ..file })
    }

    fn loose(path: &Path, id: Id) -> io::Result<Self> {
        let found =
            decode_loose(&fs::read(path)?).map(|(kind, content)| (Id::of(kind, &content), kind));
        Ok(Self {
            path: path.to_owned(),
            objects: Vec::from_iter(found),
            fault: found
                .is_none_or(|found| found.0 != id)
                .then_some("is not the object that it is named after"),
            ..Self::default()
        })
    }

    fn open(&self) -> Option<PackReader> {
        let (pack, index) = self.read_by.as_ref()?;
        let bundle = Bundle {
            pack: data::File::at(pack, Sha1).ok()?.with_alloc_limit_bytes(Some(LARGEST_OBJECT)),
            index: index::File::at(index, Sha1).ok()?,
        };
        Some(PackReader {
            bundle,
            inflate: Default::default(),
            bases: StaticLinkedList::new(32 << 20),
        })
    }
}

impl PackReader {
    /// No checksum covers an entry's kind, so that is taken from whichever gives the id.
    fn read(&mut self, id: Id) -> Option<(Kind, Vec<u8>)> {
        let mut content = Vec::new();
        let (object, _) =
            self.bundle.find(&id.0, &mut content, &mut self.inflate, &mut self.bases).ok()??;
        let mut kinds = [object.kind, Kind::Commit, Kind::Tree, Kind::Blob].into_iter();
        Some((kinds.find(|kind| Id::of(*kind, object.data) == id)?, content))
    }
}

/// The SHA-1 that ends a pack or an index, if it is that of all before it.
fn checksum(path: &Path) -> io::Result<Option<[u8; 20]>> {
    let mut file = File::open(path)?;
    let Some(length) = file.metadata()?.len().checked_sub(20) else { return Ok(None) };
    let (found, mut stated) = (pack::checksum((&file).take(length))?, [0; 20]);
    file.read_exact(&mut stated)?;
    Ok((found == stated).then_some(found))
}

fn decode_loose(mut compressed: &[u8]) -> Option<(Kind, Vec<u8>)> {
    let mut bytes = Vec::new();
    ZlibDecoder::new(&mut compressed).read_to_end(&mut bytes).ok()?;
    let (kind, size, start) = gix::objs::decode::loose_header(&bytes).ok()?;
    let content = bytes.split_off(start);
    (content.len() as u64 == size && compressed.is_empty()).then_some((kind, content))
}
