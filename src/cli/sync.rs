use std::collections::BTreeSet;

use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::ops::preview::Preview;
use crate::ops::sync::Sharing;
use crate::removal::{Applied, scan};
use crate::share::report::{Exchange, Tally};
use crate::text::{counted, day, listed, one_line};

/// Send the archive to the linked remote
///
/// What the logs hold is archived first. Everything is scanned for secrets again, and a hit refuses
/// the push. A session takes its subagents and the chapters of its ancestors with it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters push\n  git chapters push --dry-run\n  git chapters push 9f2c41ab"
)]
pub struct Push {
    /// Only these sessions. Project rules and removals always go
    #[arg(value_name = "SESSION")]
    sessions: Vec<String>,

    /// List what would be sent, and send nothing
    #[arg(long, short = 'n')]
    dry_run: bool,

    #[command(flatten)]
    archiving: Archiving,
}

/// Bring in what the linked remote holds
///
/// It is checked before it is adopted. Where two machines extended one session, both branches are kept.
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
        let sharing = Sharing { push: true, sessions, archive_first, ..Sharing::default() };
        if !self.dry_run {
            return share(ui, sharing);
        }
        let sharing = Sharing { interactive: ui.is_interactive(), ..sharing };
        let preview = ops::sync::dry_run(&ui.open()?, &sharing)?;
        ui.present(&preview, || listing(&preview))?;
        scan::refuse(&preview.findings)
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
    // After a failure, "Pushed nothing" would read as if there had been nothing to push.
    let is_done = outcome.is_ok();
    ui.present(&report, || summary(&report, is_done && sharing.pull, is_done && sharing.push))?;
    outcome
}

/// Each direction that moved something, or that was completed.
fn summary(report: &Exchange, has_pulled: bool, has_pushed: bool) -> String {
    let Exchange { remote, push_remote, pulled, pushed, diverged, removals, private, .. } = report;
    let line = |verb, tally: &Tally, place: String, is_complete: bool| {
        (is_complete || *tally != Tally::default()).then(|| format!("{verb} {tally} {place}.\n"))
    };
    let lines = [
        line("Pulled", pulled, format!("from {remote}"), has_pulled),
        line("Pushed", pushed, format!("to {push_remote}"), has_pushed),
    ];
    let diverged = diverged.iter().map(|id| {
        format!(
            "{} has diverged. Both branches are kept, and `git chapters log` shows them.\n",
            one_line(id)
        )
    });
    let lines =
        lines.into_iter().flatten().chain(BTreeSet::from_iter(removals.iter().map(removal)));
    lines.chain(diverged).chain(kept_back(private)).collect()
}

fn removal(Applied { by, forgotten, sessions, recoverable_until }: &Applied) -> String {
    let (by, names) = (one_line(by), one_line(&sessions.join(", ")));
    let what = match (forgotten, sessions.is_empty()) {
        (true, _) => format!("{by} forgot {names}.\n"),
        (false, true) => format!("{by} took a value out of the archive.\n"),
        (false, false) => format!("{by} took a value out of {names}.\n"),
    };
    let Some(until) = recoverable_until.map(day) else { return what };
    let (session, then) = match forgotten {
        true => (names.as_str(), " Its further turns are archived as private."),
        false => ("SESSION", ""),
    };
    format!(
        "{what}  Until {until}, `git chapters recover {session}` gets your part back on this machine.{then}\n"
    )
}

fn kept_back(private: &BTreeSet<String>) -> Option<String> {
    let names = listed(&Vec::from_iter(private), 10, |name| one_line(name));
    let sessions = counted(private.len(), "session");
    (!private.is_empty()).then(|| {
        format!("Kept back {sessions}, private or sharing turns with a private one:{names}\n")
    })
}

fn listing(preview: &Preview) -> String {
    let Preview { remote, would_push, sessions, notices, rules, repeated_secrets, .. } = preview;
    let mut out = format!("Would push {would_push} to {remote}.\n");
    let mut list = |heading: &str, paths: &[String]| {
        out.extend((!paths.is_empty()).then(|| format!("{}:\n", one_line(heading))));
        out.extend(paths.iter().map(|path| format!("  {path}\n")));
    };
    sessions.iter().for_each(|it| list(&format!("{} {}", it.host, it.id), &it.chapters));
    list("Notices", notices);
    list("Project rules", rules);
    list("A secret that was caught elsewhere would first be taken out of", repeated_secrets);
    out + &kept_back(&preview.private).unwrap_or_default()
}
