use clap::ValueEnum;
use serde_json::json;

use super::PROGRAM;
use crate::cli::{Ui, usage};
use crate::error::Result;

pub const AFTER_GIT_IN_FISH: &str = include_str!("after-git.fish");

/// Print the completion script for a shell
///
/// It completes both `git chapters` and `git-chapters`. `setup-shell` puts it in place for you.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(git chapters completions bash)")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Completions {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let script = self.shell.script();
        ui.present(&json!({"script": script}), || script.clone())
    }
}

impl Shell {
    /// Where the shell looks, below a `share` folder.
    pub fn file(self) -> &'static str {
        match self {
            Self::Bash => "bash-completion/completions/git-chapters",
            Self::Zsh => "zsh/site-functions/_git-chapters",
            Self::Fish => "fish/vendor_completions.d/git-chapters.fish",
        }
    }

    /// The git completion of zsh hands `git chapters` over to `git-chapters` by itself.
    pub fn script(self) -> String {
        let (generator, name, ending) = match self {
            // The generator for bash mistakes a dash in the program's name for a subcommand.
            Self::Bash => {
                (clap_complete::Shell::Bash, "gitchapters", include_str!("after-git.bash"))
            }
            Self::Zsh => (clap_complete::Shell::Zsh, PROGRAM, ""),
            Self::Fish => (clap_complete::Shell::Fish, PROGRAM, AFTER_GIT_IN_FISH),
        };
        let mut script = Vec::new();
        clap_complete::generate(generator, &mut usage::program(), name, &mut script);
        String::from_utf8_lossy(&script).into_owned() + ending
    }
}
