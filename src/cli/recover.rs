use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::text::one_line;

/// Get back what someone else removed from your own session
///
/// It is kept for 30 days, and `status` lists it. It comes back on this machine only: a forgotten
/// session as a private one, and a redacted value into the vault, for `show --reveal`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters recover 9f2c41ab")]
pub struct Recover {
    /// An id, a unique start of one, or a log's path
    session: String,
}

impl Recover {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let recovered = ops::recover::recover(&ui.open()?, &self.session)?;
        ui.present(&recovered, || {
            let session = one_line(&recovered.session);
            let files: String = recovered.files.iter().map(|path| format!("  {path}\n")).collect();
            match recovered.private {
                true => format!("Recovered {session}, as a private session:\n{files}"),
                false => format!(
                    "`git chapters show --reveal` now restores what was taken out of:\n{files}"
                ),
            }
        })
    }
}
