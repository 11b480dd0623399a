//! Chapters whose bounds and labels were chosen by the user or a model.

use super::cutting::{read_all, within_reach};
use super::steps::StepReader;
use super::writer::ChapterWriter;
use super::{Range, Reach};
use crate::conversation::Step;
use crate::error::{Error, Result};

/// Commits exactly the chapters that `ranges` describe, and returns the rest of the log.
pub fn write(
    ranges: &[Range],
    reach: Reach,
    reader: &mut StepReader<'_>,
    writer: &mut ChapterWriter<'_>,
) -> Result<Vec<Step>> {
    let mut steps = read_all(reader)?;
    let reachable = steps[..within_reach(&steps, reach)]
        .iter()
        .filter(|step| step.entry.kind.is_spoken())
        .count();
    check(ranges, writer.next_entry, writer.next_entry + reachable - 1).map_err(|fault| {
        Error::usage(format!("refused the ranges: {fault}"))
            .with_hint("`git chapters segment` lists the turns that are left, with their numbers")
    })?;
    for range in ranges {
        let mut spoken = steps.iter().enumerate().filter(|(_, step)| step.entry.kind.is_spoken());
        let end = spoken.nth(range.to - range.from + 1).map_or(steps.len(), |(at, _)| at);
        writer.write(steps.drain(..end).collect(), reader.unit(), Some(range))?;
    }
    Ok(steps)
}

fn check(ranges: &[Range], first: usize, last: usize) -> Result<(), String> {
    let mut expected = first;
    for (Range { from, to, .. }, number) in ranges.iter().zip(1..) {
        let fault = match () {
            () if to < from => "is inverted, and so empty".to_owned(),
            () if *from == 0 => "starts at 0, but entries are counted from 1".to_owned(),
            () if *from < expected && number == 1 => {
                format!("overlaps what is archived already, which ends at {}", expected - 1)
            }
            () if *from < expected => {
                format!("overlaps the one before, which ends at {}", expected - 1)
            }
            () if *from > expected => format!("leaves a gap: it must start at {expected}"),
            () if *to > last => format!("goes past the last finished turn, which ends at {last}"),
            () => {
                expected = to + 1;
                continue;
            }
        };
        return Err(format!("range {number} ({from}–{to}) {fault}"));
    }
    if ranges.is_empty() { Err("the list is empty".to_owned()) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn checked(bounds: &[(usize, usize)]) -> Result<(), String> {
        let range = |&(from, to)| Range { from, to, title: String::new(), summary: String::new() };
        check(&Vec::from_iter(bounds.iter().map(range)), 5, 12)
    }

    #[test]
    fn ranges_follow_on_from_what_is_archived() {
        assert_eq!(checked(&[(5, 5), (6, 12)]), Ok(()));
        assert_eq!(checked(&[(5, 8)]), Ok(()));
        for (bounds, fault) in [
            (&[][..], "the list is empty"),
            (&[(7, 6)], "range 1 (7–6) is inverted"),
            (&[(0, 6)], "counted from 1"),
            (&[(4, 6)], "archived already, which ends at 4"),
            (&[(5, 7), (7, 9)], "range 2 (7–9) overlaps the one before"),
            (&[(5, 7), (9, 9)], "must start at 8"),
            (&[(5, 13)], "which ends at 12"),
        ] {
            let said = checked(bounds).unwrap_err();
            assert!(said.contains(fault), "{said}");
        }
    }
}
