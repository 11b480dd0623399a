//! What the tombstones say, taken together.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jiff::Timestamp;

use super::cuts::Gap;
use super::private::Private;
use super::renames;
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
    /// Digests of the file names that lose their words.
    names: HashSet<String>,
    /// The place of a renamed file or its record, to the one that it had first.
    places: HashMap<String, String>,
    /// By tombstone: who made it, and whether it is automatic.
    origins: HashMap<String, (String, bool)>,
}

impl Removals {
    pub fn of(store: &Store) -> Result<Self> {
        let mut removals = Self::default();
        for (_, id) in store.refs(refs::FORGOTTEN)? {
            removals.add_commit(&store.commit(id)?);
        }
        Ok(removals)
    }

    pub(super) fn add_commit(&mut self, commit: &Commit) {
        if let Record::Tombstone(tombstone) = &commit.record {
            self.origins.insert(tombstone.id.clone(), (commit.author.clone(), tombstone.automatic));
            self.add(tombstone);
        }
    }

    pub(super) fn origin_of(&self, tombstone: &str) -> (&str, bool) {
        self.origins.get(tombstone).map_or(("", false), |(author, automatic)| (author, *automatic))
    }

    pub(super) fn add(&mut self, tombstone: &TombstoneRecord) {
        self.names.extend(tombstone.names.iter().cloned());
        self.places.extend(tombstone.places.clone());
        self.sessions.extend(tombstone.session.clone());
        self.files.extend(tombstone.files.iter().cloned());
        if let (Some(opening), Some(session)) = (&tombstone.opening, &tombstone.session) {
            let prompt = |second: &i64| ((opening.clone(), *second), session.clone());
            self.prompts.extend(tombstone.prompts.iter().map(prompt));
        }
        for cut in &tombstone.cuts {
            let gaps = self.gaps.entry(cut.place.clone()).or_default().entry(cut.line).or_default();
            let gap = Gap::new(cut.start..cut.end, &tombstone.id, cut.whole);
            if let Err(at) = gaps.binary_search(&gap) {
                gaps.insert(at, gap);
            }
        }
    }

    /// A session that was forgotten before it had chapters changes none.
    pub fn change_commits(&self) -> bool {
        !(self.files.is_empty() && self.gaps.is_empty() && self.names.is_empty())
    }

    pub fn sessions(&self) -> impl Iterator<Item = &SessionKey> {
        self.sessions.iter()
    }

    /// The forgotten session that opened with `opening` and had a prompt at `time`.
    pub fn prompted(&self, opening: &str, time: Timestamp) -> Option<&SessionKey> {
        self.prompts.get(&(digest(opening), time.as_second()))
    }

    /// Whether a placeholder takes the place of the file at `path`.
    pub fn replaces(&self, path: &str) -> bool {
        !self.files.is_empty() && self.files.contains(&self.place(path))
    }

    /// Whether the file at `path` may differ from the content that it was named after.
    pub fn may_have_changed(&self, path: &str, content: &[u8]) -> bool {
        let may_cite_removed = path.contains("/volumes/") && !self.files.is_empty();
        may_cite_removed
            || self.replaces(path)
            || self.gaps.contains_key(&self.place(path))
            || self.renames_any() && str::from_utf8(content).is_ok_and(renames::cites_renamed)
    }

    pub(super) fn renames_any(&self) -> bool {
        !self.names.is_empty()
    }

    /// A path, or any text that cites files, with the names that they have now.
    pub fn renamed<'a>(&self, text: &'a str) -> Cow<'a, str> {
        renames::masked(text, |name| self.names.contains(&digest(name)))
    }

    /// How a tombstone names a file. The path itself holds words of a title.
    pub(super) fn place(&self, path: &str) -> String {
        let place = digest(path);
        self.places.get(&place).cloned().unwrap_or(place)
    }

    /// How a tombstone names a record. Its "lines" are those of the record's prose, end to end.
    pub(super) fn record_place(&self, record: &Record) -> String {
        let own_file = record.stored_files().first().map(|file| file.path.clone());
        let name = own_file.or_else(|| Some(record.session()?.digest())).unwrap_or_default();
        self.place(&record_of(&name))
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
        for session in self.sessions.difference(&Private::of(store)?.continued) {
            for branch in
                store.branches_of(session)?.iter().filter(|branch| changed.contains(&branch.name))
            {
                warnings.push(format!(
                    "{session} was forgotten, apart from {} that the person who forgot it had not \
                     seen; `git chapters forget {}` removes the rest",
                    counted(remaining(store, &branch.tip)?, "chapter"),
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

pub(super) fn digest(text: &str) -> String {
    names::sha256(text)[..16].to_owned()
}

fn record_of(name: &str) -> String {
    format!("record of {name}")
}

/// Has `tombstone` take the words out of the name of the file at `path`, if it has any left.
pub(super) fn rename(tombstone: &mut TombstoneRecord, path: &str) {
    let renamed = renames::all_masked(path);
    if let Some(words) = renames::title_words(path).next().filter(|_| renamed != path) {
        let name = digest(renames::name_at(path, words));
        if let Err(at) = tombstone.names.binary_search(&name) {
            tombstone.names.insert(at, name);
        }
        tombstone.places.insert(digest(&renamed), digest(path));
        tombstone.places.insert(digest(&record_of(&renamed)), digest(&record_of(path)));
    }
}

/// It follows from the content, so the same removal made twice is one. It starts with the
/// session's digest, so that [`Store::is_forgotten`] reads no object.
pub fn tombstone_id(tombstone: &TombstoneRecord) -> String {
    let subject = tombstone.session.as_ref().map_or_else(|| "value".to_owned(), SessionKey::digest);
    let TombstoneRecord { files, cuts, opening, prompts, names, places, automatic, .. } = tombstone;
    let content = match names.is_empty() && places.is_empty() && !automatic {
        true => serde_json::json!([files, cuts, opening, prompts]),
        false => serde_json::json!([files, cuts, opening, prompts, names, places, automatic]),
    };
    format!("{subject}-{}", &names::sha256(content.to_string())[..12])
}
