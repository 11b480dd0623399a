mod everywhere;

use std::path::PathBuf;

use super::{Ui, wording};
use crate::error::{Result, fail_if_any};
use crate::import::{Archived, Options, Range, Reach};
use crate::ops;
use crate::text::{counted, one_line};

/// Commit what is new in agents' logs as chapters
///
/// The format of each log is detected. With nothing named and no --all, the current session is archived.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters archive --all\n  git chapters archive --everywhere --dry-run\n  git chapters archive chat.json --unfinished"
)]
pub struct ArchiveLogs {
    /// Logs, folders of logs, or sessions' ids
    #[arg(value_name = "LOG|DIR|SESSION")]
    names: Vec<PathBuf>,

    /// Find every host's logs for this project
    #[arg(long)]
    all: bool,

    /// Find every project that the hosts' logs name, and give each its own archive
    #[arg(long, conflicts_with_all = ["names", "chapters"])]
    everywhere: bool,

    /// With --everywhere, only say what would be done
    #[arg(long, requires = "everywhere", conflicts_with_all = ["names", "chapters"])]
    dry_run: bool,

    /// With --everywhere, do not ask at a terminal before making archives
    #[arg(long, short, requires = "everywhere")]
    yes: bool,

    /// Also take a turn that has not finished
    #[arg(long)]
    unfinished: bool,

    /// Cut and label the chapters as FILE says: [{"from", "to", "title", "summary"}]
    #[arg(long, value_name = "FILE", conflicts_with = "all")]
    chapters: Option<PathBuf>,
}

impl ArchiveLogs {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let read =
            |path: PathBuf| Range::parse_list(&ui.read_text(&path)?, &path.to_string_lossy());
        let options = Options {
            reach: if self.unfinished { Reach::Everything } else { Reach::FinishedTurns },
            ranges: self.chapters.map(read).transpose()?,
            ..Options::default()
        };
        if self.everywhere {
            return everywhere::run(ui, &options, self.dry_run, self.yes);
        }
        let archived = ops::archive(&ui.open()?, &self.names, self.all, &options)?;
        ui.present(&archived, || listing(&archived))?;
        // After the list, which would push it off the screen.
        let remedy = match (self.unfinished, &options.ranges) {
            (false, None) => "; --unfinished takes a turn that is still open",
            _ => "",
        };
        for session in &archived.sessions {
            if let Some(left) = &session.left {
                ui.console.say(&format!("{}: left {left}{remedy}", session.key));
            }
        }
        fail_if_any("log", "could not be archived", &archived.failures)
    }
}

fn listing(archived: &Archived) -> String {
    let mut out = String::new();
    for session in archived.sessions.iter().filter(|session| !session.chapters.is_empty()) {
        out += &format!("{}\n", one_line(&session.key.to_string()));
        out.extend(session.chapters.iter().map(|chapter| {
            format!("{:>5}. {} ({} msgs)\n", chapter.number, chapter.title, chapter.messages)
        }));
    }
    match (wording::growth(archived), archived.sessions.len()) {
        (Some(growth), _) => format!("{out}Archived {growth}.\n"),
        (_, 0) if !archived.failures.is_empty() => String::new(),
        (_, 0) if !archived.forgotten.is_empty() => "Nothing was written.\n".to_owned(),
        (_, 0) => "No logs were found for this project, so nothing was written.\n".to_owned(),
        (_, read) => {
            format!("Nothing new in {}, so nothing was written.\n", counted(read, "session"))
        }
    }
}
