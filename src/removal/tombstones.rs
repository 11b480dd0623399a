//! What the tombstones say, taken together.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::cuts::Gap;
use crate::chapter::names;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Record, TombstoneRecord};
use crate::store::{Commit, Id, Store, refs};
use crate::text::counted;

/// What a set of tombstones removes.
#[derive(Default)]
pub struct Removals {
    pub(super) sessions: BTreeSet<SessionKey>,
    files: HashSet<String>,
    /// A session with this opening was forgotten, and had a prompt in this second.
    prompts: HashMap<(String, i64), SessionKey>,
    /// By place, then by line.
    pub(super) gaps: HashMap<String, BTreeMap<usize, Vec<Gap>>>,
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

    /// Whether a placeholder takes the place of the file at `path`.
    pub fn replaces(&self, path: &str) -> bool {
        !self.files.is_empty() && self.files.contains(&place(path))
    }

    /// Whether the file at `path` may differ from the content that it was named after.
    pub fn may_have_changed(&self, path: &str) -> bool {
        let may_cite_removed = path.contains("/volumes/") && !self.files.is_empty();
        may_cite_removed || self.replaces(path) || self.gaps.contains_key(&place(path))
    }

    /// `tip`, unless it ends a branch whose own chapters are all forgotten.
    pub fn what_is_left(&self, store: &Store, tip: Id) -> Result<Option<Id>> {
        let tip = store.commit(tip)?;
        let is_forgotten = tip.record.session().is_some_and(|key| self.sessions.contains(key));
        Ok((!is_forgotten || remaining(store, &tip)? > 0).then_some(tip.id))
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
pub(super) fn place(path: &str) -> String {
    names::sha256(path)[..16].to_owned()
}

/// How a tombstone names a record. Its "lines" are those of the record's prose, end to end.
pub(super) fn record_place(record: &Record) -> String {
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
