use serde::Serialize;

use super::Ui;
use super::wording::{self, section};
use crate::error::{Error, Result};
use crate::ops;
use crate::ops::verify::Verified;
use crate::text::{counted, one_line};

/// Check every object, ref, chapter and citation
///
/// Exits with 1 if anything is damaged.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters verify\n  git chapters verify --repair")]
pub struct Verify {
    /// Mend what the store, the readable copies, the remote or the logs still have the bytes of
    #[arg(long)]
    repair: bool,
}

impl Verify {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        if !self.repair {
            let verified = ops::verify(&cx)?;
            return conclude(ui, &verified, report(&verified), verified.damage.len());
        }
        let repaired = ops::repair(&cx, ui.is_interactive())?;
        let mended = repaired.mended.iter().map(|damage| one_line(&damage.message));
        let kept = repaired.kept.iter().map(|folder| folder.display().to_string());
        let text = [
            report(&repaired.left),
            section("Mended", mended),
            section("Copies", repaired.restored.iter().map(ToString::to_string)),
            section("The damaged files are kept in", kept),
        ];
        conclude(ui, &repaired, text.concat(), repaired.left.damage.len()).map_err(|error| {
            error.with_hint(
                "put back a copy or a log, or link a remote that has the rest, and run this again",
            )
        })
    }
}

fn conclude(ui: &Ui, result: &impl Serialize, text: String, faults: usize) -> Result<()> {
    ui.present(result, || text)?;
    match faults {
        0 => Ok(()),
        _ => Err(Error::damaged(format!("the archive has {}", counted(faults, "fault")))),
    }
}

fn report(verified: &Verified) -> String {
    let Verified { commits, files, damage, modified, missing, leftovers } = verified;
    let verdict = if damage.is_empty() { ": no damage" } else { "" };
    [
        format!(
            "Checked {} and {}{verdict}.\n",
            counted(*commits, "commit"),
            counted(*files, "file")
        ),
        section("Damage", damage.iter().map(|damage| one_line(&damage.message))),
        wording::changed_copies(modified, missing),
        section(
            "Unarchived by an interrupted run (`git chapters gc` removes them, if their log is still there)",
            leftovers.iter().cloned(),
        ),
    ]
    .concat()
}
