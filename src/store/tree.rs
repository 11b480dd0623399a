//! A tree that is edited from commit to commit. Only the folders that are touched are read.

use std::cmp::Ordering;
use std::convert::Infallible;

use gix::objs::{Kind, TreeRefIter};

use super::pack::Pack;
use super::{Id, Store};
use crate::error::{Error, Result};

/// The next chapter reads a dozen trees, each through its whole chain of deltas.
const LONGEST_CHAIN: usize = 12;

#[derive(Default, Clone)]
pub struct Tree {
    /// `None` once changed.
    id: Option<Id>,
    /// `None` until read. In git's order.
    children: Option<Vec<Child>>,
    last_written: Option<Written>,
}

#[derive(Clone)]
struct Child {
    name: Box<[u8]>,
    node: Node,
}

#[derive(Clone)]
enum Node {
    File(Id),
    Folder(Box<Tree>),
}

#[derive(Clone)]
struct Written {
    id: Id,
    content: Vec<u8>,
    chain: usize,
}

impl Tree {
    pub fn stored(id: Id) -> Self {
        Self { id: Some(id), ..Self::default() }
    }

    pub fn get(&mut self, store: &Store, path: &str) -> Result<Option<Id>> {
        let (name, rest) = split(path);
        let children = self.children(store)?;
        let Ok(at) = find(children, name, rest.is_some()) else { return Ok(None) };
        match &mut children[at].node {
            Node::File(blob) => Ok(Some(*blob)),
            Node::Folder(folder) => folder.get(store, rest.unwrap_or_default()),
        }
    }

    /// How many files and folders are directly in `folder`.
    pub fn count(&mut self, store: &Store, folder: &str) -> Result<usize> {
        let (name, rest) = split(folder);
        let children = self.children(store)?;
        let Ok(at) = find(children, name, true) else { return Ok(0) };
        match (&mut children[at].node, rest) {
            (Node::Folder(inner), Some(rest)) => inner.count(store, rest),
            (Node::Folder(inner), None) => Ok(inner.children(store)?.len()),
            (Node::File(_), _) => Ok(0),
        }
    }

    pub fn insert(&mut self, store: &Store, path: &str, blob: Id) -> Result<()> {
        let (name, rest) = split(path);
        let children = self.children(store)?;
        let at = find(children, name, rest.is_some()).unwrap_or_else(|at| {
            let node = if rest.is_some() { Node::Folder(Box::default()) } else { Node::File(blob) };
            children.insert(at, Child { name: name.into(), node });
            at
        });
        match &mut children[at].node {
            Node::File(file) => *file = blob,
            Node::Folder(folder) => folder.insert(store, rest.unwrap_or_default(), blob)?,
        }
        self.id = None;
        Ok(())
    }

    /// Adds all that `other` holds.
    pub fn merge(&mut self, store: &Store, mut other: Self) -> Result<()> {
        let children = self.children(store)?;
        for theirs in std::mem::take(other.children(store)?) {
            match find(children, &theirs.name, theirs.is_folder()) {
                Err(at) => children.insert(at, theirs),
                Ok(at) => {
                    if let (Node::Folder(ours), Node::Folder(theirs)) =
                        (&mut children[at].node, theirs.node)
                    {
                        ours.merge(store, *theirs)?;
                    }
                }
            }
        }
        self.id = None;
        Ok(())
    }

    pub fn write(&mut self, pack: &Pack) -> Result<Id> {
        if let Some(id) = self.id {
            return Ok(id);
        }
        let content = self.encode(|folder| folder.write(pack))?;
        let (id, chain) = match self
            .last_written
            .take()
            .filter(|base| base.chain < LONGEST_CHAIN && content.len() > 256)
        {
            Some(base) => {
                (pack.add_changed_tree(&content, base.id, &base.content)?, base.chain + 1)
            }
            None => (pack.add(Kind::Tree, &content)?, 0),
        };
        (self.id, self.last_written) = (Some(id), Some(Written { id, content, chain }));
        Ok(id)
    }

    /// The id that `write` would give. The folders that it would write are added to `changed`.
    pub fn seal(&mut self, changed: &mut Vec<(Id, Vec<u8>)>) -> Id {
        if let Some(id) = self.id {
            return id;
        }
        let Ok(content) = self.encode(|folder| Ok::<_, Infallible>(folder.seal(changed)));
        let id = Id::of(Kind::Tree, &content);
        changed.push((id, content));
        *self.id.insert(id)
    }

    fn encode<E>(
        &mut self,
        mut folder_id: impl FnMut(&mut Self) -> Result<Id, E>,
    ) -> Result<Vec<u8>, E> {
        let mut content = Vec::new();
        for child in self.children.iter_mut().flatten() {
            let (mode, id) = match &mut child.node {
                Node::File(blob) => ("100644 ", *blob),
                Node::Folder(folder) => ("40000 ", folder_id(folder)?),
            };
            for field in [mode.as_bytes(), &child.name, b"\0", id.0.as_bytes()] {
                content.extend_from_slice(field);
            }
        }
        Ok(content)
    }

    fn children(&mut self, store: &Store) -> Result<&mut Vec<Child>> {
        if let (None, Some(id)) = (&self.children, self.id) {
            let content = store.object(id, Kind::Tree)?;
            let children = TreeRefIter::from_bytes(&content, gix::hash::Kind::Sha1).map(|entry| {
                let entry = entry.map_err(|_| Error::damaged(format!("tree {id} is malformed")))?;
                let id = Id(entry.oid.to_owned());
                let node = if entry.mode.is_tree() {
                    Node::Folder(Box::new(Self::stored(id)))
                } else {
                    Node::File(id)
                };
                Ok(Child { name: entry.filename.to_vec().into(), node })
            });
            self.children = Some(children.collect::<Result<_>>()?);
        }
        Ok(self.children.get_or_insert_default())
    }
}

impl Child {
    fn is_folder(&self) -> bool {
        matches!(self.node, Node::Folder(_))
    }
}

fn split(path: &str) -> (&[u8], Option<&str>) {
    path.split_once('/')
        .map_or((path.as_bytes(), None), |(name, rest)| (name.as_bytes(), Some(rest)))
}

fn find(children: &[Child], name: &[u8], is_folder: bool) -> Result<usize, usize> {
    // git sorts a folder as if its name ended in a slash.
    let order = |child: &Child| -> Ordering {
        let slash = |is_folder: bool| is_folder.then_some(&b'/');
        child.name.iter().chain(slash(child.is_folder())).cmp(name.iter().chain(slash(is_folder)))
    };
    children.binary_search_by(order)
}
