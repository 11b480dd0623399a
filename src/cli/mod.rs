//! The command line. One file a command: parse the request, call one operation, present the result.
//!
//! They share `usage`, `values` and `input` for what comes in, and `context`, `console`, `pager`,
//! `paint`, `wording` and `removal` for what goes out.

mod archive;
mod artifact;
mod blame;
mod browse;
mod checkpoint;
mod console;
mod diff;
mod doctor;
mod export;
mod filter;
mod forget;
mod gc;
mod hand_off;
mod hook;
mod init;
mod input;
mod install;
mod link;
mod log;
mod mcp;
mod overview;
mod pager;
mod paint;
mod plans;
mod private;
mod recover;
mod redact;
#[cfg(test)]
mod reference;
mod removal;
mod restore;
mod rules;
mod search;
mod segment;
mod shell;
mod show;
mod status;
mod sync;
mod ui;
mod usage;
mod values;
mod verify;
mod wording;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{FromArgMatches, Parser, Subcommand};

use self::ui::Ui;
use crate::error::Result;

/// Lists the flags that every command takes after its own.
const LAST: usize = 100;

/// Archive coding-agent conversations verbatim in git, and continue them from a short notice
///
/// A chapter is a few turns of a session, word for word, as one commit and one Markdown file under
/// .dsh-chapters/. A notice is a table of contents that cites them. A child session starts from it, in
/// the same agent or another, and reads a chapter when it needs one.
///
/// With no command, this says where things stand and what to do next.
#[derive(Parser)]
#[command(name = "git-chapters", bin_name = "git chapters", version, max_term_width = 100)]
#[command(
    after_help = "Examples:\n  git chapters archive --all\n  git chapters continue --note 'The tests pass; the docs are next.'\n  git chapters log"
)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = LAST)]
    directory: Option<PathBuf>,

    /// Print the result, or the error, as JSON
    #[arg(long, global = true, display_order = LAST)]
    json: bool,

    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    Archive(archive::Archive),
    Segment(segment::Segment),
    Continue(hand_off::Continue),
    Fork(hand_off::Fork),
    Checkpoint(checkpoint::Checkpoint),

    Status(status::Status),
    Verify(verify::Verify),
    Diff(diff::Diff),
    Restore(restore::Restore),

    Log(log::Log),
    Show(show::Show),
    Plans(plans::Plans),
    Blame(blame::Blame),
    Browse(browse::Browse),
    Export(export::Export),

    Search(search::Search),
    Artifact(artifact::Artifact),
    Mcp(mcp::Mcp),

    Rules(rules::Rules),

    Link(link::Link),
    Push(sync::Push),
    Pull(sync::Pull),
    Sync(sync::Sync),
    Private(private::Private),
    Forget(forget::Forget),
    Redact(redact::Redact),
    Recover(recover::Recover),
    Gc(gc::Gc),

    Install(install::Install),
    Uninstall(install::Uninstall),
    Doctor(doctor::Doctor),
    Hook(hook::Hook),

    SetupShell(shell::SetupShell),
    Completions(shell::Completions),
}

impl Command {
    fn run(self, ui: &Ui) -> Result<()> {
        match self {
            Self::Init(command) => command.run(ui),
            Self::Archive(command) => command.run(ui),
            Self::Segment(command) => command.run(ui),
            Self::Continue(command) => command.run(ui),
            Self::Fork(command) => command.run(ui),
            Self::Checkpoint(command) => command.run(ui),

            Self::Status(command) => command.run(ui),
            Self::Verify(command) => command.run(ui),
            Self::Diff(command) => command.run(ui),
            Self::Restore(command) => command.run(ui),

            Self::Log(command) => command.run(ui),
            Self::Show(command) => command.run(ui),
            Self::Plans(command) => command.run(ui),
            Self::Blame(command) => command.run(ui),
            Self::Browse(command) => command.run(ui),
            Self::Export(command) => command.run(ui),

            Self::Search(command) => command.run(ui),
            Self::Artifact(command) => command.run(ui),
            Self::Mcp(command) => command.run(ui),

            Self::Rules(command) => command.run(ui),

            Self::Link(command) => command.run(ui),
            Self::Push(command) => command.run(ui),
            Self::Pull(command) => command.run(ui),
            Self::Sync(command) => command.run(ui),
            Self::Private(command) => command.run(ui),
            Self::Forget(command) => command.run(ui),
            Self::Redact(command) => command.run(ui),
            Self::Recover(command) => command.run(ui),
            Self::Gc(command) => command.run(ui),

            Self::Install(command) => command.run(ui),
            Self::Uninstall(command) => command.run(ui),
            Self::Doctor(command) => command.run(ui),
            Self::Hook(command) => command.run(ui),

            Self::SetupShell(command) => command.run(ui),
            Self::Completions(command) => command.run(ui),
        }
    }
}

/// Runs the command line with this process's arguments, environment and standard streams.
pub fn run() -> ExitCode {
    // These two run all day, and defining every other command would slow each start.
    let hook = usage::alone("hook").map(Command::Hook);
    if let command @ Some(_) = hook.or_else(|| usage::alone("search").map(Command::Search)) {
        return run_command(Cli { directory: None, json: false, command });
    }
    match usage::program().try_get_matches().and_then(|found| Cli::from_arg_matches(&found)) {
        Ok(cli) => run_command(cli),
        Err(error) => {
            let json = std::env::args_os().any(|argument| argument == "--json");
            let error = usage::explain(&error, json).unwrap_or_else(|| error.exit());
            Ui::new(None, json).fail(&error)
        }
    }
}

fn run_command(cli: Cli) -> ExitCode {
    let ui = Ui::new(cli.directory, cli.json);
    let outcome = cli.command.map_or_else(|| overview::run(&ui), |command| command.run(&ui));
    ui.remark_on_first_use();
    outcome.map_or_else(|error| ui.fail(&error), |()| ExitCode::SUCCESS)
}
