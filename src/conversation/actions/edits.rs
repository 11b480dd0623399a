//! The changes to files that a call asks for.

use similar::{Algorithm, ChangeTag};

use super::{patch, path, script};
use crate::conversation::{Entry, Part};

const REPLACEMENTS: [(&str, &str); 4] = [
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("old_str", "new_str"),
    ("oldText", "newText"),
];
const WHOLE_TEXTS: [&str; 4] = ["content", "file_text", "new_source", "insert_text"];

/// One change to one file. Both texts may hold lines that stay as they are. `old` is empty where
/// the whole file is written, or text is added with nothing around it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edit {
    /// As the call gives it: absolute, or relative to where the agent ran.
    pub path: String,
    pub old: String,
    pub new: String,
}

impl Edit {
    /// Each line of the old and the new text, without its ending, as a diff shows them.
    pub fn changes(&self) -> Vec<(ChangeTag, &str)> {
        let [old, new] = [&self.old, &self.new].map(|text| text.lines().collect::<Vec<_>>());
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
        let changes = steps.iter().flat_map(|step| step.iter_changes(&old, &new));
        changes.map(|change| (change.tag(), change.value())).collect()
    }
}

/// The changes that a call asks for. Arguments that were moved to artifacts are not seen.
pub fn edits(call: &Entry) -> Vec<Edit> {
    let Some(path) = path(call) else { return patches(call) };
    let edit = |old: &str, new: &str| Edit { path: path.into(), old: old.into(), new: new.into() };
    let replacement = |prefix: &str| {
        REPLACEMENTS.iter().find_map(|(old, new)| {
            let new = call.argument(&format!("{prefix}{new}"))?;
            Some(edit(call.argument(&format!("{prefix}{old}")).unwrap_or_default(), new))
        })
    };
    let whole = || WHOLE_TEXTS.iter().find_map(|name| Some(edit("", call.argument(name)?)));
    match replacement("").or_else(whole) {
        Some(edit) => vec![edit],
        None => (0..).map_while(|index| replacement(&format!("edits[{index}]."))).collect(),
    }
}

/// A patch may be a tool's input, part of a shell command, or a string in a script.
fn patches(call: &Entry) -> Vec<Edit> {
    let texts = call.parts.iter().filter_map(Part::as_text).filter(|text| patch::is_in(text));
    match script::of(call) {
        _ if texts.clone().next().is_none() => Vec::new(),
        Some(script) => script::strings(script).flat_map(|(_, text)| patch::edits(&text)).collect(),
        None => texts.flat_map(patch::edits).collect(),
    }
}
