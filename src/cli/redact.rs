use std::path::Path;

use super::Ui;
use super::removal::Removal;
use crate::chapter::names::display_path;
use crate::error::Result;
use crate::ops;
use crate::removal::renames::all_masked;
use crate::removal::value::Redaction;
use crate::text::counted;

/// Take a secret out of the archive, here and in every clone that syncs
///
/// A marker replaces it in every chapter, artifact, notice, rule and commit message, and it leaves
/// the vault too. Without --yes this only shows where it is. If it was ever pushed, change it as well.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters redact\n  git chapters redact - --yes < secret.txt"
)]
pub struct Redact {
    /// The exact text, or - to read it from standard input and keep it out of the shell's history.
    /// Left out, it is whatever today's patterns find
    value: Option<String>,

    /// Really remove it. This cannot be undone
    #[arg(long)]
    yes: bool,
}

impl Redact {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let value = match self.value {
            Some(dash) if dash == "-" => Some(ui.read_text(Path::new("-"))?.trim().to_owned()),
            value => value,
        };
        let plan = ops::redact(&ui.open()?, value.as_deref(), self.yes)?;
        let removal = Removal { dry_run: !self.yes, plan };
        ui.present(&removal, || {
            let Redaction { files, commits, vaulted, renamed, beyond_reach, .. } = &removal.plan;
            let stays = |path: &String| {
                format!("It stays in the binary content of {}.\n", display_path(path))
            };
            let stays: String = beyond_reach.iter().map(stays).collect();
            if removal.plan.is_empty() {
                return format!("Found nothing to remove.\n{stays}");
            }
            let mut out = format!(
                "{} it from {}, {} and {}.\n",
                if self.yes { "Removed" } else { "Would remove" },
                counted(files.len(), "file"),
                counted(*commits, "commit message"),
                counted(*vaulted, "vault entry"),
            );
            out.extend(files.iter().map(|(path, count)| {
                let path =
                    if self.yes && renamed.contains(path) { all_masked(path) } else { path.into() };
                format!("  {} ({})\n", display_path(&path), counted(*count, "time"))
            }));
            if !renamed.is_empty() {
                let (verb, files) = (
                    if self.yes { "Renamed" } else { "Would rename" },
                    counted(renamed.len(), "file"),
                );
                out += &format!("{verb} {files} whose name held it.\n");
            }
            out + &stays + &removal.closing()
        })
    }
}
