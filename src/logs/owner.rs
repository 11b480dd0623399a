//! Whose session is it? Decided by where it ran and, once that folder is gone, by what its log
//! recorded of the repository.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::registry;
use crate::chapter::names::FOLDER;
use crate::conversation::Checkout;
use crate::error::Result;
use crate::store::Store;
use crate::store::address::Address;
use crate::store::git::Git;

/// So many repositories have these branches that they tell nothing.
const COMMON_BRANCHES: [&str; 8] =
    ["", "HEAD", "main", "master", "develop", "dev", "trunk", "gh-pages"];

/// The clocks of two file systems may differ.
const CLOCK_SLACK: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Ours,
    /// It may be ours, and only the user can say.
    Doubtful,
    Unrelated,
}

pub struct Owner<'a> {
    store: &'a Store,
    worktrees: Vec<PathBuf>,
    /// The tops of the worktrees, now and earlier.
    pub paths: BTreeSet<PathBuf>,
    /// Each question costs a process, and many sessions share a folder.
    answers: RefCell<HashMap<Vec<String>, Option<String>>>,
}

impl<'a> Owner<'a> {
    pub fn new(store: &'a Store) -> Result<Self> {
        let (worktrees, mut paths) = (store.project().worktrees(), registry::paths(store)?);
        paths.extend(worktrees.iter().cloned());
        Ok(Self { store, worktrees, paths, answers: RefCell::default() })
    }

    pub fn claim(&self, directory: &Path, checkout: &Checkout) -> Claim {
        let Some(directory) = resolved(directory) else { return Claim::Unrelated };
        match self.path_above(&directory) {
            _ if self.is_other_project(&directory) => Claim::Unrelated,
            Some(top) if self.is_vacant(&directory, top) => {
                self.claim_inside(&directory, top, checkout)
            }
            None if !directory.exists() => self.claim_outside(&directory, checkout),
            // Another repository had this folder before.
            Some(_) if self.has_remote(checkout) == Some(false) && !self.has_commit(checkout) => {
                Claim::Doubtful
            }
            Some(_) if self.worktrees.iter().any(|top| directory.starts_with(top)) => Claim::Ours,
            // Something else may have taken the old name.
            Some(_) => Claim::Doubtful,
            None => Claim::Unrelated,
        }
    }

    /// Whether a log that was last `written` then is of a repository that had our folder before:
    /// it names a branch, and ours was begun later, from nothing.
    pub fn is_of_earlier_repository(&self, checkout: &Checkout, written: SystemTime) -> bool {
        let repository = self.store.project().repository.as_ref();
        let Some(begun) = repository.and_then(|it| it.metadata().ok()?.created().ok()) else {
            return false;
        };
        let has_older_commit = || {
            let seconds = begun.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
            let before = format!("--min-age={}", seconds.saturating_sub(CLOCK_SLACK).as_secs());
            self.ask(&["rev-list", "-1", "--all", &before]).is_some_and(|it| !it.is_empty())
        };
        checkout.branch.as_deref().is_some_and(|branch| !["", "HEAD"].contains(&branch))
            && begun.duration_since(written).is_ok_and(|gap| gap > CLOCK_SLACK)
            && !has_older_commit()
            && self.has_remote(checkout) != Some(true)
    }

    /// Whether `directory` is in this project, or was, to go by its path alone.
    pub fn holds(&self, directory: &Path) -> bool {
        self.enclosed(directory).is_some_and(|(real, top)| {
            !self.is_vacant(&real, top)
                || registry::has_folder(self.store, &real)
                || self.claim_inside(&real, top, &Checkout::default()) == Claim::Ours
        })
    }

    /// Notes a subfolder that is ours now, so that a log reads the same once that is gone.
    pub fn remember(&self, directory: &Path) {
        let is_new = |real: &PathBuf| {
            real.exists() && !self.paths.contains(real) && !registry::has_folder(self.store, real)
        };
        if let Some(real) = resolved(directory).filter(is_new)
            && self.store.exists()
            && self.holds(&real)
        {
            // A sandbox may let the store be read only, and archiving would then fail by itself.
            registry::add_folder(self.store, &real).ok();
        }
    }

