//! Applies tombstones to the store's own history.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Serialize;

use super::private::Private;
use super::recovery::Recoverable;
use super::revise::{Changes, Remover};
use super::tombstones::{Removals, tombstone_id};
use super::{cuts, sweep};
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::logs::registry;
use crate::secrets::Secret;
use crate::store::record::{Record, TombstoneRecord};
use crate::store::refs::{self, Update};
use crate::store::{
    Commit, CommitBuilder, Id, Lock, Refs, Store, differences, git_config, shared_refs,
};
use crate::vault::{self, Target, VaultEntry};

/// A history whose objects are written, and whose refs have yet to move.
pub struct Rewrite {
    removals: Removals,
    /// The tombstones that are new, each after its author.
    tombstones: Vec<(String, TombstoneRecord)>,
    is_pulled: bool,
    changes: Changes,
    /// The sessions of this user's own that someone else forgot just now.
    continued: BTreeSet<SessionKey>,
    updates: Vec<Update>,
}

/// A tombstone that was new to the store.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Applied {
    pub by: String,
    /// Whether `sessions` were forgotten. If not, a value was taken out of them.
    pub forgotten: bool,
    pub sessions: Vec<String>,
    /// Until when `recover` gets back what it took from this user's own sessions.
    pub recoverable_until: Option<Timestamp>,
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
        Self::prepare(store, lock, new, None)
    }

    /// For `new` tombstones whose objects the store holds. The refs that are as the remote
    /// `offered` them have been through all the old ones.
    pub fn pulled(store: &Store, lock: &Lock, new: Refs, offered: &Refs) -> Result<Self> {
        Self::prepare(store, lock, new, Some(offered))
    }

    fn prepare(store: &Store, lock: &Lock, new: Refs, offered: Option<&Refs>) -> Result<Self> {
        let (before, mut removals) = (shared_refs(store)?, Removals::of(store)?);
        let mut tombstones = Vec::new();
        for id in new.values() {
            let commit = store.commit(*id)?;
            removals.add_commit(&commit);
            if let Record::Tombstone(tombstone) = commit.record {
                tombstones.push((commit.author, tombstone));
            }
        }
        let may_change = |(name, id): &(&String, &Id)| {
            let is_settled =
                new.is_empty() && offered.is_some_and(|refs| refs.get(*name) == Some(id));
            removals.change_commits() && !is_settled
        };
        let tips = Vec::from_iter(before.iter().filter(may_change).map(|(_, id)| *id));
        let mut remover = Remover::new(&removals);
        let outcomes = store.replay(lock, store, &tips, &mut remover)?;

        let mut continued = BTreeSet::new();
        let foreign =
            tombstones.iter().filter(|(by, _)| offered.is_some() && is_foreign(store, by));
        for session in foreign.flat_map(|(_, tombstone)| &tombstone.session) {
            for branch in store.branches_of(session)? {
                continued.extend(is_own(store, &branch.tip)?.then(|| session.clone()));
            }
        }
        let earlier = Private::of(store)?.continued;
        let going_on = Vec::from_iter(continued.iter().chain(&earlier).map(refs::session));
        let mut after = new;
        for (name, id) in &before {
            let tip = match outcomes.get(id).cloned().transpose()? {
                Some(tip) if going_on.iter().any(|group| name.starts_with(group)) => Some(tip),
                Some(tip) => removals.what_is_left(store, tip)?,
                None => Some(*id),
            };
            after.extend(tip.map(|id| (name.clone(), id)));
        }
        let mut updates = differences(&before, &after);
        if !updates.is_empty() {
            updates.extend(remover.revise_pins(store, lock)?);
        }
        let (changes, is_pulled) = (remover.changes, offered.is_some());
        Ok(Self { removals, tombstones, is_pulled, changes, continued, updates })
    }

    pub fn is_empty(&self) -> bool {
        self.updates.is_empty()
    }

    /// Moves the refs, all or none, and schedules a [`sweep`]. That drops every object which no ref
    /// reaches, so the caller has checked the store for damage.
    pub fn commit(self, store: &Store, lock: &Lock) -> Result<Vec<Applied>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        let mut kept = Kept::new();
        self.keep_forgotten(store, &mut kept)?;
        self.keep_cut(store, &mut kept)?;
        kept.values().try_for_each(|kept| kept.save(store))?;
        Private::edit(store, lock, |private| {
            private.sessions.extend(self.continued.iter().cloned());
            private.continued.extend(self.continued.iter().cloned());
        })?;
        for file in self.changes.replaced.iter().filter(|it| !self.removals.replaces(&it.path)) {
            let renamed = self.removals.renamed(&file.path);
            if renamed != file.path {
                vault::add(store, &renamed, &vault::read(store, &file.path)?)?;
            }
        }
        let applied = self.tombstones.iter().map(|(by, it)| self.applied(by, it, &kept)).collect();
        sweep::schedule(store, self.changes.replaced)?;
        store.move_refs(lock, &self.updates)?;
        Ok(applied)
    }

    fn keep_forgotten(&self, store: &Store, kept: &mut Kept) -> Result<()> {
        for (by, TombstoneRecord { id, session, .. }) in &self.tombstones {
            let Some(session) = session.as_ref().filter(|it| self.continued.contains(it)) else {
                continue;
            };
            let mut recoverable = Recoverable::new(session.clone(), id, by);
            for record in &self.changes.forgotten {
                match record {
                    Record::Chapter(it) if it.session == *session => {
                        recoverable.chapters.push((**it).clone())
                    }
                    Record::Notice(it) if it.parent == *session => {
                        recoverable.notices.push(it.file.clone())
                    }
                    _ => continue,
                }
                for file in record.stored_files() {
                    recoverable.vault.insert(file.path.clone(), vault::read(store, &file.path)?);
                }
            }
            kept.extend(
                recoverable.is_whole().then(|| ((id.clone(), session.clone()), recoverable)),
            );
        }
        Ok(())
    }

    /// A secret goes to the vault. A value that a person removed is remembered, so that the next
    /// turn does not bring it back.
    fn keep_cut(&self, store: &Store, kept: &mut Kept) -> Result<()> {
        let mut removed = Vec::new();
        for ((path, id), cut) in &self.changes.cuts {
            let (author, is_automatic) = self.removals.origin_of(id);
            let secret =
                |piece: &String| Secret { kind: cuts::kind(id), value: piece.clone(), at: 0 };
            let saved = VaultEntry::of_file(Target::File, cut.pieces.iter().map(secret).collect());
            let is_own = cut.holder.as_ref().map_or(Ok(true), |holder| is_own(store, holder))?;
            let session = cut.holder.as_ref().and_then(|holder| session_of(&holder.record));
            if is_automatic {
                if is_own || !self.is_pulled {
                    vault::add(store, path, &[saved])?;
                }
                continue;
            }
            removed.extend(cut.values.iter().cloned());
            let is_imposed = self.is_pulled && is_own && is_foreign(store, author);
            if is_imposed && let Some(session) = session {
                let new = || Recoverable::new(session.clone(), id, author);
                let recoverable = kept.entry((id.clone(), session.clone())).or_insert_with(new);
                recoverable.vault.insert(path.clone(), vec![saved]);
            }
        }
        if removed.is_empty() { Ok(()) } else { vault::remember_removed(store, &removed) }
    }

    fn applied(&self, by: &str, tombstone: &TombstoneRecord, kept: &Kept) -> Applied {
        let cuts = self.changes.cuts.iter().filter(|((_, id), _)| *id == tombstone.id);
        let cut_in = cuts.filter_map(|(_, cut)| session_of(&cut.holder.as_ref()?.record));
        let sessions =
            BTreeSet::from_iter(tombstone.session.iter().chain(cut_in).map(SessionKey::name));
        let kept = kept.iter().find(|((id, _), _)| *id == tombstone.id);
        Applied {
            by: by.to_owned(),
            forgotten: tombstone.session.is_some(),
            sessions: sessions.into_iter().collect(),
            recoverable_until: kept.map(|(_, kept)| kept.until),
        }
    }
}

/// By tombstone and session.
type Kept = BTreeMap<(String, SessionKey), Recoverable>;

/// Without an identity nobody can be told apart, and it is safer to keep.
fn is_foreign(store: &Store, author: &str) -> bool {
    author != git_config::author(store) || !git_config::knows_author(store)
}

/// Whether this user made `commit`, or this machine has read the log that it came from.
fn is_own(store: &Store, commit: &Commit) -> Result<bool> {
    let Some(session) = session_of(&commit.record) else { return Ok(false) };
    Ok(commit.author == git_config::author(store) || registry::get(store, session)?.is_some())
}

fn session_of(record: &Record) -> Option<&SessionKey> {
    match record {
        Record::Notice(notice) => Some(&notice.parent),
        _ => record.session(),
    }
}
