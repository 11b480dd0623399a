//! The `*** Begin Patch` format of the `apply_patch` tool.

use super::change::{Change, Edit};

const BEGIN: &str = "*** Begin Patch";
const MOVE: &str = "*** Move to: ";
const FILE_HEADERS: [(&str, Change); 4] = [
    ("*** Add File: ", Change::Added),
    ("*** Update File: ", Change::Changed),
    ("*** Delete File: ", Change::Deleted),
    (MOVE, Change::Added),
];

pub fn is_in(text: &str) -> bool {
    text.contains(BEGIN)
}

/// One edit for each hunk, with the lines of context that it gives. A file that is only deleted or
/// moved has one empty edit.
pub fn edits(text: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    let mut inside = false;
    for line in text.lines() {
        if !inside || line.starts_with("*** End Patch") {
            inside = line.trim_end().ends_with(BEGIN);
        } else if let Some((start, change)) =
            FILE_HEADERS.into_iter().find(|(start, _)| line.starts_with(start))
        {
            if let Some(moved) = edits.last_mut().filter(|_| start == MOVE) {
                moved.change = Change::Deleted;
            }
            let path = line[start.len()..].trim().to_owned();
            edits.push(Edit { path, change, ..Edit::default() });
        } else if let Some(edit) = edits.last_mut() {
            match line.split_at_checked(1) {
                Some(("-", removed)) => edit.old.extend([removed, "\n"]),
                Some(("+", added)) => edit.new.extend([added, "\n"]),
                Some((" ", kept)) => {
                    edit.old.extend([kept, "\n"]);
                    edit.new.extend([kept, "\n"]);
                }
                Some(("@", _)) if !edit.old.is_empty() || !edit.new.is_empty() => {
                    let path = edit.path.clone();
                    edits.push(Edit { path, ..Edit::default() });
                }
                _ => {}
            }
        }
    }
    edits
}
