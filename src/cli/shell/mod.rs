//! Completions and man pages, both made from the definitions of the commands.

mod manual;

use std::path::{Path, PathBuf};

use clap::{CommandFactory, ValueEnum};
use serde_json::json;

use super::{Cli, Context};
use crate::Environment;
use crate::error::{Error, Result};
use crate::store::durable;

const PROGRAM: &str = "git-chapters";
const AFTER_GIT_IN_FISH: &str = include_str!("after-git.fish");

/// Print the completion script for a shell
///
/// It completes both `git chapters` and `git-chapters`. `setup-shell` puts it in place for you.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(git chapters completions bash)")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

/// Install the man pages, and completions for bash, zsh and fish
///
/// git answers `git chapters --help` with the man page, so that works only after this. No start-up
/// file is edited: if a shell or `man` needs a line in one, it is printed. Run it again after an upgrade.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters setup-shell\n  git chapters setup-shell --prefix /usr/local"
)]
pub struct SetupShell {
    /// Install under DIR/share, as a package would [default: for this user alone]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    prefix: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

impl Completions {
    pub fn run(self, context: &Context) -> Result<()> {
        let script = self.shell.script();
        context.present(&json!({"script": script}), || script.clone())
    }
}

impl SetupShell {
    pub fn run(self, context: &Context) -> Result<()> {
        let environment = context.environment()?;
        let given = self.prefix.map(|prefix| environment.directory().join(prefix).join("share"));
        let share = given.clone().or_else(|| environment.folder("XDG_DATA_HOME", ".local/share"));
        let share = share.ok_or_else(|| {
            Error::usage("there is no home directory to install into").with_hint("give --prefix")
        })?;
        let man = given
            .or_else(|| share_beside_program(&environment))
            .unwrap_or(share.clone())
            .join("man");

        let script = |shell: &Shell| (share.join(shell.file()), shell.script().into_bytes());
        let pages = manual::pages(Cli::command().bin_name("git chapters"));
        let pages = pages.into_iter().map(|(name, page)| (man.join("man1").join(name), page));
        let fish_start =
            (share.join("fish/vendor_conf.d/git-chapters.fish"), AFTER_GIT_IN_FISH.into());
        let files: Vec<_> =
            Shell::value_variants().iter().map(script).chain([fish_start]).chain(pages).collect();
        files.iter().try_for_each(|(path, content)| durable::replace(path, content))?;

        let paths: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        context.present(&json!({"files": paths}), || {
            let mut text = format!(
                "Installed completions under {}, and man pages under {}.\n\
                 A new fish finds them, and so does a new bash that has bash-completion.\n\
                 For zsh, put this in ~/.zshrc, before compinit:\n  fpath+=({})\n",
                share.display(),
                man.display(),
                quoted(&share.join("zsh/site-functions"))
            );
            let search = environment.command("man").args(["-w", PROGRAM]).output();
            if search.is_ok_and(|search| !search.status.success()) {
                let line = format!("export MANPATH={}:\"$MANPATH\"", quoted(&man));
                text += &format!(
                    "`man` does not look there, so put this in your shell's profile:\n  {line}\n"
                );
            }
            text
        })
    }
}

/// `man` looks in `../share/man` from each folder on the path, so `~/.cargo/bin` needs no setting.
fn share_beside_program(environment: &Environment) -> Option<PathBuf> {
    let (program, home) = (environment.find_program(PROGRAM)?, environment.home()?);
    let folder = program.parent().filter(|folder| folder.ends_with("bin"))?;
    Some(
        folder
            .parent()
            .filter(|prefix| prefix.starts_with(&home) && *prefix != home)?
            .join("share"),
    )
}

fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), Into::into)
}

impl Shell {
    /// Where the shell looks, below a `share` folder.
    fn file(self) -> &'static str {
        match self {
            Self::Bash => "bash-completion/completions/git-chapters",
            Self::Zsh => "zsh/site-functions/_git-chapters",
            Self::Fish => "fish/vendor_completions.d/git-chapters.fish",
        }
    }

    /// The git completion of zsh hands `git chapters` over to `git-chapters` by itself.
    fn script(self) -> String {
        let (generator, name, ending) = match self {
            // The generator for bash mistakes a dash in the program's name for a subcommand.
            Self::Bash => {
                (clap_complete::Shell::Bash, "gitchapters", include_str!("after-git.bash"))
            }
            Self::Zsh => (clap_complete::Shell::Zsh, PROGRAM, ""),
            Self::Fish => (clap_complete::Shell::Fish, PROGRAM, AFTER_GIT_IN_FISH),
        };
        let mut script = Vec::new();
        clap_complete::generate(generator, &mut Cli::command(), name, &mut script);
        String::from_utf8_lossy(&script).into_owned() + ending
    }
}
