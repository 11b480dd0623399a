//! Applies tombstones to the store's own history.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::revise::Remover;
use super::sweep;
use super::tombstones::{Removals, tombstone_id};
use crate::error::Result;
use crate::store::record::{Record, StoredFile, TombstoneRecord};
use crate::store::refs::{self, Update};
use crate::store::{CommitBuilder, Id, Lock, Refs, Store, differences, shared_refs};

/// A history whose objects are written, and whose refs have yet to move.
pub struct Rewrite {
    updates: Vec<Update>,
    replaced: BTreeSet<StoredFile>,
}

impl Rewrite {
    /// For tombstones that are made here.
    pub fn of(store: &Store, lock: &Lock, tombstones: Vec<TombstoneRecord>) -> Result<Self> {
        let (transaction, mut new) = (store.begin(lock), Refs::new());
        for tombstone in tombstones {
            let id = tombstone_id(&tombstone);
            let name = format!("{}{id}", refs::FORGOTTEN);
            if store.resolve(&name)?.is_none() {
                let record = Record::Tombstone(TombstoneRecord { id, ..tombstone });
                let mut builder = CommitBuilder::new(store, &transaction, None);
                new.insert(name, builder.commit(record, Timestamp::now())?.id);
            }
        }
        transaction.write_objects()?;
        Self::prepare(store, lock, new, &Refs::new())
    }

    /// The store holds the objects of the `new` tombstones. Refs that are as in `settled` have been
    /// through all the old ones.
    pub fn prepare(store: &Store, lock: &Lock, new: Refs, settled: &Refs) -> Result<Self> {
        let (before, mut removals) = (shared_refs(store)?, Removals::of(store)?);
        for id in new.values() {
            if let Record::Tombstone(tombstone) = &store.commit(*id)?.record {
                removals.add(tombstone);
            }
        }
        let may_change = |(name, id): &(&String, &Id)| {
            removals.change_commits() && (!new.is_empty() || settled.get(*name) != Some(id))
        };
        let tips = Vec::from_iter(before.iter().filter(may_change).map(|(_, id)| *id));
        let mut remover = Remover::new(&removals);
        let outcomes = store.replay(lock, store, &tips, &mut remover)?;
        let mut after = new;
        for (name, id) in &before {
            let tip = match outcomes.get(id) {
                Some(outcome) => removals.what_is_left(store, outcome.clone()?)?,
                None => Some(*id),
            };
            after.extend(tip.map(|id| (name.clone(), id)));
        }
        let mut updates = differences(&before, &after);
        if !updates.is_empty() {
            updates.extend(remover.revise_pins(store, lock)?);
        }
        Ok(Self { updates, replaced: remover.replaced })
    }

    pub fn is_empty(&self) -> bool {
        self.updates.is_empty()
    }

    /// Moves the refs, all or none, and schedules a [`sweep`]. That drops every object which no ref
    /// reaches, so the caller has checked the store for damage.
    pub fn commit(self, store: &Store, lock: &Lock) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        sweep::schedule(store, self.replaced)?;
        store.move_refs(lock, &self.updates)
    }
}
