//! Starting a child from its notice.

use std::borrow::Cow;

use serde::Serialize;

use crate::text::grouped;

/// Linux takes at most 128 KiB in one argument.
const LONGEST_ARGUMENT: usize = 120 << 10;

/// What a child starts from.
pub struct ChildSpec<'a> {
    pub notice: &'a str,
    /// The committed notice, as a path that opens from where the child runs.
    pub path: &'a str,
    pub title: &'a str,
    /// Whether a person chose the title.
    pub titled: bool,
    pub planning: bool,
}

/// A session that was made, or the way to start one.
#[derive(Debug, Serialize)]
pub struct Child {
    /// Known if the session exists already.
    pub id: Option<String>,
    /// The shell command that opens it in a terminal.
    pub command: String,
    /// The shell command that runs it without one.
    pub headless: String,
    /// The program and arguments of `command`. Empty if the session is complete without it.
    #[serde(skip)]
    pub launch: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl ChildSpec<'_> {
    /// A child that takes the notice as the last argument of `interactive`, or on the standard
    /// input of `headless`.
    pub fn started_by(&self, interactive: &[&str], headless: &[&str]) -> Child {
        if cfg!(windows) {
            return self.started_on_windows(interactive, headless);
        }
        let mut warnings = Vec::new();
        let size = grouped(self.notice.len());
        let path = quoted(self.path);
        let (opening, typed) = if self.notice.len() > LONGEST_ARGUMENT || self.notice.contains('\0')
        {
            warnings.push(format!(
                "the notice ({size} bytes) does not go into a command line, so the child is told to read {}",
                self.path
            ));
            let pointer = self.pointer();
            let typed = quoted(&pointer).into_owned();
            (pointer, typed)
        } else {
            (self.notice.to_owned(), format!("\"$(cat {path})\""))
        };
        Child {
            id: None,
            command: format!("{} {typed}", shell_line(interactive)),
            headless: format!("{} < {path}", shell_line(headless)),
            launch: interactive.iter().map(|&word| word.to_owned()).chain([opening]).collect(),
            warnings,
        }
    }

    /// A `.cmd` launcher takes no line break, and cmd and PowerShell share no way to quote a file's
    /// text. So the child is told where the notice is.
    fn started_on_windows(&self, interactive: &[&str], headless: &[&str]) -> Child {
        let pointer = self.pointer();
        let launch = [interactive, &[pointer.as_str()]].concat();
        Child {
            id: None,
            command: shell_line(&launch),
            headless: format!("echo {} | {}", quoted(&pointer), shell_line(headless)),
            launch: launch.into_iter().map(str::to_owned).collect(),
            warnings: Vec::new(),
        }
    }

    /// `words` if the child is to start in plan mode.
    pub fn if_planning<'w>(&self, words: &'w [&'w str]) -> &'w [&'w str] {
        if self.planning { words } else { &[] }
    }

    fn pointer(&self) -> String {
        format!(
            "This continues an archived conversation. Before anything else, read its notice in full: {}",
            self.path
        )
    }
}

fn shell_line(words: &[&str]) -> String {
    words.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
}

pub(super) fn quoted(word: &str) -> Cow<'_, str> {
    let quoted = shlex::Quoter::new().allow_nul(true).quote(word).expect("only NUL can be refused");
    // cmd knows only double quotes, which PowerShell and Git Bash know too.
    if cfg!(windows) && quoted != word { format!("\"{word}\"").into() } else { quoted }
}
