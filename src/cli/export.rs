use serde_json::json;

use super::Context;
use crate::error::Result;
use crate::hosts;

/// Print a session's archived conversation as chat messages in JSON
///
/// Artifacts are expanded, and the output is itself a log that `archive` reads.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters export 9f2c > conversation.json")]
pub struct Export {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,

    /// Put back the secrets that this machine took out
    #[arg(long)]
    reveal: bool,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<()> {
        let archive = context.archive()?;
        let session = archive.session(self.session.as_deref())?;
        let chapters = archive.conversation(&session, self.reveal)?;
        let mut failure = None;
        let entries = chapters
            .map_while(|entries| entries.map_err(|error| failure = Some(error)).ok())
            .flatten();
        // Written as it is read, because a session can be larger than memory.
        let mut lead = format!(
            "{{\"id\":{},\"host\":{},\"messages\":[\n",
            json!(session.key.name()),
            json!(session.key.host)
        );
        let mut separator = "";
        for message in hosts::to_messages(entries) {
            context
                .print(format!("{}{separator}{message}", std::mem::take(&mut lead)).as_bytes())?;
            separator = ",\n";
        }
        failure.map_or_else(|| context.print(format!("{lead}\n]}}\n").as_bytes()), Err)
    }
}
