//! Where a log's new chapters are committed.

use std::collections::VecDeque;

use crate::store::record::{Origin, Parent};
use crate::store::{Commit, Id};

/// For each of a path's newest commits, newest first: its title, if it is a chapter. These are
/// cached, since reading them would open a pack for each.
pub type RecentTitles = VecDeque<Option<String>>;

#[derive(Default)]
pub struct AttachPoint {
    /// What the next chapter is committed on.
    pub base: Option<Commit>,
    /// The branch to move. Without one, the next chapter starts a branch.
    pub branch: Option<(String, Id)>,
    /// The log ends within `branch`, so its end says nothing about the session's.
    pub is_behind: bool,
    /// The log contradicts every branch.
    pub diverges: bool,
    /// For a session's first chapter.
    pub origin: Option<Origin>,
    pub awaits: Option<Parent>,
    /// A subagent whose parent is stored, but not the chapter that started it.
    pub is_uncited: bool,
    /// Those that lead up to `base`, if the cache has them.
    pub recent_titles: Option<RecentTitles>,
}
