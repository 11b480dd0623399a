use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::hosts;
use crate::ops;

/// Print a session's archived conversation as chat messages in JSON, or as Markdown
///
/// Artifacts are expanded, and the JSON is itself a log that `archive` reads.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters export 9f2c > conversation.json\n  git chapters export 9f2c --markdown"
)]
pub struct Export {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,

    /// Only the dialogue and the plans, for a pull request or a colleague
    #[arg(long)]
    markdown: bool,

    /// Put back the secrets and injected text that this machine took out
    #[arg(long)]
    reveal: bool,
}

impl Export {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let session = ops::select::session(&cx, self.session.as_deref())?;
        if self.markdown {
            let markdown = ops::export::markdown(&cx, &session, self.reveal)?;
            return ui.present(&json!({"markdown": markdown}), || markdown.clone());
        }
        let chapters = ops::export(&cx, &session, self.reveal)?;
        let mut failure = None;
        let entries = chapters
            .map_while(|entries| entries.map_err(|error| failure = Some(error)).ok())
            .flatten();
        // Written as it is read, because a session can be larger than memory.
        let (id, host) = (json!(session.key.name()), json!(session.key.host));
        let mut lead = format!("{{\"id\":{id},\"host\":{host},\"messages\":[\n");
        let mut separator = "";
        for message in hosts::to_messages(entries) {
            ui.print(format!("{}{separator}{message}", std::mem::take(&mut lead)).as_bytes())?;
            separator = ",\n";
        }
        failure.map_or_else(|| ui.print(format!("{lead}\n]}}\n").as_bytes()), Err)
    }
}
