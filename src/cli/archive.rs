use std::path::{Path, PathBuf};

use super::Context;
use crate::archive::import::{Archived, Options, Range, Reach};
use crate::error::{Error, Result};
use crate::text::{counted, one_line};

/// Commit what is new in agents' logs as chapters
///
/// The format of each log is detected. With no LOG and no --all, the current session is archived.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters archive --all\n  git chapters archive chat.json --unfinished"
)]
pub struct Archive {
    /// Logs, or folders of logs
    #[arg(value_name = "LOG|DIR")]
    paths: Vec<PathBuf>,

    /// Find every host's logs for this project
    #[arg(long)]
    all: bool,

    /// Also take a turn that has not finished
    #[arg(long)]
    unfinished: bool,

    /// Cut and label the chapters as FILE says: [{"from", "to", "title", "summary"}]
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    chapters: Option<PathBuf>,
}

impl Archive {
    pub fn run(self, context: &Context) -> Result<()> {
        let archive = context.archive()?;
        let ranges = self.chapters.map(|path| read_ranges(context, &path)).transpose()?;
        let (mut logs, mut failures) = archive.logs_at(&self.paths);
        if self.all {
            let found = archive.project_logs();
            logs.extend(found.0);
            failures.extend(found.1);
        } else if self.paths.is_empty() {
            logs.push(archive.session(None)?.log_or_error()?);
        }
        if ranges.is_some() && logs.len() > 1 {
            return Err(
                Error::usage("--chapters describes one session").with_hint("give one log with it")
            );
        }
        let reach = if self.unfinished { Reach::Everything } else { Reach::FinishedTurns };
        let archived = archive.archive_logs(logs, &Options { reach, quick: false, ranges })?;
        failures.extend(archived.failures.iter().cloned());

        for session in &archived.sessions {
            if let Some(left) = &session.left {
                let remedy = if self.unfinished {
                    ""
                } else {
                    "; --unfinished takes a turn that is still open"
                };
                context.console.say(&format!("{}: left {left}{remedy}", session.key));
            }
        }
        if failures.is_empty() {
            return context.present(&archived, || listing(&archived));
        }
        context.present_partial(&archived, || {
            if archived.sessions.is_empty() { String::new() } else { listing(&archived) }
        })?;
        Err(Error::several("log", "could not be archived", failures))
    }
}

pub fn read_ranges(context: &Context, path: &Path) -> Result<Vec<Range>> {
    Range::parse_list(&context.read_text(path)?, &path.display().to_string())
}

fn listing(archived: &Archived) -> String {
    let grown: Vec<_> =
        archived.sessions.iter().filter(|session| !session.chapters.is_empty()).collect();
    let mut out = String::new();
    for session in &grown {
        out += &format!("{}\n", one_line(&session.key.to_string()));
        out.extend(session.chapters.iter().map(|chapter| {
            format!("{:>5}. {} ({} msgs)\n", chapter.number, chapter.title, chapter.messages)
        }));
    }
    out + &match (grown.iter().map(|session| session.chapters.len()).sum(), archived.sessions.len())
    {
        (_, 0) if !archived.forgotten.is_empty() => "Nothing was written.\n".to_owned(),
        (_, 0) => "No logs were found for this project, so nothing was written.\n".to_owned(),
        (0, read) => {
            format!("Nothing new in {}, so nothing was written.\n", counted(read, "session"))
        }
        (chapters, _) => format!(
            "Archived {} of {}.\n",
            counted(chapters, "chapter"),
            counted(grown.len(), "session")
        ),
    }
}
