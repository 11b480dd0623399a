//! Compares a log with what the store holds, by what was said and by nothing else.
//!
//! Ids, positions and injected context are ignored, so a host's migration of its log is no change.
//! A secret's marker matches any text, so a change of patterns is none either. Nor is a change of
//! readers: they mark what an earlier version missed or doubled, and a speaker may be corrected.

use std::collections::VecDeque;

use super::steps::StepReader;
use crate::conversation::{Entry, Kind, Part, Slot, Step};
use crate::error::Result;
use crate::removal::renames::all_masked;
use crate::secrets;
use crate::store::{Commit, Store};
use crate::transcript;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They part ways after the chapters that matched.
    Differs,
    /// The log is a shorter version, and has nothing to add.
    LogIsShorter,
    /// The log holds the whole branch, and perhaps more.
    BranchIsWhole,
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
    /// Newly read entries aside, so that every version counts alike.
    pub entries: usize,
    pub steps: usize,
}

pub fn compare(
    store: &Store,
    reader: &mut StepReader<'_>,
    tip: &Commit,
    copy_is_marked: bool,
) -> Result<Comparison> {
    let (mut matched, mut likeness) = (None, Likeness::BranchIsWhole);
    reader.repeats = Some(VecDeque::new());
    'chapters: for commit in store.own_chapters(tip)? {
        let Some(chapter) = commit.record.chapter() else { continue };
        for _ in 0..chapter.origin.as_ref().map_or(0, |origin| origin.copied) {
            let next = reader.find(is_required)?.filter(|step| step.copied || !copy_is_marked);
            let Some(after) = next.map(|step| step.index + 1) else { break };
            reader.skip_to(after)?;
        }
        // Only a placeholder's length is known. It is here because its session goes on in private.
        for _ in (chapter.from..=chapter.to).filter(|_| chapter.forgotten) {
            let Some(after) = reader.find(is_spoken)?.map(|step| step.index + 1) else {
                likeness = Likeness::LogIsShorter;
                break 'chapters;
            };
            reader.skip_to(after)?;
        }
        let entries =
            if chapter.forgotten { Vec::new() } else { transcript::expanded(store, chapter)? };
        for stored in entries.iter().filter(|entry| entry.kind.is_spoken()) {
            if !take(reader, stored)? {
                let goes_on = reader.find(is_spoken)?.is_some();
                likeness = if goes_on { Likeness::Differs } else { Likeness::LogIsShorter };
                break 'chapters;
            }
        }
        let last_spoken = entries.iter().rposition(|entry| entry.kind.is_spoken());
        for stored in &entries[last_spoken.map_or(0, |at| at + 1)..] {
            // Earlier versions kept a summary as injected text, and a record raw that is now read.
            let is_it = |step: &Step| match (stored.kind, step.entry.kind) {
                (Kind::Injected, Kind::Summary) => true,
                (Kind::Raw, _) if step.newly_read => true,
                (stored, fresh) => stored == fresh,
            };
            let next = reader.find(|step| is_it(step) || is_spoken(step))?;
            if let Some(after) = next.filter(|step| is_it(step)).map(|step| step.index + 1) {
                reader.skip_to(after)?;
            }
        }
        matched = Some((commit, reader.position()));
    }
    reader.repeats = None;
    Ok(Comparison { likeness, matched })
}

