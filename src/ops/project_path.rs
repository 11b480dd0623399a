//! Whether a path in a log, perhaps from another machine, names a file of this project.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::store::Project;

pub struct Target {
    /// From the top of the project, or absolute if it lies outside.
    name: String,
    top: PathBuf,
    /// The top of each worktree, the deepest first.
    worktrees: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sameness {
    Certain,
    /// The paths end alike, and the log does not tell where the project began.
    Likely,
}

impl Target {
    pub fn new(file: &Path, project: &Project) -> Self {
        let mut worktrees: Vec<_> =
            project.worktrees().iter().map(|top| normal(&top.to_string_lossy())).collect();
        worktrees.sort_by_key(|top| Reverse(top.len()));
        // The file may be gone, and the way to its folder may lead through a link.
        let resolve = |folder: &Path| {
            Some(dunce::canonicalize(folder).ok()?.join(file.strip_prefix(folder).ok()?))
        };
        let file = file.ancestors().skip(1).find_map(resolve).unwrap_or_else(|| file.to_owned());
        let file = normal(&file.to_string_lossy());
        let name = within(&worktrees, &file).unwrap_or(&file).to_owned();
        Self { name, top: project.worktree.clone(), worktrees }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn shares_name(&self, path: &str) -> bool {
        path.rsplit(['/', '\\']).next() == self.name.rsplit('/').next()
    }

    /// `recorded` are the chapter's files, which are relative where the agent ran above them.
    pub fn is(&self, logged: &str, recorded: &[String]) -> Option<Sameness> {
        let (path, name) = (normal(logged), self.name.as_str());
        if path == name {
            return Some(Sameness::Certain);
        }
        if !is_absolute(&path) {
            // Unless it is a file of the project as it stands, the agent ran in a folder below.
            let below = path.trim_start_matches("../");
            let fits = ends_with(name, below) && (below != path || !self.top.join(below).exists());
            return fits.then_some(Sameness::Likely);
        }
        let local = within(&self.worktrees, &path);
        if local == Some(name) {
            return Some(Sameness::Certain);
        }
        let endings = path.match_indices('/').map(|(at, _)| &path[at + 1..]);
        let mut longer = endings.take_while(|ending| ending.len() > name.len());
        if !ends_with(&path, name) || longer.any(|ending| self.top.join(ending).is_file()) {
            return None;
        }
        let recorded =
            recorded.iter().map(|file| normal(file)).filter(|file| ends_with(&path, file));
        match recorded.max_by_key(String::len) {
            Some(seen) if seen == name => match local.and_then(|local| local.strip_suffix(name)) {
                None => Some(Sameness::Certain),
                // A folder of this project that is gone may have been a worktree of it.
                Some(folder) => (!self.top.join(folder).exists()).then_some(Sameness::Likely),
            },
            Some(seen) if !is_absolute(&seen) && seen.len() > name.len() => None,
            _ => local.is_none().then_some(Sameness::Likely),
        }
    }
}

/// With forward slashes, and without `.` and `..` where they can go. Paths are compared as text,
/// since the log may come from another kind of system.
fn normal(path: &str) -> String {
    let mut steps = Vec::new();
    for step in path.trim_start_matches(r"\\?\").split(['/', '\\']) {
        match (step, steps.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if !matches!(last, "" | "..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    steps.join("/")
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '~']) || path.get(1..3) == Some(":/")
}

fn ends_with(path: &str, ending: &str) -> bool {
    path.strip_suffix(ending).is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

fn within<'a>(worktrees: &[String], path: &'a str) -> Option<&'a str> {
    worktrees.iter().find_map(|top| path.strip_prefix(top.as_str())?.strip_prefix('/'))
}
