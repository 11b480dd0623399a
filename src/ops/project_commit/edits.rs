//! Whether the lines that an edit wrote are those that a commit adds. This outlasts any rewriting
//! of history, and holds for commits that a person made.

use std::collections::HashSet;

use similar::ChangeTag;

use crate::hosts::tools::Edit;

/// A line with fewer letters and digits could have been written by anyone.
const TELLING: usize = 8;

/// So many new lines must a request have written of a commit, unless fewer are a quarter of it.
/// One or two, such as an import or `return err`, turn up in unrelated commits.
const ENOUGH: usize = 3;

pub fn are_enough(written: usize, added: &[(String, Added)]) -> bool {
    written >= ENOUGH || written * 4 >= added.iter().map(|(_, file)| file.new.len()).sum()
}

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

/// The telling lines that a call wrote to one file.
#[derive(Default)]
pub struct Written {
    lines: HashSet<String>,
    /// A replacement can begin and end in the middle of a line.
    ends: HashSet<String>,
}

impl Written {
    pub fn by(hunks: &[Edit]) -> Self {
        let mut written = Self::default();
        for edit in hunks {
            let added = edit.changes().into_iter().filter(|(tag, _)| *tag == ChangeTag::Insert);
            let ends = [edit.new.lines().next(), edit.new.lines().last()].into_iter().flatten();
            written.lines.extend(added.filter_map(|(_, line)| telling(line)));
            written.ends.extend(ends.filter(|_| !edit.old.is_empty()).filter_map(telling));
        }
        written
    }

    /// Those that are new to the file in `added`, provided that it has half of these lines or, as
    /// when a whole file is written again, these are several and half of it.
    pub fn new_in(&self, added: &Added) -> Vec<String> {
        let among = |lines: &HashSet<String>| {
            let is_part = |end: &String| lines.iter().any(|whole| whole.contains(end));
            let is_among =
                |own: &&String| lines.contains(*own) || self.ends.contains(*own) && is_part(own);
            Vec::from_iter(self.lines.iter().filter(is_among).cloned())
        };
        let shared = among(&added.lines).len();
        let is_in = shared * 2 >= self.lines.len() || shared > 2 && shared * 2 >= added.lines.len();
        if is_in { among(&added.new) } else { Vec::new() }
    }
}
