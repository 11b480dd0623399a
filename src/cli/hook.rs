use std::io::{self, Read};

use super::Ui;
use crate::context::Observer;
use crate::error::Result;
use crate::hook;
use crate::ops::install;
use crate::store::Store;

/// Answer an agent's hook, whose JSON is on standard input
///
/// Agents run this once `install` has set them up. It exits 0 even if it fails, so that the turn
/// goes on; the failure is a warning in its reply, and shows in `status`.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters hook claude-code < payload.json")]
pub struct Hook {
    /// The agent that is calling [default: told from the input]
    host: Option<String>,

    /// Do nothing unless `install` was run for that agent in this project
    #[arg(long)]
    if_installed: bool,

    /// Give this worktree the agents' hooks, as git's post-checkout hook does, and read no input
    #[arg(long, conflicts_with_all = ["host", "if_installed"])]
    new_worktree: bool,
}

impl Hook {
    pub fn run(self, ui: &Ui) -> Result<()> {
        if self.new_worktree {
            let environment = ui.environment()?;
            return install::restore(&Store::open(&environment)?, &environment, &*ui.console);
        }
        let mut input = Vec::new();
        // Input that breaks off is no JSON, and is reported as that.
        io::stdin().read_to_end(&mut input).ok();
        let answer =
            hook::answer(ui.environment()?, self.host.as_deref(), self.if_installed, input);
        answer.warnings.iter().for_each(|warning| ui.console.warn(warning));
        answer.reply.map_or(Ok(()), |reply| ui.print(format!("{reply}\n").as_bytes()))
    }
}
