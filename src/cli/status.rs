use super::Ui;
use super::wording::{self, section};
use crate::error::Result;
use crate::ops::{self, status};
use crate::share::link::{RemoteStatus, Removed};
use crate::share::report::Tally;
use crate::text::one_line;

/// Say what is archived, and what is modified, missing or still to archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters status")]
pub struct Status {}

impl Status {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let status = ops::status(&ui.open()?)?;
        ui.present(&status, || report(&status))
    }
}

fn report(status: &status::Status) -> String {
    let unarchived = |open: bool| {
        let sessions = status.unarchived.iter().filter(move |session| session.open == open);
        sessions
            .map(|session| format!("{} {}: {}", session.host, one_line(&session.id), session.left))
    };
    [
        wording::totals(status),
        wording::changed_copies(&status.modified, &status.missing),
        section(
            "Not archived yet (`git chapters archive --all` takes the finished turns)",
            unarchived(false),
        ),
        section(
            "Not archived yet, in an open turn (`git chapters archive --all --unfinished` takes it)",
            unarchived(true),
        ),
        section(
            "Diverged, with both versions kept (`git chapters log` shows them)",
            status.diverged.iter().map(|id| one_line(id)),
        ),
        status.link.as_ref().map(unpushed).unwrap_or_default(),
        section(
            "Hooks that failed (`git chapters doctor` checks the installation)",
            status.hook_failures.iter().map(|failure| one_line(&failure.to_string())),
        ),
    ]
    .concat()
}

fn unpushed(
    RemoteStatus { push_remote: remote, unpushed, private, recoverable, .. }: &RemoteStatus,
) -> String {
    let waiting = if *unpushed == Tally::default() {
        format!("\nNothing waits to be pushed to {remote}.\n")
    } else {
        format!("\nUnpushed: {unpushed} (`git chapters sync` sends that to {remote}).\n")
    };
    let removed = |Removed { session, by, until }: &Removed| {
        one_line(&format!("{session}: by {by}, kept until {}", crate::text::day(*until)))
    };
    let private = private.iter().map(|id| one_line(id));
    let by_others = "Removed by someone else (`git chapters recover SESSION` gets it back here)";
    waiting
        + &section("Private, or sharing turns with a private session", private)
        + &section(by_others, recoverable.iter().map(removed))
}
