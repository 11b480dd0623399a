//! Takes values out of everything that is already archived.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Serialize;

use super::revise::Remover;
use super::search::Search;
use super::tombstones::{Removals, rename, tombstone_id};
use super::{cuts, renames};
use crate::chapter;
use crate::error::{Error, Result};
use crate::secrets;
use crate::store::record::{Cut, Record, StoredFile, TombstoneRecord};
use crate::store::{Commit, Reviser, Store};
use crate::vault::{self, Target, VaultEntry};

/// What taking values out changes.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Redaction {
    /// How often they occur, by file.
    pub files: BTreeMap<String, usize>,
    /// How many commit messages hold them.
    pub commits: usize,
    /// How many copies the vault holds.
    pub vaulted: usize,
    /// The files that have one in their name, which loses its words.
    pub renamed: Vec<String>,
    /// The files that hold one in binary content, where it cannot be taken out.
    pub beyond_reach: Vec<String>,
    #[serde(skip)]
    values: Vec<String>,
    #[serde(skip)]
    tombstone: TombstoneRecord,
}

impl Redaction {
    /// It is `automatic` if no person asked for it.
    pub fn plan(store: &Store, mut values: Vec<String>, automatic: bool) -> Result<Self> {
        values.sort();
        values.dedup();
        let (mut removals, files) = (Removals::of(store)?, store.stored_files()?);
        let names = files.iter().filter_map(|StoredFile { path, .. }| {
            Some(renames::name_at(path, renames::title_words(path).next()?))
        });
        let search = Search::new(&values, names.collect());
        let (mut plan, mut cuts) = (Self::default(), BTreeSet::new());
        let mut find = |place: String, text: &str| {
            let found = search.occurrences(text);
            cuts.extend(by_line(text, &found).map(|(line, range, piece)| {
                let gaps = removals.gaps.get(&place).and_then(|lines| lines.get(&line));
                let Range { start, end } =
                    cuts::as_first_archived(range, gaps.map_or(&[], |gaps| gaps));
                let whole = values.binary_search_by(|value| value.as_str().cmp(piece)).is_ok();
                Cut { place: place.clone(), line, start, end, whole }
            }));
            found.len()
        };
        for StoredFile { path, blob } in &files {
            let content = store.blob(*blob)?;
            let holds = |value: &String| memchr::memmem::find(&content, value.as_bytes()).is_some();
            match str::from_utf8(&content).map(|text| find(removals.place(path), text)) {
                Ok(0) => {}
                Ok(count) => drop(plan.files.insert(path.clone(), count)),
                Err(_) => plan.beyond_reach.extend(values.iter().any(holds).then(|| path.clone())),
            }
            let vaulted = vault::read(store, path)?.into_iter().flat_map(|saved| saved.secrets);
            plan.vaulted += vaulted.filter(|secret| holds_any(&secret.value, &values)).count();
        }
        vault::injected::edit_each(store, |text| {
            plan.vaulted += if automatic { 0 } else { search.occurrences(text).len() };
            false
        })?;
        let (mut chapters, mut renamed) = (Vec::new(), BTreeSet::new());
        store.each_commit(|commit| {
            plan.commits += usize::from(
                find(removals.record_place(&commit.record), &commit.record.prose()) > 0,
            );
            let Some(chapter) = commit.record.chapter() else { return Ok(()) };
            let plans = chapter.proposals().map(|(title, _, document)| (title, document));
            for (title, file) in plans.chain([(&chapter.title, &chapter.file)]) {
                renamed.extend(search.is_in_name(&file.path, title).then(|| file.path.clone()));
            }
            chapters.extend(plan.files.contains_key(&chapter.file.path).then_some(commit));
            Ok(())
        })?;
        let title =
            if automatic { "Remove a secret where it was repeated" } else { "Remove a value" };
        let (title, cuts) = (title.to_owned(), cuts.into_iter().collect());
        plan.tombstone = TombstoneRecord { title, cuts, automatic, ..TombstoneRecord::default() };
        plan.tombstone.id = tombstone_id(&plan.tombstone);
        removals.add(&plan.tombstone);
        chapters.iter().try_for_each(|commit| check_still_parses(store, &removals, commit))?;
        renamed.iter().for_each(|path| rename(&mut plan.tombstone, path));
        Ok(Self { renamed: renamed.into_iter().collect(), values, ..plan })
    }

