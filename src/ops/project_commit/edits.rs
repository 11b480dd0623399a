//! Whether the lines that an edit wrote are those that a commit adds. This outlasts any rewriting
//! of history, and holds for commits that a person made.

use std::collections::HashSet;

use similar::ChangeTag;

use crate::hosts::tools::Edit;

/// A line with fewer letters and digits could have been written by anyone.
const TELLING: usize = 8;

/// The line without white space, which formatters change, if it says enough.
pub fn telling(line: &str) -> Option<String> {
    let says_enough = line.chars().filter(|c| c.is_alphanumeric()).nth(TELLING - 1).is_some();
    says_enough.then(|| line.split_whitespace().collect())
}

/// Folders are not compared, since the log may come from any checkout.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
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
    pub fn is_in(&self, added: &HashSet<String>) -> bool {
        let is_added = |line: &&String| {
            added.contains(*line)
                || self.ends.contains(line) && added.iter().any(|whole| whole.contains(*line))
        };
        let shared = self.lines.iter().filter(is_added).count();
        shared > 0 && shared * 2 >= self.lines.len() || shared > 2 && shared * 2 >= added.len()
    }
}
