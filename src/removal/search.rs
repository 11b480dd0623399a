//! Where values stand in a text or a file's name, in any spelling and even cut short.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::renames;
use crate::chapter::label;
use crate::chapter::names::{self, FOLDER};
use crate::secrets;
use crate::text::one_line;

/// Less of a value than this, where a title or the head of an artifact was cut short, is left.
const SHORTEST_FRAGMENT: usize = 6;

pub struct Search<'a> {
    spellings: Vec<String>,
    /// Finds how each of those opens.
    openings: AhoCorasick,
    /// The values as a file's name would hold them.
    slugs: Vec<String>,
    /// The names of the archive's files, which are renamed rather than cut.
    names: HashSet<&'a str>,
}

impl<'a> Search<'a> {
    pub fn new(values: &[String], names: HashSet<&'a str>) -> Self {
        let spellings = BTreeSet::from_iter(values.iter().flat_map(|value| spellings(value)));
        let spellings = Vec::from_iter(spellings.into_iter().filter(|it| !it.is_empty()));
        let openings = spellings.iter().map(|it| &it[..it.ceil_char_boundary(SHORTEST_FRAGMENT)]);
        let openings = AhoCorasick::new(openings).expect("the patterns are short");
        let slug = |value: &String| {
            let words = value.split(|c: char| !c.is_ascii_alphanumeric());
            Vec::from_iter(words.filter(|word| !word.is_empty())).join("-").to_ascii_lowercase()
        };
        let slugs = values.iter().map(slug).filter(|slug| slug.len() >= SHORTEST_FRAGMENT);
        Self { spellings, openings, slugs: slugs.collect(), names }
    }

    /// Whether the file at `path`, which was named after `title`, has any of a value in its name.
    pub fn is_in_name(&self, path: &str, title: &str) -> bool {
        let Some(words) = renames::title_words(path).next() else { return false };
        let before = |found: &Range<usize>| names::slug(&title[..found.start]);
        let reaches_value = |before: String| !before.starts_with(&path[words.start..=words.end]);
        renames::all_masked(path) != path
            && (self.occurrences(title).first().map(before).is_some_and(reaches_value)
                || self.slugs.iter().any(|slug| path[words.clone()].contains(slug)))
    }

    /// In order and apart. Markers and citations are left whole.
    pub fn occurrences(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for opening in self.openings.find_overlapping_iter(text) {
            let (start, spelling) = (opening.start(), &self.spellings[opening.pattern()]);
            let same = text[start..].chars().zip(spelling.chars()).take_while(|(a, b)| a == b);
            let end = start + same.map(|(character, _)| character.len_utf8()).sum::<usize>();
            let short = text[..end].trim_end().len();
            if end - start == spelling.len() {
                found.push(start..end);
            } else if short > start
                && ["…", " […]", "\n```"].iter().any(|cut| text[short..].starts_with(cut))
            {
                found.push(start..short);
            }
        }
        if found.is_empty() {
            return found;
        }
        let citation = |(start, _): (usize, &str)| {
            let in_path = |c: char| c.is_ascii_alphanumeric() || "-./".contains(c);
            start..text.len() - text[start..].trim_start_matches(in_path).len()
        };
        let is_stored =
            |words: &Range<usize>| self.names.contains(renames::name_at(text, words.clone()));
        let names = renames::title_words(text).filter(is_stored);
        let citations = text.match_indices(FOLDER).map(citation);
        let kept = merged(secrets::markers(text).chain(citations).chain(names).collect());
        found.retain(|range| {
            let next = kept.get(kept.partition_point(|kept| kept.end <= range.start));
            next.is_none_or(|kept| kept.start >= range.end)
        });
        merged(found)
    }
}

fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        kept.end = if overlaps { kept.end.max(next.end) } else { kept.end };
        overlaps
    });
    ranges
}

/// As it is, as a title has it, and as front matter and logged JSON quote it. The lines
/// of a longer value also turn up alone: numbered, in a diff, or as a title.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let lines = value.lines().map(str::trim).filter(|line| line.len() > SHORTEST_FRAGMENT);
    let quoted = serde_json::Value::from(value).to_string();
    let plain = Some(label::without_markup(value)).filter(|plain| plain.len() >= SHORTEST_FRAGMENT);
    let titled = one_line(plain.as_deref().unwrap_or(value));
    let (flat, quoted) = (one_line(value), quoted[1..quoted.len() - 1].to_owned());
    [value.to_owned(), flat, label::capitalised(&titled), titled, quoted]
        .into_iter()
        .chain(lines.map(str::to_owned))
}
