//! Compares a log with what the store holds, by what was said and by nothing else.
//!
//! Ids, positions and injected context are ignored, so a host's migration of its log is no change.
//! A secret's marker matches any text, so a change of patterns is none either.

use super::steps::StepReader;
use crate::conversation::{Entry, Kind, Part, Slot, Step};
use crate::error::Result;
use crate::secrets;
use crate::store::{Commit, Store};
use crate::transcript;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They part ways after the chapters that matched.
    Differs,
    /// The log is a shorter version, and has nothing to add.
    LogIsShorter,
    /// The log holds the whole line, and perhaps more.
    LineIsWhole,
}

pub struct Comparison {
    pub likeness: Likeness,
    /// The last chapter that matched whole, and how many steps of the log lead up to its end.
    pub matched: Option<(Commit, usize)>,
}

/// How much of a log is a copy of another session.
pub struct Copy {
    /// The chapter where the copy ends, and the number of its last entry that was copied.
    pub left: Option<(Commit, usize)>,
    pub entries: usize,
    pub steps: usize,
}

pub fn compare(
    store: &Store,
    reader: &mut StepReader<'_>,
    tip: &Commit,
    copy_is_marked: bool,
) -> Result<Comparison> {
    let mut matched = None;
    for commit in store.own_chapters(tip)? {
        let Some(chapter) = commit.record.chapter() else { continue };
        for _ in 0..chapter.origin.as_ref().map_or(0, |origin| origin.copied) {
            let Some(step) = reader.find(is_spoken)?.filter(|step| step.copied || !copy_is_marked)
            else {
                break;
            };
            let after = step.index + 1;
            reader.skip_to(after)?;
        }
        let entries = transcript::expanded(store, chapter)?;
        for stored in entries.iter().filter(|entry| entry.kind.is_spoken()) {
            let after =
                match reader.find(|step| is_spoken(step) || became_a_summary(stored, step))? {
                    Some(step) if same(stored, &step.entry) || became_a_summary(stored, step) => {
                        step.index + 1
                    }
                    Some(_) => return Ok(Comparison { likeness: Likeness::Differs, matched }),
                    None => return Ok(Comparison { likeness: Likeness::LogIsShorter, matched }),
                };
            reader.skip_to(after)?;
        }
        for _ in entries.iter().rev().take_while(|entry| !entry.kind.is_spoken()) {
            if reader.find(|_| true)?.is_some_and(|step| !is_spoken(step)) {
                reader.skip_to(reader.position() + 1)?;
            }
        }
        matched = Some((commit, reader.position()));
    }
    Ok(Comparison { likeness: Likeness::LineIsWhole, matched })
}

/// Finds the log's opening in the conversation that ends at `parent`. A host leaves rewound and
/// compacted turns out of its copy, so entries of the parent may be passed over.
pub fn find_copy(
    store: &Store,
    reader: &mut StepReader<'_>,
    parent: &Commit,
    is_marked: bool,
) -> Result<Copy> {
    let mut copy = Copy { left: None, entries: 0, steps: 0 };
    for slice in transcript::slices(store, parent)? {
        let entries = slice.trim(transcript::expanded(store, slice.chapter())?);
        for (stored, number) in
            entries.iter().filter(|entry| entry.kind.is_spoken()).zip(slice.chapter().from..)
        {
            let Some(step) = reader.find(is_spoken)?.filter(|step| step.copied || !is_marked)
            else {
                return Ok(copy);
            };
            // With no mark, only its time tells the fork's own "go on" from a later one of the parent's.
            let second = |entry: &Entry| entry.time.map(|time| time.as_second());
            if same(stored, &step.entry)
                && (is_marked
                    || stored.kind != Kind::Human
                    || second(stored) == second(&step.entry))
            {
                copy = Copy {
                    left: Some((slice.commit.clone(), number)),
                    entries: copy.entries + 1,
                    steps: step.index + 1,
                };
                reader.skip_to(copy.steps)?;
            }
        }
    }
    Ok(copy)
}

fn is_spoken(step: &Step) -> bool {
    step.entry.kind.is_spoken()
}

/// A host may show only with its next record that a reply was its own compaction summary.
fn became_a_summary(stored: &Entry, step: &Step) -> bool {
    stored.kind == Kind::Assistant
        && step.entry.kind == Kind::Injected
        && same_words(stored, &step.entry)
}

fn same(stored: &Entry, fresh: &Entry) -> bool {
    stored.kind == fresh.kind
        && (stored.kind != Kind::Call
            || stored.label == fresh.label
            || stored
                .label
                .as_ref()
                .zip(fresh.label.as_ref())
                .is_some_and(|(stored, fresh)| secrets::could_be(stored, fresh)))
        && same_words(stored, fresh)
}

/// Side files and attachments come and go, so they are left out.
fn same_words(stored: &Entry, fresh: &Entry) -> bool {
    fn words(entry: &Entry) -> Vec<&str> {
        entry
            .parts
            .iter()
            .filter(|part| !matches!(part.slot, Slot::Media(_) | Slot::Original))
            .filter_map(Part::as_text)
            .collect()
    }
    let (stored, fresh) = (words(stored), words(fresh));
    stored.len() == fresh.len()
        && stored
            .iter()
            .zip(fresh)
            .all(|(stored, fresh)| *stored == fresh || secrets::could_be(stored, fresh))
}
