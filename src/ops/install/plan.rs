//! Works out what installing or uninstalling would change, and then does it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::files;
use super::receipt::{Receipt, Undo, is_installed};
use crate::Environment;
use crate::error::{Error, Result};
use crate::hosts;
use crate::hosts::integration::{Change, Compaction, Edit, InstallTarget, Integration, PROGRAM};
use crate::store::{Store, git};

const POST_CHECKOUT: &str = include_str!("../../../hooks/post-checkout");

/// One file's text before and after. `None` is no file.
pub struct Step {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

pub struct Plan<'a> {
    store: &'a Store,
    environment: &'a Environment,
    pub host: &'static dyn Integration,
    pub receipt: Receipt,
    pub steps: Vec<Step>,
    /// The files that have to be left as they are, and why.
    pub failures: Vec<Error>,
}

impl<'a> Plan<'a> {
    pub fn new(
        store: &'a Store,
        environment: &'a Environment,
        host: &'static dyn Integration,
    ) -> Result<Self> {
        let fresh = || Receipt { program: PROGRAM.to_owned(), ..Receipt::default() };
        let receipt = store.read_local(&Receipt::name(host))?.unwrap_or_else(fresh);
        Ok(Self { store, environment, host, receipt, steps: Vec::new(), failures: Vec::new() })
    }

    pub fn compaction(&self) -> Compaction {
        self.host.compaction(self.receipt.compaction)
    }

    pub fn target<'s>(&'s self, worktree: &'s Path) -> InstallTarget<'s> {
        let repository = self.store.project().repository.as_deref();
        let main = repository.filter(|path| path.ends_with(".git")).and_then(Path::parent);
        let root = main.unwrap_or(worktree);
        let (program, compaction) = (&self.receipt.program, self.compaction());
        InstallTarget { environment: self.environment, worktree, root, program, compaction }
    }

    /// `tracked` allows changes to files that the project has committed.
    pub fn install(&mut self, worktrees: &[PathBuf], tracked: bool) -> Result<()> {
        let edits = self.edits(worktrees)?;
        if edits.iter().any(|(worktree, edit)| edit.path.starts_with(worktree)) {
            self.post_checkout(true);
        }
        for (worktree, edit) in edits {
            let environment = self.environment;
            let is_off_limits = || !tracked && git::is_tracked(environment, &worktree, &edit.path);
            let planned = self.plan_edit(&edit, is_off_limits);
            self.failures.extend(planned.err());
        }
        self.exclude(true)
    }

    /// Only makes what is absent from `worktree` itself.
    pub fn restore(&mut self, worktree: &Path) -> Result<()> {
        for (_, edit) in self.edits(&[worktree.to_owned()])? {
            if edit.path.starts_with(worktree) && !edit.path.exists() {
                self.plan_edit(&edit, || false)?;
            }
        }
        self.exclude(true)
    }

    /// Gives the files that `install` made and that stay, having been committed since.
    pub fn uninstall(&mut self) -> Result<Vec<PathBuf>> {
        let mut committed = Vec::new();
        for (worktree, edit) in self.edits(&self.store.project().worktrees())? {
            // What a team committed is not this machine's to take out.
            let theirs = || {
                self.receipt.files.get(&edit.path).is_none_or(|undo| undo.created)
                    && git::is_tracked(self.environment, &worktree, &edit.path)
            };
            if edit.shared || !edit.path.exists() {
                continue;
            } else if theirs() {
                committed.extend(self.receipt.files.contains_key(&edit.path).then_some(edit.path));
                continue;
            }
            let undone = files::read(&edit.path).and_then(|before| {
                let after = self.undone(&edit, before.as_deref())?;
                self.add(Step { path: edit.path, before, after });
                Ok(())
            });
            self.failures.extend(undone.err());
        }
        let mut others = hosts::agents().filter(|host| host.name() != self.host.name());
        if !others.any(|host| is_installed(self.store, host)) {
            self.post_checkout(false);
        }
        self.exclude(false).map(|()| committed)
    }

    /// The receipt is written first and removed last, so an interrupted run can be undone.
    pub fn carry_out(&mut self, installing: bool) -> Result<()> {
        let name = Receipt::name(self.host);
        if installing {
            self.store.write_local(&name, &self.receipt)?;
        }
        let kept = &self.receipt.empty_folders;
        let mut take = |step: &Step| {
            let done = match &step.after {
                Some(text) => files::write(&step.path, text),
                None => files::remove(&step.path, kept),
            };
            done.map_err(|error| self.failures.push(error)).is_ok()
        };
        self.steps.retain(&mut take);
        let receipt = self.store.local_path(&name);
        if installing || !receipt.exists() {
            return Ok(());
        }
        for worktree in self.store.project().worktrees() {
            let leftovers = self.host.leftovers(&worktree).into_iter();
            let untracked = |path: &PathBuf| !git::is_tracked(self.environment, &worktree, path);
            let removal = |path| Step { path, before: Some(String::new()), after: None };
            self.steps.extend(leftovers.filter(untracked).map(removal).filter(&mut take));
        }
        if self.failures.is_empty() { files::remove(&receipt, kept) } else { Ok(()) }
    }

