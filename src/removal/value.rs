//! Takes values out of everything that is already archived.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::Serialize;

use super::cuts;
use super::revise::Remover;
use super::tombstones::{Removals, place, record_place, tombstone_id};
use crate::chapter::{self, names::FOLDER};
use crate::error::{Error, Result};
use crate::secrets;
use crate::store::record::{Cut, Record, TombstoneRecord};
use crate::store::{Commit, Reviser, Store};
use crate::text::one_line;
use crate::vault;

/// Less of a value than this, where a title or the head of an artifact was cut short, is left.
const SHORTEST_FRAGMENT: usize = 6;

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
    /// The files that hold one where it cannot be taken out: in their name, or in binary content.
    pub beyond_reach: Vec<String>,
    #[serde(skip)]
    values: Vec<String>,
    #[serde(skip)]
    tombstone: TombstoneRecord,
}

impl Redaction {
    pub fn plan(store: &Store, values: Vec<String>) -> Result<Self> {
        let mut removals = Removals::of(store)?;
        let spellings: BTreeSet<String> =
            values.iter().flat_map(|value| spellings(value)).collect();
        let (mut plan, mut cuts) = (Self::default(), BTreeSet::new());
        let mut find = |place: String, text: &str| {
            let found = occurrences(text, &spellings);
            cuts.extend(by_line(text, &found).map(|(line, range)| {
                let gaps = removals.gaps.get(&place).and_then(|lines| lines.get(&line));
                let Range { start, end } =
                    cuts::as_first_archived(range, gaps.map_or(&[], |gaps| gaps));
                Cut { place: place.clone(), line, start, end }
            }));
            found.len()
        };
        for file in store.stored_files()? {
            let content = store.blob(file.blob)?;
            let holds = |value: &String| memchr::memmem::find(&content, value.as_bytes()).is_some();
            let mut is_beyond_reach = values.iter().any(|value| is_in_name(&file.path, value));
            match str::from_utf8(&content).map(|text| find(place(&file.path), text)) {
                Ok(0) => {}
                Ok(count) => drop(plan.files.insert(file.path.clone(), count)),
                Err(_) => is_beyond_reach |= values.iter().any(holds),
            }
            let vaulted =
                vault::read(store, &file.path)?.into_iter().flat_map(|hidden| hidden.secrets);
            plan.vaulted += vaulted.filter(|secret| holds_any(&secret.value, &values)).count();
            plan.beyond_reach.extend(is_beyond_reach.then_some(file.path));
        }
        let mut chapters = Vec::new();
        store.each_commit(|commit| {
            plan.commits +=
                usize::from(find(record_place(&commit.record), &commit.record.prose()) > 0);
            let chapter =
                commit.record.chapter().filter(|own| plan.files.contains_key(&own.file.path));
            chapters.extend(chapter.is_some().then_some(commit));
            Ok(())
        })?;
        plan.tombstone.title = "Remove a value".to_owned();
        plan.tombstone.cuts = cuts.into_iter().collect();
        plan.tombstone.id = tombstone_id(&plan.tombstone);
        removals.add(&plan.tombstone);
        chapters.iter().try_for_each(|commit| check_still_parses(store, &removals, commit))?;
        Ok(Self { values, ..plan })
    }

    pub fn is_empty(&self) -> bool {
        self.tombstone.cuts.is_empty() && self.vaulted == 0
    }

    /// Takes the values out of the vault, and gives the tombstone that does the rest.
    pub fn begin(&self, store: &Store) -> Result<Vec<TombstoneRecord>> {
        vault::remember_removed(store, &self.values)?;
        for file in if self.vaulted > 0 { store.stored_files()? } else { Vec::new() } {
            let before = vault::read(store, &file.path)?;
            let mut after = before.clone();
            for hidden in &mut after {
                hidden.secrets.retain(|secret| !holds_any(&secret.value, &self.values));
            }
            if after != before {
                vault::write(store, &file.path, &after)?;
            }
        }
        let has_cuts = !self.tombstone.cuts.is_empty();
        Ok(has_cuts.then(|| self.tombstone.clone()).into_iter().collect())
    }
}

fn holds_any(text: &str, values: &[String]) -> bool {
    values.iter().any(|value| text.contains(value))
}

/// As it is, as a title has it, and as front matter and logged JSON quote it. The lines
/// of a longer value also turn up alone: numbered, in a diff, or as a title.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let lines = value.lines().map(str::trim).filter(|line| line.len() > SHORTEST_FRAGMENT);
    let quoted = serde_json::Value::from(value).to_string();
    [value.to_owned(), one_line(value), quoted[1..quoted.len() - 1].to_owned()]
        .into_iter()
        .chain(lines.map(str::to_owned))
}

fn is_in_name(path: &str, value: &str) -> bool {
    let words = value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.len() >= SHORTEST_FRAGMENT && path.contains(&slug)
}

/// In order and apart. Markers and citations are left whole.
fn occurrences(text: &str, spellings: &BTreeSet<String>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for spelling in spellings.iter().filter(|spelling| !spelling.is_empty()) {
        let opening = &spelling[..spelling.ceil_char_boundary(SHORTEST_FRAGMENT)];
        let mut from = 0;
        while let Some(start) = text[from..].find(opening).map(|at| from + at) {
            let same = text[start..].chars().zip(spelling.chars()).take_while(|(a, b)| a == b);
            let length: usize = same.map(|(character, _)| character.len_utf8()).sum();
            let length = if length < spelling.len() {
                text[start..start + length].trim_end().len()
            } else {
                length
            };
            let rest = &text[start + length..];
            if length == spelling.len() || rest.starts_with('…') || rest.starts_with("\n```") {
                found.push(start..start + length);
            }
            from = text.ceil_char_boundary(start + 1);
        }
    }
    if found.is_empty() {
        return found;
    }
    let citation = |(start, _): (usize, &str)| {
        let in_path = |c: char| c.is_ascii_alphanumeric() || "-./".contains(c);
        start..text.len() - text[start..].trim_start_matches(in_path).len()
    };
    let kept: Vec<_> =
        secrets::markers(text).chain(text.match_indices(FOLDER).map(citation)).collect();
    found.retain(|range| !kept.iter().any(|kept| kept.start < range.end && range.start < kept.end));
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    found
}

/// The part of each range that lies in each line, counted from that line's start.
fn by_line(text: &str, ranges: &[Range<usize>]) -> impl Iterator<Item = (usize, Range<usize>)> {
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
    })
}

fn check_still_parses(store: &Store, removals: &Removals, commit: &Commit) -> Result<()> {
    let Record::Chapter(record) = &commit.record else { return Ok(()) };
    let path = &record.file.path;
    let revision = Remover::new(removals).revise(store, commit, &[])?;
    let shape = |text: &str| chapter::parse(text).ok().map(|(_, lines)| lines);
    let after = revision.and_then(|mut revision| revision.contents.remove(path));
    let before = shape(&store.text(record.file.blob)?);
    if !record.forgotten && after.is_some_and(|after| shape(&after) == before) {
        return Ok(());
    }
    Err(Error::usage(format!("the value is also part of the structure of {path}"))
        .with_hint("give a longer value, or remove the whole session with `git chapters forget`"))
}
