use std::path::Path;

use serde_json::json;

use super::{Ui, values, wording};
use crate::context::Observer;
use crate::error::{IoContext, Result};
use crate::hosts::integration::Compaction;
use crate::import::Archived;
use crate::ops::install::{self, ChangedFile, Installation, Installed};
use crate::ops::{self};

/// Set an agent up to archive this project's conversations by itself
///
/// This adds hooks, the MCP server, and commands to continue and fork, and archives the logs that
/// the project has. Other settings are kept, other projects are not affected, and it can be run
/// again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters install claude-code")]
pub struct Install {
    /// The agent [default: each one on this machine]
    #[arg(value_parser = values::agent())]
    host: Option<String>,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,

    /// Also change settings files that the project has committed
    #[arg(long)]
    tracked: bool,

    /// Do not archive the project's existing logs
    #[arg(long)]
    no_archive: bool,
}

/// Take out what `install` put in, and keep the archive
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters uninstall codex")]
pub struct Uninstall {
    /// The agent [default: each one that is installed]
    #[arg(value_parser = values::agent())]
    host: Option<String>,

    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Install {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let Self { host, dry_run, tracked, no_archive } = self;
        let executable = std::env::current_exe().or_cannot("find", Path::new("this program"))?;
        let request =
            install::Install { executable: &executable, tracked, archive: !no_archive, dry_run };
        present(ui, &ops::install(&ui.open()?, host.as_deref(), request)?, dry_run)
    }
}

impl Uninstall {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let Self { host, dry_run } = self;
        let hosts = install::uninstall(&ui.open()?, host.as_deref(), dry_run)?;
        present(ui, &Installed { hosts, archived: None }, dry_run)
    }
}

fn present(ui: &Ui, installed: &Installed, dry_run: bool) -> Result<()> {
    let (installations, archived) = (&installed.hosts[..], installed.archived.as_ref());
    let here = ui.environment()?;
    let file = |ChangedFile { path, action, diff }: &ChangedFile| {
        let path = path.strip_prefix(here.directory()).unwrap_or(path);
        let diff = diff.iter().filter(|_| dry_run).flat_map(|diff| diff.lines());
        let diff: String = diff.map(|line| format!("      {line}\n")).collect();
        format!("  {action}  {}\n{diff}", path.display())
    };
    let host = |Installation { host, files, advice, compaction, failures }: &Installation| {
        let heading = match (files.is_empty(), failures.is_empty()) {
            (_, false) => "incomplete",
            (true, true) => "nothing to change",
            (false, true) if dry_run => "would change these files",
            (false, true) => "changed these files",
        };
        let compaction = compaction.map(|compaction| match compaction {
            Compaction::Replace => "At a compaction, the checkpoint replaces the agent's summary.",
            Compaction::Follow => "At a compaction, the checkpoint follows the agent's summary.",
        });
        let lines = compaction.into_iter().chain(advice.iter().map(String::as_str));
        let advice: String = lines.map(|line| format!("  {line}\n")).collect();
        format!("{host}: {heading}\n{}{advice}", files.iter().map(file).collect::<String>())
    };
    let paragraphs = installations.iter().map(host).chain(archived.and_then(tally));
    let text = || match installations {
        [] => "Nothing is installed in this project.\n".to_owned(),
        _ => Vec::from_iter(paragraphs).join("\n"),
    };
    let result = json!({"hosts": installations, "archived": archived, "dryRun": dry_run});
    ui.present(&result, text)?;
    let failures: Vec<_> = installations.iter().flat_map(|host| &host.failures).collect();
    let Some((&last, others)) = failures.split_last() else { return Ok(()) };
    others.iter().for_each(|failure| ui.console.warn(&failure.in_full()));
    Err(last.clone())
}

fn tally(archived: &Archived) -> Option<String> {
    wording::growth(archived).map(|growth| format!("Archived {growth} from earlier logs.\n"))
}
