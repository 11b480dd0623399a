//! What the caller knows about its surroundings. The library reads no environment itself.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A working directory and a set of environment variables.
#[derive(Clone)]
pub struct Environment {
    directory: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

/// Leaves out the values, which may be keys.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment")
            .field("directory", &self.directory)
            .field("variables", &self.variables.keys())
            .finish()
    }
}

impl Environment {
    /// `directory` must be absolute. `variables` locate the user's settings and the hosts' logs.
    pub fn new<K, V>(
        directory: impl Into<PathBuf>,
        variables: impl IntoIterator<Item = (K, V)>,
    ) -> Self
    where
        K: Into<OsString>,
        V: Into<OsString>,
    {
        // Windows ignores the case of names, and writes `Path`.
        let folded = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
        let variables =
            variables.into_iter().map(|(name, value)| (folded(name.into()), value.into()));
        Self { directory: directory.into(), variables: variables.collect() }
    }

    pub(crate) fn directory(&self) -> &Path {
        &self.directory
    }

    /// The same variables, seen from another directory.
    pub(crate) fn within(&self, directory: impl AsRef<Path>) -> Self {
        Self { directory: self.directory.join(directory), variables: self.variables.clone() }
    }

    /// A variable's value. Empty counts as unset.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.to_str()
    }

    /// A variable's value as an absolute path.
    pub(crate) fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.directory.join(self.value(name)?))
    }

    pub(crate) fn home(&self) -> Option<PathBuf> {
        self.path("HOME").or_else(|| self.path("USERPROFILE"))
    }

    /// The folder that `variable` names, else `default` under the home directory.
    pub(crate) fn folder(&self, variable: &str, default: &str) -> Option<PathBuf> {
        self.path(variable).or_else(|| Some(self.home()?.join(default)))
    }

    /// Where a shell would find `program`, which is a name or a path.
    pub(crate) fn find_program(&self, program: &str) -> Option<PathBuf> {
        let folders = std::env::split_paths(self.value("PATH").unwrap_or_default());
        let paths = folders.map(|folder| self.directory.join(folder).join(program));
        // Beside its `.cmd` launcher, npm puts a script with no extension, which Windows cannot start.
        let extensions: &[&str] = if cfg!(windows) { &["exe", "cmd", "bat"] } else { &[""] };
        let mut files = paths.flat_map(|path| {
            extensions.iter().map(move |extension| path.with_added_extension(extension))
        });
        files.find(|file| file.is_file())
    }

    /// A child process that sees these surroundings and no others.
    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        // By itself, Windows would look for an `.exe` only.
        let name = program.as_ref().to_str().filter(|_| cfg!(windows));
        let found = name.and_then(|name| self.find_program(name));
        let mut command = found.map_or_else(|| Command::new(program), Command::new);
        command.current_dir(&self.directory).env_clear().envs(&self.variables);
        // Inside a git hook these point at the project, and would redirect any git we start.
        for name in [
            "GIT_DIR",
            "GIT_COMMON_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_OBJECT_DIRECTORY",
            "GIT_ALTERNATE_OBJECT_DIRECTORIES",
            "GIT_QUARANTINE_PATH",
            "GIT_NAMESPACE",
            "GIT_PREFIX",
        ] {
            command.env_remove(name);
        }
        command
    }

    fn value(&self, name: &str) -> Option<&OsStr> {
        let value = self.variables.get(OsStr::new(name))?;
        (!value.is_empty()).then_some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn debugging_shows_no_value() {
        let shown = format!("{:?}", Environment::new("/project", [("API_KEY", "tangerine")]));
        assert!(shown.contains("API_KEY") && !shown.contains("tangerine"), "{shown}");
    }
}
