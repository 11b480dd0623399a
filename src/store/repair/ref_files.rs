//! The refs as their files have them, which gix gives up on at the first fault.

use super::damaged::keep_damaged;
use crate::error::Result;
use crate::store::durable::{self, files_below};
use crate::store::{Id, Lock, Refs, Store, format, project, refs};

#[derive(Default)]
pub struct RefFiles {
    pub refs: Refs,
    /// The files, relative to the git dir, that git could not read whole.
    pub unreadable: Vec<String>,
}

impl RefFiles {
    pub fn of(store: &Store) -> Result<Self> {
        let (mut found, git_dir) = (Self::default(), store.git_dir());
        let read = |name: &str| -> Result<Option<String>> {
            Ok(durable::read(&git_dir.join(name))?
                .map(|text| String::from_utf8_lossy(&text).into()))
        };
        // Loose refs first: whoever packs them writes `packed-refs` before removing them.
        for path in files_below(&git_dir.join("refs"))? {
            let name = project::relative(git_dir, &path);
            let Some(text) = read(&name)?.filter(|_| refs::is_name(&name)) else { continue };
            match text.trim_end().parse() {
                Ok(id) => drop(found.refs.insert(name, id)),
                Err(_) if text.starts_with("ref: ") => {}
                Err(_) => found.unreadable.push(name),
            }
        }
        let (mut packed, is_sound) = refs::read_packed(git_dir)?;
        packed.append(&mut found.refs);
        found.refs = packed;
        found.unreadable.extend((!is_sound).then(|| "packed-refs".to_owned()));
        let has_head = read("HEAD")?.is_some_and(|head| {
            head.starts_with("ref: refs/") || head.trim_end().parse::<Id>().is_ok()
        });
        found.unreadable.extend((store.exists() && !has_head).then(|| "HEAD".to_owned()));
        Ok(found)
    }

    /// Makes `refs` the store's refs, in place of these.
    pub fn replace(&self, store: &Store, lock: &Lock, refs: &Refs) -> Result<()> {
        for name in &self.unreadable {
            keep_damaged(store, &store.git_dir().join(name))?;
        }
        let names = self.refs.keys().chain(&self.unreadable);
        store.replace_all_refs(lock, refs, names.filter(|name| name.starts_with("refs/")))?;
        if self.unreadable.iter().any(|name| name == "HEAD") {
            durable::replace(&store.git_dir().join("HEAD"), format::HEAD)?;
        }
        Ok(())
    }
}
