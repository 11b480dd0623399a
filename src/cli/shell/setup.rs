use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::json;

use super::completions::{AFTER_GIT_IN_FISH, Shell};
use super::{PROGRAM, manual};
use crate::Environment;
use crate::cli::{Ui, usage};
use crate::error::{Error, Result};
use crate::store::durable;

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

impl SetupShell {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let environment = ui.environment()?;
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
        let pages = manual::pages(usage::program());
        let pages = pages.into_iter().map(|(name, page)| (man.join("man1").join(name), page));
        let fish_start =
            (share.join("fish/vendor_conf.d/git-chapters.fish"), AFTER_GIT_IN_FISH.into());
        let files: Vec<_> =
            Shell::value_variants().iter().map(script).chain([fish_start]).chain(pages).collect();
        files.iter().try_for_each(|(path, content)| durable::replace(path, content))?;

        let paths: Vec<_> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        ui.present(&json!({"files": paths}), || {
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
    let prefix = program.parent().filter(|folder| folder.ends_with("bin"))?.parent()?;
    (prefix.starts_with(&home) && prefix != home).then(|| prefix.join("share"))
}

fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    shlex::try_quote(&path).map_or_else(|_| path.to_string(), Into::into)
}
