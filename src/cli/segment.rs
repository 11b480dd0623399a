use serde_json::json;

use super::Context;
use crate::error::Result;
use crate::text::grouped;

/// List the turns that are not archived yet, with the numbers that --chapters takes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters segment chat.json")]
pub struct Segment {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,
}

impl Segment {
    pub fn run(self, context: &Context) -> Result<()> {
        let archive = context.archive()?;
        let turns = archive.segment(&archive.session(self.session.as_deref())?.log_or_error()?)?;
        context.present(&json!({"turns": turns}), || {
            let rows = turns.iter().map(|turn| {
                let open = if turn.finished { "" } else { " (open)" };
                format!(
                    "{:>11}  {:>7} tokens  {}{open}\n",
                    format!("{}–{}", turn.from, turn.to),
                    grouped(turn.tokens),
                    turn.request
                )
            });
            if turns.is_empty() { "Every turn is archived.\n".to_owned() } else { rows.collect() }
        })
    }
}
