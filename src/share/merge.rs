//! The union of two sets of refs. It cannot conflict: a branch goes only if another holds all of it.
//!
//! Where two branches are equal the remote's commit and name win, so that all clones end identical.

use std::collections::{BTreeMap, BTreeSet};

use crate::error::Result;
use crate::store::record::{Record, StoredFile};
use crate::store::{Id, Refs, Store, refs};

/// All that a ref leads to, apart from who committed it and when.
type Content = BTreeSet<(String, Vec<StoredFile>)>;

/// Refs that compete with each other: the branches of a session, or a single ref of another kind.
pub fn group(name: &str) -> &str {
    match name.rfind('/') {
        Some(slash) if name.starts_with(refs::SESSIONS) => &name[..=slash],
        _ => name,
    }
}

/// The refs that the store is to have, and those of `theirs` that clash with one of `ours`.
/// Only a notice or a rule can clash, and only if it was tampered with.
pub fn union(store: &Store, ours: &Refs, theirs: &Refs) -> Result<(Refs, Vec<String>)> {
    let mut groups: BTreeMap<&str, [Refs; 2]> = BTreeMap::new();
    for (side, refs) in [ours, theirs].into_iter().enumerate() {
        for (name, id) in refs {
            groups.entry(group(name)).or_default()[side].insert(name.clone(), *id);
        }
    }
    let (mut merged, mut clashes) = (Refs::new(), Vec::new());
    for (group, [ours, theirs]) in groups {
        if theirs.is_empty() || ours == theirs {
            merged.extend(ours);
        } else if ours.is_empty() && theirs.len() == 1 {
            merged.extend(theirs);
        } else {
            let branches = unite(store, &ours, &theirs)?;
            let is_clash = !group.starts_with(refs::SESSIONS) && branches.len() != 1;
            clashes.extend(is_clash.then(|| group.to_owned()));
            merged.extend(if is_clash { ours } else { branches });
        }
    }
    Ok((merged, clashes))
}

struct Branch {
    name: String,
    tip: Id,
    content: Content,
}

fn unite(store: &Store, ours: &Refs, theirs: &Refs) -> Result<Refs> {
    let mut kept: Vec<Branch> = Vec::new();
    let sides =
        theirs.iter().map(|branch| (branch, false)).chain(ours.iter().map(|branch| (branch, true)));
    for ((name, &tip), is_ours) in sides {
        let content = content(store, tip)?;
        if kept.iter().any(|branch| branch.content.is_superset(&content)) {
            continue;
        }
        let is_extended = |branch: &Branch| content.is_superset(&branch.content);
        if !is_ours {
            kept.retain(|branch| !is_extended(branch));
            kept.push(Branch { name: name.clone(), tip, content });
        } else if let Some(branch) = kept.iter_mut().find(|branch| is_extended(branch)) {
            (branch.tip, branch.content) = (tip, content);
        } else {
            let is_taken = |name: &str| {
                theirs.contains_key(name) || kept.iter().any(|branch| branch.name == name)
            };
            let mut names = [name.clone()].into_iter().chain(other_names(store, tip, &kept)?);
            let free = names.find(|name| !is_taken(name));
            let name = free.unwrap_or_else(|| format!("{}{tip}", group(name)));
            kept.push(Branch { name, tip, content });
        }
    }
    Ok(kept.into_iter().map(|branch| (branch.name, branch.tip)).collect())
}

/// What the archive calls a branch that diverges from `others`.
fn other_names(store: &Store, tip: Id, others: &[Branch]) -> Result<Vec<String>> {
    let chapters = store.own_chapters(&store.commit(tip)?)?;
    let is_own =
        |record: &&Record| !others.iter().any(|branch| branch.content.contains(&item(record)));
    let own =
        chapters.iter().map(|commit| &commit.record).filter(is_own).filter_map(Record::chapter);
    Ok(own.map(|chapter| refs::branch(&chapter.session, &chapter.file.path)).collect())
}

fn content(store: &Store, tip: Id) -> Result<Content> {
    let path = store.path_to(&store.commit(tip)?)?;
    let records = path.iter().map(|commit| &commit.record);
    Ok(records.filter(|record| !matches!(record, Record::Join(_))).map(item).collect())
}

fn item(record: &Record) -> (String, Vec<StoredFile>) {
    (record.title().to_owned(), record.stored_files().into_iter().cloned().collect())
}
