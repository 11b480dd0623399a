//! How the project reaches its own remotes is how it reaches the archive's.
//!
//! git runs in the store, where the project's settings do not hold, nor those that an `includeIf`
//! gives it. So git is asked what holds in the project, and is handed that.

use crate::store::Store;
use crate::store::git::Git;

const PATTERN: &str =
    r"^(credential|http|protocol|ssh|url)\.|^core\.(askpass|gitproxy|sshcommand)$";

pub fn settings(store: &Store) -> Vec<(String, String)> {
    let mut settings =
        Git::within(store.environment(), &store.project().worktree).settings(PATTERN);
    // These add up, so git must not be handed those that it reads by itself.
    let lists = r"^(credential\.(.*\.)?helper|http\.(.*\.)?extraheader)$";
    for read in Git::at(store.environment(), store.git_dir()).settings(lists) {
        if let Some(at) = settings.iter().position(|setting| *setting == read) {
            settings.remove(at);
        }
    }
    settings
}