    /// Each file once, with a worktree that it serves.
    fn edits(&self, worktrees: &[PathBuf]) -> Result<Vec<(PathBuf, Edit)>> {
        let mut edits: Vec<(PathBuf, Edit)> = Vec::new();
        for worktree in worktrees.iter().filter(|worktree| worktree.is_dir()) {
            let mut own = self.host.edits(&self.target(worktree))?;
            let below = self.receipt.subfolders.iter().map(|folder| worktree.join(folder));
            for folder in below.filter(|folder| folder.is_dir()) {
                own.extend(self.host.subfolder_edits(&self.target(&folder))?);
            }
            for mut edit in own {
                edit.path = files::past_links(worktree, &edit.path).unwrap_or(edit.path);
                if edits.iter().all(|(_, other)| other.path != edit.path) {
                    edits.push((worktree.clone(), edit));
                }
            }
        }
        Ok(edits)
    }

    fn plan_edit(&mut self, edit: &Edit, is_off_limits: impl Fn() -> bool) -> Result<()> {
        let path = edit.path.clone();
        let before = files::read(&path)?;
        let after = edit.apply(before.as_deref()).map_err(|cause| unmergeable(&path, &cause))?;
        if after == before {
            // The receipt knows a file by its path, which changes when the project is moved.
            if let Some(text) = after.filter(|_| !self.receipt.files.contains_key(&path))
                && self.undone(edit, Some(&text))?.is_none()
                && !is_off_limits()
            {
                self.receipt.files.insert(path, Undo::between(None, &text));
            }
            return Ok(());
        }
        if before.is_some() && is_off_limits() {
            let message = format!("{} is tracked by git, so it was left as it is", path.display());
            let command = format!("git chapters install {} --tracked", self.host.name());
            return Err(Error::input(message).with_hint(format!("to change it, run `{command}`")));
        }
        if let Some(text) = &after {
            let original = self.undone(edit, before.as_deref())?;
            self.receipt.files.insert(path.clone(), Undo::between(original.as_deref(), text));
            self.receipt.empty_folders.extend(files::empty_folder_above(&path));
        }
        self.add(Step { path, before, after });
        Ok(())
    }

    /// A file without our changes: byte for byte if nobody has touched it since.
    fn undone(&self, edit: &Edit, text: Option<&str>) -> Result<Option<String>> {
        let undo = self.receipt.files.get(&edit.path);
        if let Some(original) = undo.zip(text).and_then(|(undo, text)| undo.of(text)) {
            return Ok(original);
        }
        let kept = undo.is_some_and(|undo| !undo.created);
        edit.revert(text, kept).map_err(|cause| unmergeable(&edit.path, &cause))
    }

    /// The git hook that serves new worktrees, for every host. It never displaces another.
    fn post_checkout(&mut self, installing: bool) {
        let project = self.store.project();
        let hooks = project.repository.as_ref().map(|repository| repository.join("hooks"));
        // A link leads to hooks that are committed, or that other projects run.
        let Some(hooks) = hooks.filter(|hooks| !hooks.is_symlink()) else { return };
        let script = self.target(&project.worktree).script(POST_CHECKOUT);
        let edit = Edit::new(hooks.join("post-checkout"), [script]);
        let Ok(before) = files::read(&edit.path) else { return };
        let text = before.as_deref();
        if let Ok(after) = if installing { edit.apply(text) } else { edit.revert(text, false) } {
            self.add(Step { path: edit.path, before, after });
        }
    }

    /// Keeps the files that we made out of `git status`.
    fn exclude(&mut self, installing: bool) -> Result<()> {
        let project = self.store.project();
        let Some(repository) = &project.repository else { return Ok(()) };
        let worktrees = project.worktrees();
        let pattern = |path: &Path| {
            let inside = files::below_top(&worktrees, path)?;
            Some(inside.iter().map(|name| format!("/{}", escaped(name))).collect::<String>())
        };
        let made = self.receipt.files.iter().filter(|(_, undo)| installing && undo.created);
        let mut lines: Vec<_> = made.filter_map(|(path, _)| pattern(path)).collect();
        lines.sort();
        lines.dedup();
        let name = format!("git chapters install {}", self.host.name());
        let edit = Edit::new(repository.join("info/exclude"), [Change::Section { name, lines }]);
        let before = files::read(&edit.path)?;
        let after =
            edit.apply(before.as_deref()).map_err(|cause| unmergeable(&edit.path, &cause))?;
        let after = after.filter(|text| before.is_some() || !text.is_empty());
        self.add(Step { path: edit.path, before, after });
        Ok(())
    }

    fn add(&mut self, step: Step) {
        if step.before != step.after {
            self.steps.push(step);
        }
    }
}

/// A file's name as a pattern of git's.
fn escaped(name: &OsStr) -> String {
    let escape = |letter| match letter {
        '\\' | '*' | '?' | '[' => format!("\\{letter}"),
        '\n' | '\r' => "?".to_owned(),
        _ => letter.to_string(),
    };
    name.to_string_lossy().chars().map(escape).collect()
}

fn unmergeable(path: &Path, cause: &str) -> Error {
    Error::input(format!("{} {cause}; it was left as it is", path.display()))
        .with_hint("mend that file and run the command again")
}