    /// Whether `directory` is in another repository, or is served by another archive.
    pub fn is_other_project(&self, directory: &Path) -> bool {
        let Some(directory) = resolved(directory) else { return false };
        let is_ours = |folder: &Path| self.worktrees.iter().any(|top| top == folder);
        let project = directory.ancestors().find(|top| is_ours(top) || is_project(top));
        // A repository far above, such as one of dotfiles, says nothing of a folder that is gone.
        project.filter(|top| !is_ours(top)).is_some_and(|top| {
            directory.exists()
                || self.path_above(&directory).is_some_and(|ours| top.starts_with(ours))
        })
    }

    /// Where `directory` really is, and the one of our paths that it is under. `None` also if it
    /// is in another project that is still there.
    pub fn enclosed(&self, directory: &Path) -> Option<(PathBuf, &PathBuf)> {
        let real = resolved(directory)?;
        let top = self.path_above(&real)?;
        (!self.is_other_project(directory)).then_some((real, top))
    }

    fn path_above(&self, directory: &Path) -> Option<&PathBuf> {
        self.paths.iter().rfind(|top| directory.starts_with(top))
    }

    /// A folder that is gone from one of our paths may have been a nested repository, unless
    /// this one has tracked a file in it.
    fn claim_inside(&self, directory: &Path, top: &Path, checkout: &Checkout) -> Claim {
        let inside = directory.strip_prefix(top).unwrap_or(directory).to_string_lossy();
        let is_ours = match self.has_remote(checkout) {
            Some(has_remote) => has_remote || self.has_commit(checkout),
            None => {
                inside.is_empty()
                    || self.store.project().repository.is_none()
                    || is_among_worktrees(&inside)
                    || self.has_rare_branch(checkout)
                    || self.has_tracked(&inside)
            }
        };
        if is_ours { Claim::Ours } else { Claim::Doubtful }
    }

    /// A folder that is gone from elsewhere may have been a worktree, or the project by another name.
    fn claim_outside(&self, directory: &Path, checkout: &Checkout) -> Claim {
        let is_near = self.paths.iter().any(|top| {
            let name = top.file_name().unwrap_or_default().to_string_lossy();
            directory.parent() == top.parent()
                || directory.iter().any(|step| step.to_string_lossy().starts_with(&*name))
        });
        let tells_nothing =
            COMMON_BRANCHES.contains(&checkout.branch.as_deref().unwrap_or_default());
        match self.has_remote(checkout) {
            Some(true) => Claim::Ours,
            // A fork has our commits, and so has the project before its remote was renamed.
            Some(false) if is_near && self.has_commit(checkout) => Claim::Doubtful,
            Some(false) => Claim::Unrelated,
            None if is_near && (self.has_commit(checkout) || self.has_rare_branch(checkout)) => {
                Claim::Ours
            }
            None if is_near && (tells_nothing || checkout.commit.is_none()) => Claim::Doubtful,
            None if self.has_commit(checkout) || self.has_branch(checkout) => Claim::Doubtful,
            None => Claim::Unrelated,
        }
    }

