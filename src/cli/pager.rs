//! Output for a person to read: in colour and through git's pager, when there is a terminal.

use std::io::{self, IsTerminal, Write};
use std::process::Stdio;

use serde::Serialize;

use super::Ui;
use super::paint::Paint;
use crate::Environment;
use crate::error::Result;
use crate::store::git::{self, Git};
use crate::text::printable;

pub struct Pager<'a> {
    ui: &'a Ui,
    environment: Environment,
    at_terminal: bool,
}

impl<'a> Pager<'a> {
    pub fn new(ui: &'a Ui) -> Result<Self> {
        let at_terminal = io::stdout().is_terminal();
        Ok(Self { ui, environment: ui.environment()?, at_terminal })
    }

    /// Prints `result` as JSON if that was asked for, else pages the text. Whatever the text takes
    /// from the archive must go through [`Paint`] or be printable already.
    pub fn present(
        &self,
        result: &impl Serialize,
        text: impl FnOnce(Paint) -> String,
    ) -> Result<()> {
        if self.ui.json {
            return self.ui.present(result, String::new);
        }
        self.page(&text(self.paint()))
    }

    /// Pages a stored file. A pipe gets it byte for byte.
    pub fn show_archived(&self, content: &[u8]) -> Result<()> {
        if !self.at_terminal {
            return self.ui.print(content);
        }
        self.page(&printable(&String::from_utf8_lossy(content)))
    }

    pub fn paint(&self) -> Paint {
        // `git --paginate chapters` has put a pager between us and the terminal.
        let is_watched = self.at_terminal || self.environment.text("GIT_PAGER_IN_USE").is_some();
        let is_wanted = || {
            let answer = self.ask_git(&["config", "--get-colorbool", "color.chapters", "true"]);
            answer.as_deref() == Some("true")
        };
        Paint {
            in_colour: is_watched && self.environment.text("NO_COLOR").is_none() && is_wanted(),
        }
    }

    fn page(&self, text: &str) -> Result<()> {
        self.ui.console.clear_bar();
        let pager = self.at_terminal.then(|| self.ask_git(&["var", "GIT_PAGER"])).flatten();
        match pager.filter(|pager| pager != "cat") {
            Some(pager) if self.reader(&pager, text).is_some() => Ok(()),
            _ => self.ui.print_trusted(text.as_bytes()),
        }
    }

    /// `None` if the pager could not be started.
    fn reader(&self, pager: &str, text: &str) -> Option<()> {
        let mut command = git::shell(&self.environment, pager);
        // git's own defaults, and K because an interrupt ends this process and must end `less` too.
        let defaults = [("LESS", "FRXK"), ("LV", "-c")];
        command
            .envs(defaults.into_iter().filter(|(name, _)| self.environment.text(name).is_none()));
        let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
        // The reader may leave before the end.
        child.stdin.take()?.write_all(text.as_bytes()).ok();
        (!matches!(child.wait().ok()?.code(), Some(126 | 127))).then_some(())
    }

    fn ask_git(&self, question: &[&str]) -> Option<String> {
        let git = Git::within(&self.environment, self.environment.directory());
        Some(git.args(question).answer()?.trim().to_owned()).filter(|answer| !answer.is_empty())
    }
}
