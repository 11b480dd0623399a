//! Reads refs and history out of a store that may be damaged, going on past whatever is wrong.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::io::ErrorKind as IoKind;

use super::durable::files_below;
use super::tree::Tree;
use super::{Commit, Id, ObjectScan, Store, project};
use crate::error::{Error, IoContext, Result};

/// The refs as their files have them.
#[derive(Default)]
pub struct RefFiles {
    pub refs: BTreeMap<String, Id>,
    /// The files, relative to the git dir, that git could not read whole.
    pub unreadable: Vec<String>,
}

/// All that some tips lead to.
#[derive(Default)]
pub struct History {
    /// Parents first.
    pub commits: Vec<Commit>,
    pub missing: BTreeSet<Id>,
    pub malformed: Vec<Error>,
}

impl Store {
    pub fn ref_files(&self) -> Result<RefFiles> {
        let mut found = RefFiles::default();
        let is_name = |name: &str| gix::refs::FullName::try_from(name).is_ok();
        let read = |name: &str| {
            let path = self.git_dir().join(name);
            match fs::read(&path) {
                Err(cause) if cause.kind() == IoKind::NotFound => Ok(None),
                read => Ok(Some(String::from_utf8_lossy(&read.or_cannot("read", &path)?).into())),
            }
        };
        // Loose refs first: whoever packs them writes `packed-refs` before removing them.
        for path in files_below(&self.git_dir().join("refs"))? {
            let name = project::relative(self.git_dir(), &path);
            let Some::<String>(text) = read(&name)?.filter(|_| is_name(&name)) else { continue };
            match text.trim_end().parse() {
                Ok(id) => drop(found.refs.insert(name, id)),
                Err(_) if text.starts_with("ref: ") => {}
                Err(_) => found.unreadable.push(name),
            }
        }
        let packed: String = read("packed-refs")?.unwrap_or_default();
        let (mut is_sound, mut previous) = (packed.is_empty() || packed.ends_with('\n'), "");
        let is_entry = |(number, line): &(usize, &str)| {
            !(line.starts_with('^') || *number == 0 && line.starts_with("# pack-refs with:"))
        };
        for (_, line) in packed.lines().enumerate().filter(is_entry) {
            match line.split_once(' ').map(|(id, name)| (id.parse::<Id>(), name)) {
                Some((Ok(id), name)) if is_name(name) => {
                    is_sound &= std::mem::replace(&mut previous, name) < name;
                    found.refs.entry(name.to_owned()).or_insert(id);
                }
                _ => is_sound = false,
            }
        }
        found.unreadable.extend((!is_sound).then(|| "packed-refs".to_owned()));
        let has_head = read("HEAD")?.is_some_and(|head| {
            head.starts_with("ref: refs/") || head.trim_end().parse::<Id>().is_ok()
        });
        found.unreadable.extend((self.exists() && !has_head).then(|| "HEAD".to_owned()));
        Ok(found)
    }

    /// Builds each commit's tree from the records alone, and shows `visit` the folders that are new
    /// in it. Returns the commits whose tree is another. What follows one of those, or a missing
    /// commit, cannot be built.
    pub fn rebuild_trees(
        &self,
        history: &History,
        mut visit: impl FnMut(&Commit, Id, Vec<u8>) -> Result<()>,
    ) -> Result<Vec<Id>> {
        let mut children: HashMap<Id, usize> = HashMap::new();
        for parent in history.commits.iter().flat_map(|commit| &commit.parents) {
            *children.entry(*parent).or_default() += 1;
        }
        let (mut trees, mut untrue) = (HashMap::<Id, Tree>::new(), Vec::new());
        for commit in &history.commits {
            let mut take = |parent: &Id| {
                let waiting = children.get_mut(parent)?;
                *waiting -= 1;
                if *waiting == 0 { trees.remove(parent) } else { trees.get(parent).cloned() }
            };
            let parents: Option<Vec<Tree>> = commit.parents.iter().map(&mut take).collect();
            let Some(mut parents) = parents.map(Vec::into_iter) else { continue };
            let (mut tree, mut folders) = (parents.next().unwrap_or_default(), Vec::new());
            parents.try_for_each(|other| tree.merge(self, other))?;
            for file in commit.record.stored_files() {
                tree.insert(self, &file.path, file.blob)?;
            }
            if tree.seal(&mut folders) != commit.tree {
                untrue.push(commit.id);
                continue;
            }
            folders.into_iter().try_for_each(|(id, content)| visit(commit, id, content))?;
            trees.extend(children.contains_key(&commit.id).then_some((commit.id, tree)));
        }
        Ok(untrue)
    }
}

impl ObjectScan {
    pub fn history(&self, tips: impl IntoIterator<Item = Id>) -> History {
        let (mut history, mut seen) = (History::default(), HashSet::new());
        let mut steps: Vec<(Id, Option<Commit>)> = tips.into_iter().map(|id| (id, None)).collect();
        while let Some((id, entered)) = steps.pop() {
            match entered {
                Some(commit) => history.commits.push(commit),
                None if !seen.insert(id) => {}
                None => match self.commit(id) {
                    None => drop(history.missing.insert(id)),
                    Some(Err(error)) => history.malformed.push(error),
                    Some(Ok(commit)) => {
                        let parents = commit.parents.clone();
                        steps.push((id, Some(commit)));
                        steps.extend(parents.into_iter().map(|parent| (parent, None)));
                    }
                },
            }
        }
        history
    }
}
