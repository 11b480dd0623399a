//! What a command reads: small files, standard input, and a person's answer.

use std::io::{self, IsTerminal, Read};
use std::path::Path;

use super::Ui;
use crate::context::Observer;
use crate::error::{Error, IoContext, Result};
use crate::input;

const STDIN: &str = "standard input";

impl Ui {
    /// A small file that the user named, where `-` is standard input.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        if path == "-" {
            input::read(io::stdin(), Path::new(STDIN))
        } else {
            input::read_file(&self.environment()?.directory().join(path))
        }
    }

    /// What was piped in cannot be had again, so a stray byte must not cost the rest.
    pub fn read_piped(&self) -> Result<String> {
        let mut bytes = Vec::new();
        input::decoder(io::stdin()).read_to_end(&mut bytes).or_cannot("read", Path::new(STDIN))?;
        let text = String::from_utf8_lossy(&bytes);
        if text.as_bytes() != bytes {
            self.console.warn("bytes that are not UTF-8 were stored as \u{fffd}");
        }
        Ok(text.into_owned())
    }

    /// Whether a person could answer if git asked for a password.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && io::stderr().is_terminal()
    }

    /// Fails unless a person at a terminal answers yes.
    pub fn confirm(&self, question: &str) -> Result<()> {
        let (stdin, mut answer) = (io::stdin(), String::new());
        if !stdin.is_terminal() {
            return Err(Error::usage("this needs a person's answer, and there is no terminal")
                .with_hint("run it at a terminal, or pass --yes"));
        }
        self.console.say(&format!("{question} [y/N]"));
        stdin.read_line(&mut answer).or_cannot("read", Path::new(STDIN))?;
        let agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        if agreed { Ok(()) } else { Err(Error::input("the answer was no, so nothing was changed")) }
    }
}