    pub fn is_empty(&self) -> bool {
        self.tombstone().is_none() && self.vaulted == 0
    }

    pub fn tombstone(&self) -> Option<TombstoneRecord> {
        let tombstone = &self.tombstone;
        (!tombstone.cuts.is_empty() || !tombstone.names.is_empty()).then(|| tombstone.clone())
    }

    /// Takes the values out of the vault, and gives the tombstone that does the rest.
    pub fn begin(&self, store: &Store) -> Result<Vec<TombstoneRecord>> {
        vault::remember_removed(store, &self.values)?;
        let search = Search::new(&self.values, Default::default());
        vault::injected::edit_each(store, |text| {
            let found = search.occurrences(text);
            let marker = secrets::marker(secrets::REMOVED);
            found.iter().rev().for_each(|range| text.replace_range(range.clone(), &marker));
            !found.is_empty()
        })?;
        for file in if self.vaulted > 0 { store.stored_files()? } else { Vec::new() } {
            let before = vault::read(store, &file.path)?;
            let mut after = before.clone();
            after.iter_mut().for_each(|saved| self.take_out_of(saved));
            if after != before {
                vault::write(store, &file.path, &after)?;
            }
        }
        Ok(self.tombstone().into_iter().collect())
    }

    fn take_out_of(&self, saved: &mut VaultEntry) {
        if saved.target != Target::File {
            return saved.secrets.retain(|secret| !holds_any(&secret.value, &self.values));
        }
        // These go by their order alone, and may be the start of a value that was cut short.
        for secret in &mut saved.secrets {
            let is_start = self.values.iter().any(|value| value.starts_with(&secret.value));
            if is_start || holds_any(&secret.value, &self.values) {
                secret.value = secrets::marker(&secret.kind);
            }
        }
    }
}

fn holds_any(text: &str, values: &[String]) -> bool {
    values.iter().any(|value| text.contains(value))
}

/// The part of each range that lies in each line, counted from that line's start, and its text.
fn by_line<'a>(
    text: &'a str,
    ranges: &[Range<usize>],
) -> impl Iterator<Item = (usize, Range<usize>, &'a str)> {
    let last = ranges.last().map_or(0, |range| range.end);
    let mut next_start = 0;
    text[..last].split('\n').enumerate().flat_map(move |(number, line)| {
        let (start, end) = (next_start, next_start + line.len());
        next_start = end + 1;
        ranges[ranges.partition_point(|range| range.end <= start)..]
            .iter()
            .take_while(move |range| range.start < end)
            .map(move |range| (number, range.start.max(start) - start..range.end.min(end) - start))
            .filter(|(_, range)| !range.is_empty())
            .map(move |(number, range)| (number, range.clone(), &line[range]))
    })
}

fn check_still_parses(store: &Store, removals: &Removals, commit: &Commit) -> Result<()> {
    let Record::Chapter(record) = &commit.record else { return Ok(()) };
    let path = &*removals.renamed(&record.file.path);
    let revision = Remover::new(removals).revise(store, commit, &[], false)?;
    let shape = |text: &str| chapter::parse(text).ok().map(|(_, lines)| lines);
    let after = revision.and_then(|mut revision| revision.contents.remove(path));
    let before = shape(&store.text(record.file.blob)?);
    if !record.forgotten && after.is_some_and(|after| shape(&after) == before) {
        return Ok(());
    }
    Err(Error::usage(format!("the value is also part of the structure of {path}"))
        .with_hint("give a longer value, or remove the whole session with `git chapters forget`"))
}
