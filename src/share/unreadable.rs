//! The refs here that lead to damage. An exchange leaves them alone, and does the rest.

use std::collections::{BTreeMap, HashSet};

use super::merge::group;
use crate::error::{Error, ErrorKind};
use crate::store::{Refs, Store};
use crate::text::counted;

/// By name, each with what is wrong.
#[derive(Default)]
pub struct Unreadable(BTreeMap<String, Error>);

impl Unreadable {
    /// Reads what `ours` lead to, as far back as the remote's own tips.
    pub fn find(store: &Store, ours: &Refs, theirs: &Refs) -> Self {
        let (mut sound, mut found) =
            (HashSet::from_iter(theirs.values().copied()), Self::default());
        for (name, tip) in ours {
            let mut read = Vec::new();
            let outcome = store.each_commit_between(&sound, vec![*tip], |commit| {
                read.push(commit.id);
                commit.record.stored_files().iter().try_for_each(|it| store.blob(it.blob).map(drop))
            });
            match outcome {
                Ok(()) => sound.extend(read),
                Err(error) if error.kind() == ErrorKind::Store => {
                    drop(found.0.insert(name.clone(), error))
                }
                Err(_) => {}
            }
        }
        found
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes the remote seem to agree about them, so that they are neither merged nor pushed.
    pub fn leave_alone(&self, ours: &Refs, offered: &mut Refs) {
        if self.is_empty() {
            return;
        }
        let groups: HashSet<_> = self.0.keys().map(|name| group(name)).collect();
        offered.retain(|name, _| !groups.contains(group(name)));
        offered.extend(ours.clone().into_iter().filter(|(name, _)| groups.contains(group(name))));
    }

    pub fn into_error(self) -> Error {
        let lines: String = self.0.iter().map(|(name, why)| format!("\n  {name}: {why}")).collect();
        Error::damaged(format!(
            "left out {} that cannot be read here; everything else was exchanged{lines}",
            counted(self.0.len(), "ref")
        ))
    }
}
