//! The changes to files that a call asks for.

use super::change::{Change, Edit};
use super::{names, patch, script};
use crate::conversation::{Entry, Part};

/// The file that a call reads or writes, if it names just one.
pub fn path(call: &Entry) -> Option<&str> {
    names(|names| names.paths).find_map(|name| call.argument(name))
}

/// The changes that a call asks for. A text that was moved to an artifact is given as empty.
pub fn edits(call: &Entry) -> Vec<Edit> {
    let Some(path) = path(call) else { return patches(call) };
    let text =
        |name: &str| call.argument(name).or_else(|| call.argument_opening(name).and(Some("")));
    let edit = |old: &str, new: &str, change| Edit {
        path: path.into(),
        old: old.into(),
        new: new.into(),
        change,
    };
    let replacement = |prefix: &str| {
        names(|names| names.replacements).find_map(|(old, new)| {
            let new = text(&format!("{prefix}{new}"))?;
            Some(edit(text(&format!("{prefix}{old}")).unwrap_or_default(), new, Change::Changed))
        })
    };
    let whole =
        || names(|names| names.whole_texts).find_map(text).map(|new| edit("", new, Change::Added));
    let inserted =
        || names(|names| names.insertions).find_map(text).map(|new| edit("", new, Change::Changed));
    match replacement("").or_else(whole).or_else(inserted) {
        Some(edit) => vec![edit],
        None => (0..).map_while(|index| replacement(&format!("edits[{index}]."))).collect(),
    }
}

/// A patch may be a tool's input, part of a shell command, or a string in a script.
fn patches(call: &Entry) -> Vec<Edit> {
    let texts = call.parts.iter().filter_map(Part::opening).filter(|text| patch::is_in(text));
    match script::of(call) {
        _ if texts.clone().next().is_none() => Vec::new(),
        Some(script) => script::strings(script).flat_map(|(_, text)| patch::edits(&text)).collect(),
        None => texts.flat_map(patch::edits).collect(),
    }
}
