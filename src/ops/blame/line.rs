//! Whether an edit wrote a line of a file as it is now.
//!
//! Lines move, so their text decides. Where the same text stands in several places, the edit
//! belongs to the place whose neighbours agree with it most.

use std::collections::HashMap;
use std::ops::Range;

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
    /// For each text, the lines that read so.
    places: HashMap<String, Vec<usize>>,
    wanted: Range<usize>,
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
    /// `wanted` counts from 0, and lies within `content`.
    pub fn new(content: &str, wanted: Range<usize>) -> Self {
        let lines = Vec::from_iter(content.lines().map(squeezed));
        let mut places = HashMap::<_, Vec<_>>::new();
        for (at, line) in lines.iter().enumerate() {
            places.entry(line.clone()).or_default().push(at);
        }
        Self { lines, places, wanted }
    }

    /// The number of each wanted line that the edit wrote.
    pub fn fits(&self, edit: &Edit, changes: &[(ChangeTag, &str)]) -> Vec<(usize, Fit)> {
        let kept = changes.iter().filter(|(tag, _)| *tag != ChangeTag::Delete);
        let piece = |(tag, text): &(ChangeTag, &str)| Piece {
            text: squeezed(text),
            is_added: *tag == ChangeTag::Insert,
            open_start: false,
            open_end: false,
        };
        let mut pieces: Vec<_> = kept.map(piece).collect();
        if let Some(last) = pieces.len().checked_sub(1).filter(|_| !edit.old.is_empty()) {
            pieces[0].open_start = true;
            pieces[last].open_end = !edit.new.ends_with('\n');
        }
        self.wanted.clone().filter_map(|at| Some((at + 1, self.fit(&pieces, at)?))).collect()
    }

    fn fit(&self, pieces: &[Piece], place: usize) -> Option<Fit> {
        let line = &self.lines[place];
        let alike = &self.places[line];
        let matching = (0..pieces.len()).filter(|&at| pieces[at].is_in(line));
        // The edit may hold the line twice, once as written and once as mere context.
        let (agreement, is_added, at) = matching
            .map(|at| (self.agreement(pieces, at, place), pieces[at].is_added, at))
            .max()?;
        let (weight, is_intact) = agreement;
        let own = substance(&pieces[at].text);
        let is_telling = own + weight >= TELLING && (is_intact || weight > 0 || alike.len() == 1);
        let is_unique = own > 0 && alike.len() == 1 && pieces[at].text == *line;
        let fits_better = |&twin: &usize| self.agreement(pieces, at, twin).0 > weight;
        if !is_added || !(is_telling || is_unique) || alike.iter().any(fits_better) {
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
