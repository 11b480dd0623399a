use serde_json::json;

use super::Context;
use crate::error::Result;
use crate::text::one_line;

/// List the sessions in the archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters log")]
pub struct Log {}

impl Log {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut lines = context.archive()?.lines()?;
        lines.sort_by_key(|line| line.tip.time);
        let sessions: Vec<_> = lines.iter().map(|line| json!({"id": line.session.name(), "host": line.session.host, "commit": line.tip.id})).collect();
        context.present(&json!({"sessions": sessions}), || {
            let rows = lines.iter().map(|line| {
                format!(
                    "{}  {}  {}\n",
                    line.tip.time.strftime("%Y-%m-%d"),
                    one_line(&line.session.to_string()),
                    line.tip.record.title()
                )
            });
            rows.collect()
        })
    }
}
