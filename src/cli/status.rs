use super::Context;
use crate::error::Result;
use crate::text::{counted, one_line};

/// Say what is archived, and what is modified, missing or still to archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters status")]
pub struct Status {}

impl Status {
    pub fn run(self, context: &Context) -> Result<()> {
        let status = context.archive()?.status()?;
        context.present(&status, || {
            let modified = status.modified.iter().map(|path| format!("modified  {path}"));
            let missing = status.missing.iter().map(|path| format!("missing   {path}"));
            let unarchived = status.unarchived.iter().map(|session| {
                format!("{} {}: {}", session.host, one_line(&session.id), session.left)
            });
            [
                format!(
                    "The archive holds {} of {}.\n",
                    counted(status.chapters, "chapter"),
                    counted(status.sessions, "session")
                ),
                section(
                    "Copies that differ from their commits (`git chapters restore` puts them back)",
                    modified.chain(missing),
                ),
                section(
                    "Not archived yet (`git chapters archive --all` takes the finished turns)",
                    unarchived,
                ),
                section(
                    "Diverged, with both versions kept (`git chapters log` shows them)",
                    status.diverged.iter().map(|id| one_line(id)),
                ),
                status.link.as_ref().map(super::link::waiting).unwrap_or_default(),
                section(
                    "Hooks that failed (`git chapters doctor` checks the installation)",
                    status.hook_failures.iter().map(|failure| one_line(&failure.to_string())),
                ),
            ]
            .concat()
        })
    }
}

/// A heading and its rows, or nothing if there are none.
pub fn section(heading: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("  {row}\n")).collect();
    if rows.is_empty() { rows } else { format!("\n{heading}:\n{rows}") }
}
