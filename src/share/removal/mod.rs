//! Removal on request: the only way in which the archive's history ever changes.
//!
//! A tombstone says what goes. Every clone applies all the tombstones that it knows to all the
//! commits that it has or is offered, and so arrives at the same history as every other.

mod cuts;
mod revise;
pub mod session;
mod stand_in;
pub mod sweep;
pub mod value;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use self::cuts::Gap;
pub use self::revise::Remover;
use super::adopt::adopt;
use super::link::Refs;
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Record, TombstoneRecord};
use crate::store::{Commit, CommitBuilder, Lock, Store, refs};
use crate::text::counted;

/// What a set of tombstones removes.
#[derive(Default)]
pub struct Removals {
    sessions: BTreeSet<SessionKey>,
    files: HashSet<String>,
    /// A session with this opening was forgotten, and had a prompt in this second.
    prompts: HashMap<(String, i64), SessionKey>,
    /// By place, then by line.
    gaps: HashMap<String, BTreeMap<usize, Vec<Gap>>>,
}

impl Removals {
    pub fn of(store: &Store) -> Result<Self> {
        let mut removals = Self::default();
        for (_, id) in store.refs(refs::FORGOTTEN)? {
            if let Record::Tombstone(tombstone) = &store.commit(id)?.record {
                removals.add(tombstone);
            }
        }
        Ok(removals)
    }

    pub fn add(&mut self, tombstone: &TombstoneRecord) {
        self.sessions.extend(tombstone.session.clone());
        self.files.extend(tombstone.files.iter().cloned());
        if let (Some(opening), Some(session)) = (&tombstone.opening, &tombstone.session) {
            let prompt = |second: &i64| ((opening.clone(), *second), session.clone());
            self.prompts.extend(tombstone.prompts.iter().map(prompt));
        }
        for cut in &tombstone.cuts {
            let gaps = self.gaps.entry(cut.place.clone()).or_default().entry(cut.line).or_default();
            let gap = Gap::new(cut.start..cut.end, &tombstone.id);
            if let Err(at) = gaps.binary_search(&gap) {
                gaps.insert(at, gap);
            }
        }
    }

    /// A session that was forgotten before it had chapters changes none.
    pub fn change_commits(&self) -> bool {
        !(self.files.is_empty() && self.gaps.is_empty())
    }

    pub fn sessions(&self) -> impl Iterator<Item = &SessionKey> {
        self.sessions.iter()
    }

    /// The forgotten session that opened with `opening` and had a prompt at `time`.
    pub fn prompted(&self, opening: &str, time: Timestamp) -> Option<&SessionKey> {
        self.prompts.get(&(place(opening), time.as_second()))
    }

    /// Whether a stand-in takes the place of the file at `path`.
    pub fn replaces(&self, path: &str) -> bool {
        !self.files.is_empty() && self.files.contains(&place(path))
    }

    /// Whether the file at `path` may differ from the content that it was named after.
    pub fn may_have_changed(&self, path: &str) -> bool {
        let may_cite_removed = path.contains("/volumes/") && !self.files.is_empty();
        may_cite_removed || self.replaces(path) || self.gaps.contains_key(&place(path))
    }

    /// Whether `tip` ends a line whose own chapters are all forgotten.
    pub fn leaves_nothing_of(&self, store: &Store, tip: &Commit) -> Result<bool> {
        let is_forgotten = tip.record.session().is_some_and(|key| self.sessions.contains(key));
        Ok(is_forgotten && remaining(store, tip)? == 0)
    }

    /// A word on each forgotten session among `changed` refs that has chapters no tombstone names.
    pub fn survivors(&self, store: &Store, changed: &[String]) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for session in &self.sessions {
            for line in
                store.branches_of(session)?.iter().filter(|line| changed.contains(&line.name))
            {
                warnings.push(format!(
                    "{session} was forgotten, apart from {} that the person who forgot it had not \
                     seen; `git chapters forget {}` removes the rest",
                    counted(remaining(store, &line.tip)?, "chapter"),
                    session.name(),
                ));
            }
        }
        Ok(warnings)
    }
}

fn remaining(store: &Store, tip: &Commit) -> Result<usize> {
    let own = store.own_chapters(tip)?;
    Ok(own.iter().filter_map(|commit| commit.record.chapter()).filter(|own| !own.forgotten).count())
}

/// How a tombstone names a file. The path itself holds words of a title.
fn place(path: &str) -> String {
    names::sha256(path)[..16].to_owned()
}

/// How a tombstone names a record. Its "lines" are those of the record's prose, end to end.
fn record_place(record: &Record) -> String {
    let own_file = record.stored_files().first().map(|file| file.path.clone());
    let name = own_file.or_else(|| Some(record.session()?.digest())).unwrap_or_default();
    place(&format!("record of {name}"))
}

/// It follows from the content, so the same removal made twice is one. It starts with the
/// session's digest, so that [`Store::is_forgotten`] reads no object.
pub fn tombstone_id(tombstone: &TombstoneRecord) -> String {
    let subject = tombstone.session.as_ref().map_or_else(|| "value".to_owned(), SessionKey::digest);
    let content =
        serde_json::json!([tombstone.files, tombstone.cuts, tombstone.opening, tombstone.prompts]);
    format!("{subject}-{}", &names::sha256(content.to_string())[..12])
}

/// Commits `tombstones` and applies them, all or none. Returns what the user should know. The
/// caller has checked the store for damage.
fn bury(store: &Store, lock: &Lock, tombstones: Vec<TombstoneRecord>) -> Result<Vec<String>> {
    let (transaction, mut offered) = (store.begin(lock), Refs::new());
    for tombstone in tombstones {
        let id = tombstone_id(&tombstone);
        let name = format!("{}{id}", refs::FORGOTTEN);
        let record = Record::Tombstone(TombstoneRecord { id, ..tombstone });
        offered.insert(
            name,
            CommitBuilder::new(store, &transaction, None).commit(record, Timestamp::now())?.id,
        );
    }
    transaction.write_objects()?;
    Ok(adopt(store, lock, store, &offered, || Ok(()))?.warnings)
}
