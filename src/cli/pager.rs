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

impl Ui {
    /// Like `present`, but pages the text. Whatever that takes from the archive must go through
    /// [`Paint`] or be printable already.
    pub fn page(&self, result: &impl Serialize, text: impl FnOnce(Paint) -> String) -> Result<()> {
        if self.json {
            return self.present(result, String::new);
        }
        self.page_trusted(&text(self.paint()?))
    }

    /// Pages a stored file. A pipe gets it byte for byte.
    pub fn page_archived(&self, content: &[u8]) -> Result<()> {
        if !io::stdout().is_terminal() {
            return self.print(content);
        }
        self.page_trusted(&printable(&String::from_utf8_lossy(content)))
    }

    pub fn paint(&self) -> Result<Paint> {
        let here = self.environment()?;
        // `git --paginate chapters` has put a pager between us and the terminal.
        let is_watched = io::stdout().is_terminal() || here.text("GIT_PAGER_IN_USE").is_some();
        let is_wanted = || {
            let answer = ask_git(&here, &["config", "--get-colorbool", "color.chapters", "true"]);
            answer.as_deref() == Some("true")
        };
        Ok(Paint { in_colour: is_watched && here.text("NO_COLOR").is_none() && is_wanted() })
    }

    fn page_trusted(&self, text: &str) -> Result<()> {
        self.console.clear_bar();
        if io::stdout().is_terminal() && run_pager(&self.environment()?, text).is_some() {
            return Ok(());
        }
        self.print_trusted(text.as_bytes())
    }
}

/// `None` if there is no pager, or it could not be started.
fn run_pager(here: &Environment, text: &str) -> Option<()> {
    let pager = ask_git(here, &["var", "GIT_PAGER"]).filter(|pager| pager != "cat")?;
    let mut command = git::shell(here, &pager);
    // git's own defaults, and K because an interrupt ends this process and must end `less` too.
    let defaults = [("LESS", "FRXK"), ("LV", "-c")];
    command.envs(defaults.into_iter().filter(|(name, _)| here.text(name).is_none()));
    let mut child = command.stdin(Stdio::piped()).spawn().ok()?;
    // The reader may leave before the end.
    child.stdin.take()?.write_all(text.as_bytes()).ok();
    (!matches!(child.wait().ok()?.code(), Some(126 | 127))).then_some(())
}

fn ask_git(here: &Environment, question: &[&str]) -> Option<String> {
    let answer = Git::within(here, here.directory()).args(question).answer()?;
    Some(answer.trim().to_owned()).filter(|answer| !answer.is_empty())
}
