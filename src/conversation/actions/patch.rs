//! The `*** Begin Patch` format of the `apply_patch` tool.

use super::Edit;

const BEGIN: &str = "*** Begin Patch";
const FILE_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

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
        } else if let Some(path) = FILE_HEADERS.iter().find_map(|start| line.strip_prefix(start)) {
            edits.push(Edit { path: path.trim().to_owned(), ..Edit::default() });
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
