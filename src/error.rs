//! The one error type: a kind for programs, a cause and a next step for people.

use std::fmt;
use std::io;
use std::path::Path;

use crate::budget::Budget;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, broadly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense as given.
    Usage,
    /// A settings file has an unknown key or a bad value.
    Settings,
    /// A log or another input cannot be understood.
    Input,
    /// A session, chapter or artifact that was named does not exist.
    NotFound,
    /// The file system refused.
    Io,
    /// The store is damaged, or in a newer format.
    Store,
    /// Another process holds the store, or changed it first.
    Busy,
    /// The notice does not fit its allowance.
    OverBudget,
    /// A step that involves the remote failed.
    Remote,
}

/// A failure, with its cause and, where there is one, the next step.
#[derive(Debug, Clone)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    budget: Option<Box<Budget>>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None, budget: None }
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// Damage in the store, which always has the same next step.
    pub(crate) fn damaged(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Store, message).with_hint("run `git chapters verify --repair`")
    }

    pub(crate) fn over_budget(message: String, budget: Budget) -> Self {
        Self { budget: Some(Box::new(budget)), ..Self::new(ErrorKind::OverBudget, message) }
    }

    /// Says what was being done: `<subject>: <cause>`.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The broad kind, which also decides a command's exit code.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The numbers behind a refusal.
    pub fn budget(&self) -> Option<&Budget> {
        self.budget.as_deref()
    }

    /// The cause and the next step, on one line.
    pub(crate) fn in_full(&self) -> String {
        self.hint.as_ref().map_or_else(|| self.to_string(), |hint| format!("{self}; {hint}"))
    }

    /// What to do next.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

/// One error for all of them: `2 logs could not be archived`, and then each cause.
pub(crate) fn fail_if_any(noun: &str, what: &str, errors: &[Error]) -> Result<()> {
    match errors {
        [] => Ok(()),
        [only] => Err(only.clone()),
        [first, ..] => {
            let causes: String = errors.iter().map(|error| format!("\n  {error}")).collect();
            let message = format!("{} {what}:{causes}", crate::text::counted(errors.len(), noun));
            Err(Error { message, ..first.clone() })
        }
    }
}

/// The successes and the failures of work in which one failure does not stop the rest.
pub(crate) fn partition_results<T>(
    outcomes: impl IntoIterator<Item = Result<T>>,
) -> (Vec<T>, Vec<Error>) {
    let (mut successes, mut failures) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match outcome {
            Ok(success) => successes.push(success),
            Err(failure) => failures.push(failure),
        }
    }
    (successes, failures)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Names the action and the file in an I/O failure: `fs::read(path).or_cannot("read", path)`.
pub(crate) trait IoContext<T> {
    fn or_cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|cause| {
            let hint = match cause.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    "free some disk space and run the command again"
                }
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                    "check the permissions there and run the command again; in an agent's sandbox, \
                     ask to run it outside"
                }
                io::ErrorKind::NotFound => "check the path",
                _ => "mend the cause and run the command again",
            };
            let message = format!("cannot {action} {}: {cause}", path.display());
            Error::new(ErrorKind::Io, message).with_hint(hint)
        })
    }
}
