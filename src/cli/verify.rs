use super::Context;
use super::status::section;
use crate::archive::verify::Verified;
use crate::error::{Error, Result};
use crate::text::{counted, one_line};

/// Check every object, ref, chapter and citation
///
/// Exits with 1 if anything is damaged.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters verify")]
pub struct Verify {}

impl Verify {
    pub fn run(self, context: &Context) -> Result<()> {
        let verified = context.archive()?.verify()?;
        if verified.damage.is_empty() {
            return context.present(&verified, || report(&verified));
        }
        context.present_partial(&verified, || report(&verified))?;
        Err(Error::damaged(format!("the archive has {}", counted(verified.damage.len(), "fault"))))
    }
}

fn report(verified: &Verified) -> String {
    let Verified { commits, files, damage, modified, missing, leftovers } = verified;
    let verdict = if damage.is_empty() { ": no damage" } else { "" };
    let modified = modified.iter().map(|path| format!("modified  {path}"));
    [
        format!(
            "Checked {} and {}{verdict}.\n",
            counted(*commits, "commit"),
            counted(*files, "file")
        ),
        section("Damage", damage.iter().map(|damage| one_line(&damage.message))),
        section(
            "Copies that differ from their commits (`git chapters restore` puts them back)",
            modified.chain(missing.iter().map(|path| format!("missing   {path}"))),
        ),
        section(
            "Left by an interrupted run, and harmless (`git chapters gc` removes them)",
            leftovers.iter().cloned(),
        ),
    ]
    .concat()
}
