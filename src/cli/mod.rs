//! The command line. One file a command: parse the request, call one operation, present the result.
//!
//! They share `usage`, `values` and `input` for what comes in, and `ui`, `console`, `pager`,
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

use std::env::args_os;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};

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
}

/// Every command, by what it is for.
fn groups() -> [(&'static str, Vec<Command>); 6] {
    let set_up = vec![
        command("install", install::Install::run),
        command("doctor", doctor::Doctor::run),
        command("uninstall", install::Uninstall::run),
        command("setup-shell", shell::SetupShell::run),
        command("completions", shell::Completions::run),
        command("init", init::Init::run),
    ];
    let archive = vec![
        command("archive", archive::ArchiveLogs::run),
        command("continue", hand_off::Continue::run),
        command("fork", hand_off::Fork::run),
        command("checkpoint", checkpoint::Checkpoint::run),
        command("rules", rules::Rules::run),
        command("segment", segment::Segment::run),
    ];
    let read = vec![
        command("log", log::Log::run),
        command("show", show::Show::run),
        command("search", search::Search::run),
        command("blame", blame::Blame::run),
        command("plans", plans::Plans::run),
        command("artifact", artifact::Artifact::run),
        command("browse", browse::Browse::run),
        command("export", export::Export::run),
    ];
    let share = vec![
        command("link", link::Link::run),
        command("sync", sync::Sync::run),
        command("push", sync::Push::run),
        command("pull", sync::Pull::run),
        command("private", private::Private::run),
        command("forget", forget::Forget::run),
        command("redact", redact::Redact::run),
        command("recover", recover::Recover::run),
    ];
    let check = vec![
        command("status", status::Status::run),
        command("diff", diff::Diff::run),
        command("restore", restore::Restore::run),
        command("verify", verify::Verify::run),
        command("gc", gc::Gc::run),
    ];
    [
        ("Set up", set_up),
        ("Archive and hand off", archive),
        ("Read", read),
        ("Share and remove", share),
        ("Check and mend", check),
        ("Run by agents", vec![command("hook", hook::Hook::run), command("mcp", mcp::Mcp::run)]),
    ]
}

struct Command {
    name: &'static str,
    add_arguments: fn(clap::Command) -> clap::Command,
    run: Box<Run>,
}

type Run = dyn Fn(&ArgMatches, &Ui) -> Result<()>;

fn command<A: Args + 'static>(name: &'static str, run: fn(A, &Ui) -> Result<()>) -> Command {
    let run = move |given: &ArgMatches, ui: &Ui| run(parsed(given), ui);
    Command { name, add_arguments: A::augment_args, run: Box::new(run) }
}

impl Command {
    fn named(name: &str) -> Option<Self> {
        groups().into_iter().flat_map(|(_, commands)| commands).find(|it| it.name == name)
    }

    fn definition(&self) -> clap::Command {
        (self.add_arguments)(clap::Command::new(self.name))
    }
}

fn parsed<A: FromArgMatches>(given: &ArgMatches) -> A {
    A::from_arg_matches(given).expect("clap has checked the arguments against this definition")
}

/// Runs the command line with this process's arguments, environment and standard streams.
pub fn run() -> ExitCode {
    // These two run all day, so they do without even the definition of the program.
    if let Some(hook) = usage::alone::<hook::Hook>("hook") {
        return conclude(&Ui::new(None, false), |ui| hook.run(ui));
    } else if let Some(search) = usage::alone::<search::Search>("search") {
        return conclude(&Ui::new(None, false), |ui| search.run(ui));
    }
    // Defining every command takes longer than some take to run.
    let program = match args_os().nth(1).and_then(|first| Command::named(first.to_str()?)) {
        Some(command) => Cli::command().subcommand(command.definition()),
        None => usage::program(),
    };
    let given = match program.try_get_matches() {
        Ok(given) => given,
        Err(error) => {
            let json = args_os().any(|argument| argument == "--json");
            let error = usage::explain(&error, json).unwrap_or_else(|| error.exit());
            return Ui::new(None, json).fail(&error);
        }
    };
    let Cli { directory, json } = parsed(&given);
    conclude(&Ui::new(directory, json), |ui| match given.subcommand() {
        Some((name, own)) => (Command::named(name).expect("clap knows no other").run)(own, ui),
        None => overview::run(ui),
    })
}

fn conclude(ui: &Ui, work: impl FnOnce(&Ui) -> Result<()>) -> ExitCode {
    let outcome = work(ui);
    ui.remark_on_first_use();
    outcome.and_then(|()| ui.flush()).map_or_else(|error| ui.fail(&error), |()| ExitCode::SUCCESS)
}
