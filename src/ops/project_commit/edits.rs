//! Whether the lines that an edit wrote are those that a commit adds. This outlasts any rewriting
//! of history, and holds for commits that a person made.

use std::collections::HashSet;

use similar::ChangeTag;

use crate::hosts::tools::Edit;

/// A line with fewer letters and digits could have been written by anyone.
const TELLING: usize = 8;

/// The line without white space, which formatters change, if it says enough.
fn telling(line: &str) -> Option<String> {
    let says_enough = line.chars().filter(|c| c.is_alphanumeric()).nth(TELLING - 1).is_some();
    says_enough.then(|| line.split_whitespace().collect())
}

/// Folders are not compared, since the log may come from any checkout.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The telling lines that a commit adds to one file.
pub struct Added {
    lines: HashSet<String>,
    /// Those that the file did not have already. The others may be any earlier edit's.
    new: HashSet<String>,
}

impl Added {
    pub fn by(hunks: &str) -> Self {
        let marked = |marks: &'static [char]| {
            hunks.lines().filter_map(move |line| telling(line.strip_prefix(marks)?))
        };
        let lines = HashSet::from_iter(marked(&['+']));
        let mut new = lines.clone();
        for old in marked(&[' ', '-']) {
            new.remove(&old);
        }
        Self { lines, new }
    }
}

pub struct Written {
    lines: HashSet<String>,
    /// A replacement can begin and end in the middle of a line.
    ends: Vec<String>,
}

impl Written {
    pub fn by(edit: &Edit) -> Self {
        let added = edit.changes().into_iter().filter(|(tag, _)| *tag == ChangeTag::Insert);
        let ends = [edit.new.lines().next(), edit.new.lines().last()].into_iter().flatten();
        Self {
            lines: added.filter_map(|(_, line)| telling(line)).collect(),
            ends: ends.filter(|_| !edit.old.is_empty()).filter_map(telling).collect(),
        }
    }

    /// Whether `added` has half of these lines or, as when a whole file is written again, these
    /// are several and half of `added`.
    pub fn is_in(&self, added: &Added) -> bool {
        let among = |lines: &HashSet<String>| {
            let is_part = |end: &String| lines.iter().any(|whole| whole.contains(end));
            let is_among =
                |own: &&String| lines.contains(*own) || self.ends.contains(own) && is_part(own);
            self.lines.iter().filter(is_among).count()
        };
        let shared = among(&added.lines);
        (shared * 2 >= self.lines.len() || shared > 2 && shared * 2 >= added.lines.len())
            && among(&added.new) > 0
    }
}
