//! Whether an edit wrote one line of a file as it is now.
//!
//! Lines move, so their text decides. Where the same text stands in several places, the edit
//! belongs to the place whose neighbours agree with it most.

use similar::ChangeTag;

use crate::hosts::tools::Edit;

/// A line with fewer letters and digits, such as `}` or `else`, says nothing by itself.
const TELLING: usize = 6;

/// How many lines on each side are compared.
const REACH: usize = 40;

/// How many lines may have been put in or changed before the comparison stops.
const SLACK: usize = 3;

pub struct Sought {
    /// The file, without white space, which formatters change.
    lines: Vec<String>,
    at: usize,
    /// The other lines that read the same.
    twins: Vec<usize>,
}

/// How well an edit accounts for a line. A greater one is likelier.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// The edit gave only a part of the line.
    Piece,
    /// The lines around it have changed since, and this much of them still agrees.
    Disturbed(usize),
    /// What the edit wrote around it is still there.
    Intact,
}

/// A line of an edit's new text.
struct Piece {
    text: String,
    is_added: bool,
    /// A replacement can begin and end in the middle of a line.
    open_start: bool,
    open_end: bool,
}

impl Sought {
    /// `None` if the file has no such line.
    pub fn new(content: &str, number: usize) -> Option<Self> {
        let (lines, at) =
            (content.lines().map(squeezed).collect::<Vec<_>>(), number.checked_sub(1)?);
        let text = lines.get(at)?;
        let twins =
            (0..lines.len()).filter(|&other| other != at && lines[other] == *text).collect();
        Some(Self { lines, at, twins })
    }

    pub fn fit(&self, edit: &Edit, changes: &[(ChangeTag, &str)]) -> Option<Fit> {
        let kept = changes.iter().filter(|(tag, _)| *tag != ChangeTag::Delete);
        let piece = |(tag, text): &(ChangeTag, &str)| Piece {
            text: squeezed(text),
            is_added: *tag == ChangeTag::Insert,
            open_start: false,
            open_end: false,
        };
        let mut pieces: Vec<_> = kept.map(piece).collect();
        if !edit.old.is_empty() {
            pieces.first_mut()?.open_start = true;
            pieces.last_mut()?.open_end = !edit.new.ends_with('\n');
        }
        let line = &self.lines[self.at];
        let matching = (0..pieces.len()).filter(|&at| pieces[at].is_in(line));
        // The edit may hold the line twice, once as written and once as mere context.
        let (agreement, is_added, at) = matching
            .map(|at| (self.agreement(&pieces, at, self.at), pieces[at].is_added, at))
            .max()?;
        let (weight, is_intact) = agreement;
        let own = substance(&pieces[at].text);
        let is_telling =
            own + weight >= TELLING && (is_intact || weight > 0 || self.twins.is_empty());
        let is_unique = own > 0 && self.twins.is_empty() && pieces[at].text == *line;
        let fits_better = |&twin: &usize| self.agreement(&pieces, at, twin).0 > weight;
        if !is_added || !(is_telling || is_unique) || self.twins.iter().any(fits_better) {
            return None;
        }
        Some(match (is_intact, pieces[at].text == *line || weight > 0) {
            (_, false) => Fit::Piece,
            (false, _) => Fit::Disturbed(weight),
            (true, _) => Fit::Intact,
        })
    }

    /// With `piece` laid on `line`: the substance of the neighbours that agree, and whether all do.
    fn agreement(&self, pieces: &[Piece], piece: usize, line: usize) -> (usize, bool) {
        let above = self.side(pieces[..piece].iter().rev(), (0..line).rev());
        let below = self.side(pieces[piece + 1..].iter(), line + 1..self.lines.len());
        (above.0 + below.0, above.1 && below.1)
    }

    fn side<'a>(
        &self,
        pieces: impl Iterator<Item = &'a Piece>,
        mut lines: impl Iterator<Item = usize> + Clone,
    ) -> (usize, bool) {
        let (mut weight, mut is_intact, mut misses) = (0, true, 0);
        for piece in pieces.take(REACH) {
            let found = lines.clone().take(SLACK).position(|line| piece.is_in(&self.lines[line]));
            is_intact &= found == Some(0);
            match found {
                Some(skipped) => {
                    lines.nth(skipped);
                    // An unbroken run says more than lines that agree beyond a change.
                    weight += substance(&piece.text) * if is_intact { 2 } else { 1 };
                }
                None if misses == SLACK => break,
                None => misses += 1,
            }
        }
        (weight, is_intact)
    }
}

impl Piece {
    fn is_in(&self, line: &str) -> bool {
        match (self.open_start, self.open_end) {
            (false, false) => line == self.text,
            (true, false) => line.ends_with(&self.text),
            (false, true) => line.starts_with(&self.text),
            (true, true) => line.contains(&self.text),
        }
    }
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}

fn substance(text: &str) -> usize {
    text.chars().filter(|character| character.is_alphanumeric()).count()
}