/// Moves past the log's next entry if it is `stored`. True also if the log accounts for it otherwise.
fn take(reader: &mut StepReader<'_>, stored: &Entry) -> Result<bool> {
    // A host may show only with its next record that a reply was its own compaction summary.
    let is_unspoken = |stored: &Entry, Step { entry: fresh, .. }: &Step| {
        !fresh.kind.is_spoken()
            && stored.texts().next().is_some()
            && same_text(&stored.texts().collect::<String>(), &fresh.texts().collect::<String>())
    };
    for is_it in [is_same_step, is_unspoken] {
        let next = reader.find(|step| is_required(step) || is_it(stored, step))?;
        if let Some(after) = next.filter(|step| is_it(stored, step)).map(|step| step.index + 1) {
            reader.skip_to(after)?;
            return Ok(true);
        }
    }
    let repeats = reader.repeats.get_or_insert_default();
    let at = repeats.iter().position(|repeat| same(stored, repeat));
    Ok(at.and_then(|at| repeats.remove(at)).is_some())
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
            let next = reader.find(|step| is_required(step) || is_same_step(stored, step))?;
            let Some(step) = next.filter(|step| step.copied || !is_marked) else {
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
                    entries: copy.entries + usize::from(!step.newly_read),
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

/// Whether every version would have archived this step.
fn is_required(step: &Step) -> bool {
    is_spoken(step) && !step.newly_read
}

/// A script may print just what its call returned, and a prompt may repeat an answer. In a chapter
/// of format 1, the second of these must not be taken for the first.
fn is_same_step(stored: &Entry, step: &Step) -> bool {
    let shape = |entry: &Entry| (entry.label.is_some(), entry.call.is_some());
    let fresh = &step.entry;
    // What a script's call adds depends on what the script went on to print.
    let is_its_result = (stored.kind, fresh.kind) == (Kind::Result, Kind::Result)
        && stored.call.is_some()
        && stored.call == fresh.call;
    match step.newly_read {
        true => shape(stored) == shape(fresh) && (is_its_result || same(stored, fresh)),
        false => same(stored, fresh),
    }
}

fn same(stored: &Entry, fresh: &Entry) -> bool {
    let label = |entry: &Entry| entry.label.clone().unwrap_or_default();
    (stored.kind == fresh.kind || (stored.kind, fresh.kind) == (Kind::Human, Kind::Report))
        && (stored.kind != Kind::Call || same_text(&label(stored), &label(fresh)))
        && same_words(stored, fresh)
}

/// Side files and attachments come and go, so they are left out.
fn same_words(stored: &Entry, fresh: &Entry) -> bool {
    fn words(entry: &Entry) -> Vec<(&Slot, &str)> {
        let is_said =
            |part: &&Part| !matches!(part.slot, Slot::Media(_) | Slot::Original | Slot::Citations);
        entry
            .parts
            .iter()
            .filter(is_said)
            .filter_map(|part| Some((&part.slot, part.as_text()?)))
            .collect()
    }
    // Earlier versions rounded numbers.
    let is_rounded = |a: &str, b: &str| {
        a.contains(['.', 'e']) && a.parse::<f64>().is_ok_and(|a| b.parse() == Ok(a))
    };
    let agree = |stored: &[(&Slot, &str)], fresh: &[(&Slot, &str)]| {
        stored.len() == fresh.len()
            && stored.iter().zip(fresh).all(|(&(slot, stored), &(_, fresh))| {
                same_text(stored, fresh)
                    || matches!(slot, Slot::Literal(_)) && is_rounded(stored, fresh)
            })
    };
    // A log that was saved again may have its keys in another order.
    fn by_path<'a>(mut words: Vec<(&'a Slot, &'a str)>) -> Vec<(&'a Slot, &'a str)> {
        words.sort_by_key(|&(slot, _)| match slot {
            Slot::Argument(path) | Slot::Literal(path) => path.as_str(),
            _ => "",
        });
        words
    }
    let (is_call, stored, fresh) = (stored.kind == Kind::Call, words(stored), words(fresh));
    agree(&stored, &fresh) || is_call && agree(&by_path(stored), &by_path(fresh))
}

fn same_text(stored: &str, fresh: &str) -> bool {
    stored == fresh
        || secrets::could_be(stored, fresh)
        || secrets::could_be(&all_masked(stored), &all_masked(fresh))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_calls_arguments_may_come_in_any_order() {
        let call = |input| Entry::tool_call(None, "Edit", input);
        let stored = call(json!({"old": "a", "new": "b"}));
        assert!(same(&stored, &call(json!({"new": "b", "old": "a"}))));
        assert!(!same(&stored, &call(json!({"new": "c", "old": "a"}))));
    }
}
