use super::Ui;
use super::hand_off::{self, Window};
use crate::error::Result;
use crate::ops;

/// Archive a session, and print what it needs to go on after a compaction
///
/// The checkpoint holds the rules, the active plan, the open request, where the work stands and the chapters.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters checkpoint --window 32000")]
pub struct Checkpoint {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,

    #[command(flatten)]
    window: Window,
}

impl Checkpoint {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let session = ops::select::session(&cx, self.session.as_deref())?;
        hand_off::present(ui, &ops::handoff::checkpoint(&cx, &session, &self.window.request())?)
    }
}
