//! Checks what a remote offers, and takes in what passes.

use std::collections::BTreeMap;

use super::{check, merge};
use crate::error::Result;
use crate::removal::{Removals, Remover};
use crate::store::git::failed;
use crate::store::refs::{self, Update};
use crate::store::{Commit, Id, Lock, Refs, Reviser, Revision, Store, differences, shared_refs};
use crate::text::{counted, one_line};

#[derive(Default)]
pub struct Adopted {
    /// The store's refs afterwards.
    pub refs: Refs,
    /// The offered refs that were left out, each with the reason.
    pub refused: BTreeMap<String, String>,
    /// What the offered refs that still hold removed text have to become.
    pub corrections: Vec<Update>,
}

impl Adopted {
    /// Fails if any ref was refused.
    pub fn refusal(&self) -> Result<()> {
        let refused = &self.refused;
        if refused.is_empty() {
            return Ok(());
        }
        let lines =
            refused.iter().map(|(name, why)| format!("\n  {}: {}", one_line(name), one_line(why)));
        let cause = format!(
            "{} on the remote did not pass{}",
            counted(refused.len(), "ref"),
            String::from_iter(lines)
        );
        Err(failed("check", cause).with_hint(
            "everything else was exchanged; upgrade git-chapters if a newer version wrote those \
             refs, or else delete them on the remote",
        ))
    }
}

/// Checks each commit that is new, and applies removals to it.
struct Checker<'a>(Remover<'a>);

impl Reviser for Checker<'_> {
    fn changes_history(&self) -> bool {
        self.0.changes_history()
    }

    fn admit(&self, source: &Store, commit: &Commit, parents: &[Commit]) -> Result<()> {
        check::commit(source, commit, parents, self.0.removals)
    }

    fn revise(
        &mut self,
        source: &Store,
        commit: &Commit,
        parents: &[Commit],
        parents_changed: bool,
    ) -> Result<Option<Revision>> {
        self.0.revise(source, commit, parents, parents_changed)
    }
}

/// The tombstones among `offered` that are new and sound. Their objects are then in the store.
/// Whatever is wrong with another, [`adopt`] finds again and reports.
pub fn new_tombstones(store: &Store, lock: &Lock, source: &Store, offered: &Refs) -> Result<Refs> {
    let (held, none) = (Refs::from_iter(store.refs(refs::FORGOTTEN)?), Removals::default());
    let mut new = offered.clone();
    new.retain(|name, _| name.starts_with(refs::FORGOTTEN) && !held.contains_key(name));
    let tips = Vec::from_iter(new.values().copied());
    let outcomes = store.replay(lock, source, &tips, &mut Checker(Remover::new(&none)))?;
    new.retain(|name, id| outcomes[id].is_ok() && fits(source, name, *id).is_ok());
    Ok(new)
}

/// Takes in `offered`, whose objects are in `source`, less what the store's tombstones remove.
pub fn adopt(store: &Store, lock: &Lock, source: &Store, offered: &Refs) -> Result<Adopted> {
    let (ours, removals) = (shared_refs(store)?, Removals::of(store)?);
    let is_news = |name: &String, id: &Id| ours.get(name) != Some(id);
    let news = offered.iter().filter(|(name, id)| is_news(name, id));
    let tips = Vec::from_iter(news.map(|(_, id)| *id));
    let outcomes = store.replay(lock, source, &tips, &mut Checker(Remover::new(&removals)))?;

    let (mut adopted, mut theirs) = (Adopted::default(), Refs::new());
    for (name, id) in offered {
        let checked = || {
            let tip = removals.what_is_left(store, outcomes[id].clone()?)?;
            fits(source, name, *id).map(|()| tip)
        };
        match if is_news(name, id) { checked() } else { Ok(Some(*id)) } {
            Err(error) => drop(adopted.refused.insert(name.clone(), error.to_string())),
            Ok(to) => {
                theirs.extend(to.map(|id| (name.clone(), id)));
                let correction = || Update { name: name.clone(), from: Some(*id), to };
                adopted.corrections.extend((to != Some(*id)).then(correction));
            }
        }
    }
    let (merged, clashes) = merge::union(store, &ours, &theirs)?;
    let clash = "it differs from the one here that has the same id";
    adopted.refused.extend(clashes.into_iter().map(|name| (name, clash.to_owned())));

    let updates = differences(&ours, &merged);
    // Copies come before the refs, so that no commit ever lacks one.
    let pulled = || updates.iter().filter(|update| theirs.contains_key(&update.name));
    let known = pulled().filter_map(|update| update.from).collect();
    let tips = pulled().filter_map(|update| update.to).collect();
    store.each_commit_between(&known, tips, |commit| {
        let mut files = commit.record.stored_files().into_iter();
        files.try_for_each(|file| store.write_copy(&file.path, &store.blob(file.blob)?))
    })?;
    if !updates.is_empty() {
        store.move_refs(lock, &updates)?;
    }
    Ok(Adopted { refs: merged, ..adopted })
}

fn fits(source: &Store, name: &str, id: Id) -> Result<()> {
    check::reference(name, &source.commit(id)?.record)
}
