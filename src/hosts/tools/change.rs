//! A change to a file, whichever tool asked for it.

use serde::{Deserialize, Serialize};
use similar::{Algorithm, ChangeTag};

/// One change to one file. Both texts may hold lines that stay as they are. `old` is empty where
/// the whole file is written, or text is added with nothing around it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edit {
    /// As the call gives it: absolute, or relative to where the agent ran.
    pub path: String,
    pub old: String,
    pub new: String,
    pub change: Change,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// The whole file is written, whether or not it was there.
    Added,
    #[default]
    Changed,
    Deleted,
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
