use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::ops;

/// List the turns that are not archived yet, with the numbers that --chapters takes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters segment chat.json")]
pub struct Segment {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,
}

impl Segment {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let log = ops::select::session(&cx, self.session.as_deref())?.log_or_error()?;
        let turns = ops::segment(&cx, &log)?;
        ui.present(&json!({"turns": turns}), || {
            let rows = turns.iter().map(|turn| format!("{turn}\n"));
            if turns.is_empty() { "Every turn is archived.\n".to_owned() } else { rows.collect() }
        })
    }
}
