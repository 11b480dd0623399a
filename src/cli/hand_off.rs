use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Ui, values};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::hosts;
use crate::ops;
use crate::ops::handoff::{HandOff, HandedOff};
use crate::text::counted;

/// Archive a session, and print the notice that starts its continuation
///
/// The notice says where the work stands, and hands down the chapters, the plans and the rules. A notice over budget is refused.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters continue --note 'The retry fix is in; the docs are next.'\n  \
    git chapters continue 9f2c41ab --to codex"
)]
pub struct Continue {
    #[command(flatten)]
    arguments: Arguments,
}

/// Archive a session, and print the notice that starts a branch beside it
///
/// The child inherits the chapters and the project's rules, but no plan and no session rule.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters fork --at 3 --title 'Try it with a queue'")]
pub struct Fork {
    #[command(flatten)]
    arguments: Arguments,
}

#[derive(clap::Args)]
struct Arguments {
    /// A session's or a notice's id, a unique start of one, or a log [default: the current session]
    session: Option<String>,

    /// The child's title [default: the parent's]
    #[arg(long, allow_hyphen_values = true)]
    title: Option<String>,

    /// What is in flight, passed on byte for byte
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,

    /// Read the note from FILE, or from standard input if it is -
    #[arg(long, value_name = "FILE", conflicts_with = "note")]
    note_file: Option<PathBuf>,

    /// Start from this chapter of the path, not from its last
    #[arg(long, value_name = "CHAPTER")]
    at: Option<usize>,

    /// Also archive calls that have no result yet
    #[arg(long)]
    unfinished: bool,

    #[command(flatten)]
    window: Window,

    /// Move the oldest lines into volume pages if the notice would not fit
    #[arg(long)]
    fold: bool,

    /// Retire the plans so far, because they are finished
    #[arg(long)]
    no_plan: bool,

    /// Make or start the child in this agent
    #[arg(long, value_name = "HOST", value_parser = values::agent())]
    to: Option<String>,

    /// Archive, and show the notice and its budget, but commit no notice
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
pub struct Window {
    /// The context window that must hold it, in tokens: 32000, or 32k
    #[arg(long, value_name = "N", value_parser = values::tokens)]
    window: Option<usize>,

    /// What the system prompt and tool schemas take of that window
    #[arg(long, value_name = "N", value_parser = values::tokens)]
    system_tokens: Option<usize>,

    /// Leave out the excerpts of "Where things stand"
    #[arg(long)]
    no_state: bool,
}

impl Window {
    pub fn request(&self) -> HandOff {
        let Self { window, system_tokens, no_state } = *self;
        HandOff { window, system_tokens, no_state, ..HandOff::default() }
    }
}

impl Continue {
    pub fn run(self, ui: &Ui) -> Result<()> {
        self.arguments.run(ui, false)
    }
}

impl Fork {
    pub fn run(self, ui: &Ui) -> Result<()> {
        self.arguments.run(ui, true)
    }
}

impl Arguments {
    fn run(self, ui: &Ui, fork: bool) -> Result<()> {
        let mut request = HandOff {
            fork,
            title: self.title,
            note: self.note_file.map(|path| ui.read_text(&path)).transpose()?.or(self.note),
            at: self.at,
            unfinished: self.unfinished,
            fold: self.fold,
            no_plan: self.no_plan,
            host: self.to,
            dry_run: self.dry_run,
            ..self.window.request()
        };
        let cx = ui.open()?;
        let name = self.session.as_deref();
        let session = ops::handoff::session_or_notice(&cx, name, &mut request)
            .map_err(|error| with_flag_meant(error, name))?;
        let handed_off = ops::handoff::launch::hand_off_and_launch(&cx, &session, &request)?;
        present(ui, &handed_off)?;
        if self.dry_run {
            ui.console.show_shares(&handed_off.budget);
        }
        let at_a_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        if let Some(child) = handed_off.child.as_ref().filter(|_| at_a_terminal && !ui.json)
            && let Some((program, arguments)) = child.launch.split_first()
        {
            ui.remark_on_first_use();
            let hint = format!(
                "the notice is committed; once `{program}` is on your PATH, run:\n  {}",
                child.command
            );
            return launch(ui.environment()?.command(program).args(arguments))
                .map_err(|error| error.with_hint(hint));
        }
        ui.console.say(&handed_off.what_next());
        Ok(())
    }
}

/// An agent's name or a sentence in the session's place was meant for a flag.
fn with_flag_meant(error: Error, name: Option<&str>) -> Error {
    match name.filter(|_| error.kind() == ErrorKind::NotFound) {
        Some(name) if hosts::agents().any(|host| host.name() == name) => {
            error.with_hint(format!("to start the child in that agent, give --to {name}"))
        }
        Some(name) if name.contains(' ') && !name.contains(['/', '\\']) => {
            error.with_hint("to pass that on to the child, put --note before it")
        }
        _ => error,
    }
}

/// Gives the terminal to the child's agent.
fn launch(agent: &mut Command) -> Result<()> {
    // In this process's place, so that signals and the exit status are the agent's own.
    #[cfg(unix)]
    let ended = Err(std::os::unix::process::CommandExt::exec(agent));
    #[cfg(not(unix))]
    let ended = agent.status().map(drop);
    ended.or_cannot("start", Path::new(agent.get_program()))
}

/// The notice on standard output, and its budget on standard error.
pub fn present(ui: &Ui, handed_off: &HandedOff) -> Result<()> {
    ui.present(handed_off, || handed_off.notice.clone())?;
    let chapters = handed_off.archived.sessions.iter().map(|session| session.chapters.len()).sum();
    if chapters > 0 {
        ui.console.say(&format!("Archived {}.", counted(chapters, "new chapter")));
    }
    ui.console.say(&format!("Budget: {}.", handed_off.budget));
    Ok(())
}