    /// `None` if the log records no remote.
    fn has_remote(&self, checkout: &Checkout) -> Option<bool> {
        let normalised =
            |url: &str| Address::parse(url, &self.store.project().worktree).normalised();
        let remote = normalised(checkout.remote.as_deref()?);
        let ours = self.ask(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        Some(
            ours.lines()
                .filter_map(|line| line.split_once(' '))
                .any(|(_, url)| normalised(url) == remote),
        )
    }

    fn has_commit(&self, checkout: &Checkout) -> bool {
        let is_hash = |commit: &&str| commit.bytes().all(|byte| byte.is_ascii_hexdigit());
        let commit = checkout.commit.as_deref().filter(is_hash);
        commit.and_then(|commit| self.ask(&["cat-file", "-t", commit])).is_some()
    }

    /// Gone, or a submodule that `git submodule deinit` has emptied.
    fn is_vacant(&self, folder: &Path, top: &Path) -> bool {
        let is_submodule = || {
            let inside = format!("./{}", folder.strip_prefix(top).unwrap_or(folder).display());
            self.ask(&["ls-files", "--stage", "--", &inside])
                .is_some_and(|entry| entry.starts_with("160000"))
        };
        let is_empty = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        !folder.exists() || is_empty && is_submodule()
    }

    fn has_tracked(&self, folder: &str) -> bool {
        let last = self.ask(&["rev-list", "-1", "--all", "--", &format!("./{folder}/*")]);
        last.is_some_and(|commit| !commit.is_empty())
    }

    /// A branch of one word, such as `staging`, may well be another repository's too.
    fn has_rare_branch(&self, checkout: &Checkout) -> bool {
        let is_rare = |branch: &str| !branch.chars().all(char::is_alphanumeric);
        checkout.branch.as_deref().is_some_and(is_rare) && self.has_branch(checkout)
    }

    fn has_branch(&self, checkout: &Checkout) -> bool {
        let branch = checkout.branch.as_deref().filter(|branch| !COMMON_BRANCHES.contains(branch));
        branch.is_some_and(|branch| {
            let refs =
                self.ask(&["for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"]);
            refs.is_some_and(|refs| refs.lines().any(|name| name.ends_with(&format!("/{branch}"))))
        })
    }

    fn ask(&self, question: &[&str]) -> Option<String> {
        let project = self.store.project();
        project.repository.as_ref()?;
        let git =
            || Git::within(self.store.environment(), &project.worktree).args(question).answer();
        let key = question.iter().map(|&word| word.to_owned()).collect();
        self.answers.borrow_mut().entry(key).or_insert_with(git).clone()
    }
}

/// As in `.worktrees/NAME` or `.claude/worktrees/NAME`, which agents make and remove unasked.
fn is_among_worktrees(inside: &str) -> bool {
    let mut steps = inside.split(['/', '\\']).take(if inside.starts_with('.') { 2 } else { 1 });
    steps.any(|step| step.trim_start_matches('.') == "worktrees")
}

fn is_project(folder: &Path) -> bool {
    let git = folder.join(".git");
    !folder.ends_with(FOLDER)
        && (git.is_file() || git.join("HEAD").exists() || folder.join(FOLDER).join(".git").is_dir())
}

/// With links followed, as far as the path still exists. `None` for a path of another system.
fn resolved(path: &Path) -> Option<PathBuf> {
    let resolve =
        |start: &Path| Some(dunce::canonicalize(start).ok()?.join(path.strip_prefix(start).ok()?));
    path.ancestors().filter(|start| start.is_absolute()).find_map(resolve)
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::Environment;

    #[test]
    fn a_log_on_a_branch_from_before_a_new_repository_is_anothers() {
        let scratch = tempfile::tempdir().unwrap();
        let variables =
            [("HOME", scratch.path().into()), ("PATH", std::env::var_os("PATH").unwrap())];
        let git = |arguments: &str| {
            let mut git = Command::new("git");
            git.env_clear()
                .envs(variables.clone())
                .env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
            let git = git.current_dir(&scratch).args(arguments.split(' '));
            assert!(git.status().unwrap().success());
        };
        git("init -q -b main");
        let store = Store::open(&Environment::new(scratch.path(), variables.clone())).unwrap();
        let is_anothers = |branch: &str, hours: u64| {
            let checkout = Checkout { branch: Some(branch.into()), ..Checkout::default() };
            let written = SystemTime::now() - Duration::from_hours(hours);
            Owner::new(&store).unwrap().is_of_earlier_repository(&checkout, written)
        };
        assert_eq!(is_anothers("main", 1), scratch.path().metadata().unwrap().created().is_ok());
        assert!(!is_anothers("main", 0) && !is_anothers("HEAD", 1));
        git("-c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Cloned");
        assert!(!is_anothers("main", 1));
    }
}
