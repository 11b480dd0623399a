//! Changes the store's refs for what a remote holds and for what tombstones remove, in one step.

use std::collections::{BTreeMap, HashSet};

use super::link::{Refs, local_refs};
use super::removal::{Removals, Remover, sweep};
use super::{check, merge};
use crate::error::Result;
use crate::store::record::Record;
use crate::store::refs::{self, Update};
use crate::store::{Id, Lock, Store};

#[derive(Default)]
pub struct Adopted {
    /// The store's refs afterwards.
    pub refs: Refs,
    /// The refs that brought something new, or went.
    pub changed: Vec<String>,
    /// The offered refs that were left out, each with the reason.
    pub refused: BTreeMap<String, String>,
    /// What the offered refs that still hold removed text have to become.
    pub corrections: Vec<Update>,
    /// Whether history was rewritten, and what it held swept away.
    pub has_removed: bool,
    pub warnings: Vec<String>,
}

/// Takes in `offered`, whose objects are in `source`. Tombstones among them apply first, to both
/// sides, so the union never brings back what one of them removes. `before_removal` may refuse
/// that, and then no ref moves.
pub fn adopt(
    store: &Store,
    lock: &Lock,
    source: &Store,
    offered: &Refs,
    before_removal: impl FnOnce() -> Result<()>,
) -> Result<Adopted> {
    let before = local_refs(store)?;
    let mut adopted = Adopted::default();
    let is_news = |(name, id): &(&String, &Id)| before.get(*name) != Some(id);
    let mut removals = Removals::of(store)?;
    let mut has_new_tombstones = false;
    for (name, id) in
        offered.iter().filter(is_news).filter(|(name, _)| name.starts_with(refs::FORGOTTEN))
    {
        // Whatever is wrong with one is found again below, and reported there.
        let checked =
            store.replay(lock, source, &[*id], &mut Remover::new(&Removals::default()))?;
        if checked[id].is_ok()
            && let record @ Record::Tombstone(tombstone) = &source.commit(*id)?.record
            && check::reference(name, record).is_ok()
            && !before.contains_key(name)
        {
            removals.add(tombstone);
            has_new_tombstones = true;
        }
    }

    // A ref that both sides agree on has been through all the old tombstones.
    let may_change =
        |name: &String, id: &Id, other: &Refs| has_new_tombstones || other.get(name) != Some(id);
    let own = before
        .iter()
        .filter(|(name, id)| removals.change_commits() && may_change(name, id, offered));
    let foreign = offered.iter().filter(|(name, id)| may_change(name, id, &before));
    let tips: Vec<Id> = own.chain(foreign).map(|(_, id)| *id).collect();
    let mut remover = Remover::new(&removals);
    let outcomes = store.replay(lock, source, &tips, &mut remover)?;
    // `None` for a line of which nothing is left.
    let carried = |id: &Id| -> Result<Option<Id>> {
        let Some(outcome) = outcomes.get(id) else { return Ok(Some(*id)) };
        let tip = store.commit(outcome.clone()?)?;
        Ok((!removals.leaves_nothing_of(store, &tip)?).then_some(tip.id))
    };

    let (mut ours, mut theirs) = (Refs::new(), Refs::new());
    for (name, id) in &before {
        ours.extend(carried(id)?.map(|id| (name.clone(), id)));
    }
    adopted.has_removed = has_new_tombstones || ours != before;
    if adopted.has_removed {
        before_removal()?;
    }
    for (name, id) in offered {
        let checked = carried(id).and_then(|carried| {
            if is_news(&(name, id)) {
                check::reference(name, &source.commit(*id)?.record)?;
            }
            Ok(carried)
        });
        match checked {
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

    let mut updates = differences(&before, &merged);
    adopted.changed = updates.iter().map(|update| update.name.clone()).collect();
    write_copies(store, updates.iter().filter(|update| theirs.contains_key(&update.name)))?;
    if adopted.has_removed {
        updates.extend(remover.revise_pins(store, lock, source)?);
        sweep::schedule(store, remover.replaced)?;
    }
    if !updates.is_empty() {
        store.move_refs(lock, &updates)?;
    }
    adopted.warnings = sweep::finish(store, lock)?;
    if has_new_tombstones || !updates.is_empty() {
        adopted.warnings.extend(removals.survivors(store, &adopted.changed)?);
    }
    Ok(Adopted { refs: merged, ..adopted })
}

/// The updates that turn `from` into `to`.
pub fn differences(from: &Refs, to: &Refs) -> Vec<Update> {
    let added = to.keys().filter(|name| !from.contains_key(*name));
    let update = |name: &String| {
        let (from, to) = (from.get(name).copied(), to.get(name).copied());
        (from != to).then(|| Update { name: name.clone(), from, to })
    };
    from.keys().chain(added).filter_map(update).collect()
}

/// Copies come before the refs, so that no commit ever lacks one.
fn write_copies<'a>(
    store: &Store,
    updates: impl Iterator<Item = &'a Update> + Clone,
) -> Result<()> {
    let mut seen: HashSet<Id> = updates.clone().filter_map(|update| update.from).collect();
    let mut waiting: Vec<Id> = updates.filter_map(|update| update.to).collect();
    while let Some(id) = waiting.pop() {
        if seen.insert(id) {
            let commit = store.commit(id)?;
            for file in commit.record.stored_files() {
                store.write_copy(&file.path, &store.blob(file.blob)?)?;
            }
            waiting.extend(commit.parents);
        }
    }
    Ok(())
}
