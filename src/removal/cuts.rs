//! Takes stretches out of lines, in such a way that removals made on several machines at once can
//! be applied in any order, any number of times, with one result.
//!
//! A cut is counted in the line as it was first archived, and its marker names its tombstone. So a
//! line itself shows which cuts it has had, and no cut holds anything of what it removed. Lines are
//! never joined, so every citation of a line stays true.

use std::ops::Range;

use crate::secrets;

/// A cut in one line. Lists of them are kept sorted.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    start: usize,
    end: usize,
    marker: String,
}

impl Gap {
    pub fn new(range: Range<usize>, tombstone: &str) -> Self {
        let digits = tombstone.get(tombstone.len().saturating_sub(4)..).unwrap_or_default();
        let marker = secrets::marker(&format!("removed-{digits}"));
        Self { start: range.start, end: range.end, marker }
    }
}

/// `line`, which has had any of `gaps`, with all of them. `None` if they do not fit it.
pub fn apply(line: &str, gaps: &[Gap]) -> Option<String> {
    let (mut out, mut rest) = (String::new(), line);
    // Both count bytes of the first version: how many are read, and how many are to be hidden.
    let (mut read, mut hidden) = (0, 0_usize);
    for gap in gaps {
        let text;
        (text, rest) = rest.split_at_checked(gap.start.saturating_sub(read))?;
        out.push_str(text.get(hidden.saturating_sub(read).min(text.len())..)?);
        read += text.len();
        if let Some(after) = rest.strip_prefix(&gap.marker) {
            (rest, read) = (after, read.max(gap.end));
        }
        out.push_str(&gap.marker);
        hidden = hidden.max(gap.end);
    }
    Some(out + rest.get(hidden.saturating_sub(read)..)?)
}

/// Where `range`, in a line that has had all of `gaps`, was in its first version.
pub fn as_first_archived(range: Range<usize>, gaps: &[Gap]) -> Range<usize> {
    let (mut now, mut first) = (0, 0);
    for gap in gaps {
        let marker_at = now + gap.start.saturating_sub(first);
        if range.start < marker_at + gap.marker.len() {
            break;
        }
        (now, first) = (marker_at + gap.marker.len(), first.max(gap.end));
    }
    range.start - now + first..range.end - now + first
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_agree_in_any_order_even_when_they_overlap() {
        let line = "ab 0123456789 cd wxyz é";
        let gaps = [Gap::new(3..9, "aaaa"), Gap::new(6..13, "bbbb"), Gap::new(17..21, "cccc")];
        let all = "ab [REDACTED:removed-aaaa][REDACTED:removed-bbbb] cd [REDACTED:removed-cccc] é";
        for subset in 0..8 {
            let had = (0..3).filter(|bit| subset >> bit & 1 == 1).map(|bit| gaps[bit].clone());
            let partly = apply(line, &had.collect::<Vec<_>>()).unwrap();
            assert_eq!(apply(&partly, &gaps).unwrap(), all, "from {partly}");
        }
        let at = all.find("cd").unwrap();
        assert_eq!(as_first_archived(at..at + 2, &gaps), 14..16);
    }

    #[test]
    fn a_cut_that_does_not_fit_is_not_made() {
        assert_eq!(apply("é", &[Gap::new(1..2, "aaaa")]), None);
        assert_eq!(apply("ab", &[Gap::new(1..9, "aaaa")]), None);
    }
}
