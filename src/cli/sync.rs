use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::ops::sync::Sharing;
use crate::share::report::{Exchange, Tally};
use crate::text::one_line;

/// Send the archive to the linked remote
///
/// What the logs hold is archived first. Everything is scanned for secrets again, and a hit refuses
/// the push. A session takes its subagents and the chapters of its ancestors with it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters push\n  git chapters push 9f2c41ab")]
pub struct Push {
    /// Only these sessions. Project rules and removals always go
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,

    #[command(flatten)]
    archiving: Archiving,
}

/// Bring in what the linked remote holds
///
/// It is checked before it is adopted. Where two machines extended one session, both lines are kept.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters pull")]
pub struct Pull {}

/// Archive what is new, pull, and push
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters sync")]
pub struct Sync {
    #[command(flatten)]
    archiving: Archiving,
}

#[derive(clap::Args)]
struct Archiving {
    /// Send only what is archived already, as a hook should
    #[arg(long)]
    no_archive: bool,
}

impl Push {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let (sessions, archive_first) = (self.sessions, !self.archiving.no_archive);
        share(ui, Sharing { push: true, sessions, archive_first, ..Sharing::default() })
    }
}

impl Pull {
    pub fn run(self, ui: &Ui) -> Result<()> {
        share(ui, Sharing { pull: true, ..Sharing::default() })
    }
}

impl Sync {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let archive_first = !self.archiving.no_archive;
        share(ui, Sharing { pull: true, push: true, archive_first, ..Sharing::default() })
    }
}

fn share(ui: &Ui, sharing: Sharing) -> Result<()> {
    let sharing = Sharing { interactive: ui.is_interactive(), ..sharing };
    let (report, outcome) = ops::sync::share(&ui.open()?, &sharing);
    match outcome {
        Ok(()) => ui.present(&report, || summary(&report, sharing.pull, sharing.push)),
        // After a failure, "Pushed nothing" would read as if there had been nothing to push.
        Err(error) => {
            ui.present_partial(&report, || summary(&report, false, false)).and(Err(error))
        }
    }
}

/// Each direction that moved something, or that was completed.
fn summary(report: &Exchange, has_pulled: bool, has_pushed: bool) -> String {
    let Exchange { remote, pulled, pushed, diverged, .. } = report;
    let line = |verb, tally: &Tally, preposition, is_complete: bool| {
        (is_complete || *tally != Tally::default())
            .then(|| format!("{verb} {tally} {preposition} {remote}.\n"))
    };
    let lines =
        [line("Pulled", pulled, "from", has_pulled), line("Pushed", pushed, "to", has_pushed)];
    let diverged = diverged.iter().map(|id| {
        format!(
            "{} has diverged. Both lines are kept, and `git chapters log` shows them.\n",
            one_line(id)
        )
    });
    lines.into_iter().flatten().chain(diverged).collect()
}
