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
    pub tombstone: String,
    /// Whether it takes a whole value.
    pub is_whole: bool,
}

impl Gap {
    pub fn new(range: Range<usize>, tombstone: &str, is_whole: bool) -> Self {
        let (marker, tombstone) = (secrets::marker(&kind(tombstone)), tombstone.to_owned());
        Self { start: range.start, end: range.end, marker, tombstone, is_whole }
    }
}

/// What the markers of `tombstone` are called.
pub fn kind(tombstone: &str) -> String {
    format!("removed-{}", tombstone.get(tombstone.len().saturating_sub(4)..).unwrap_or_default())
}

/// The gaps that a line had not had, each with the text that it took.
pub type Taken<'a> = Vec<(&'a Gap, &'a str)>;

/// `line`, which has had any of `gaps`, with all of them. `None` if they do not fit it.
pub fn apply<'a>(line: &'a str, gaps: &'a [Gap]) -> Option<(String, Taken<'a>)> {
    let (mut out, mut rest, mut taken) = (String::new(), line, Taken::new());
    // Both count bytes of the first version: how many are read, and how many are to be hidden.
    let (mut read, mut hidden) = (0, 0_usize);
    for gap in gaps {
        let text;
        (text, rest) = rest.split_at_checked(gap.start.saturating_sub(read))?;
        out.push_str(text.get(hidden.saturating_sub(read).min(text.len())..)?);
        read += text.len();
        if let Some(after) = rest.strip_prefix(&gap.marker) {
            (rest, read) = (after, read.max(gap.end));
        } else if read == gap.start {
            taken.extend(rest.get(..gap.end.saturating_sub(read)).map(|text| (gap, text)));
        }
        out.push_str(&gap.marker);
        hidden = hidden.max(gap.end);
    }
    Some((out + rest.get(hidden.saturating_sub(read)..)?, taken))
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
        let gaps = [
            Gap::new(3..9, "aaaa", true),
            Gap::new(6..13, "bbbb", true),
            Gap::new(17..21, "cccc", true),
        ];
        let all = "ab [REDACTED:removed-aaaa][REDACTED:removed-bbbb] cd [REDACTED:removed-cccc] é";
        for subset in 0..8 {
            let had = (0..3).filter(|bit| subset >> bit & 1 == 1).map(|bit| gaps[bit].clone());
            let partly = apply(line, &had.collect::<Vec<_>>()).unwrap().0;
            assert_eq!(apply(&partly, &gaps).unwrap().0, all, "from {partly}");
        }
        let taken = apply(line, &gaps).unwrap().1.into_iter().map(|(_, text)| text);
        assert_eq!(Vec::from_iter(taken), ["012345", "3456789", "wxyz"]);
        let at = all.find("cd").unwrap();
        assert_eq!(as_first_archived(at..at + 2, &gaps), 14..16);
    }

    #[test]
    fn a_cut_that_does_not_fit_is_not_made() {
        assert_eq!(apply("é", &[Gap::new(1..2, "aaaa", true)]), None);
        assert_eq!(apply("ab", &[Gap::new(1..9, "aaaa", true)]), None);
    }
}
