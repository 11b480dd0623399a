use super::Ui;
use crate::error::Result;
use crate::ops::{self, private::Marked};
use crate::text::one_line;

/// Keep a session on this machine
///
/// It is still archived, searched and continued here, but no push or sync sends it, its subagents,
/// its handoff notes, or the sessions that continue it, whose history holds its chapters.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters private 9f2c41ab\n  git chapters private 9f2c41ab --off"
)]
pub struct Private {
    /// An id, a unique start of one, or a log's path
    session: String,

    /// Let it be shared again
    #[arg(long)]
    off: bool,
}

impl Private {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let marked = ops::private::private(&ui.open()?, &self.session, !self.off)?;
        ui.present(&marked, || {
            let session = one_line(&marked.session);
            match marked {
                Marked { private: false, .. } => format!("{session} goes with the next push, unless it shares turns with a private session.\n"),
                Marked { already_pushed: false, .. } => format!("{session} stays on this machine.\n"),
                Marked { .. } => format!(
                    "From now on {session} stays on this machine. What was already pushed is still \
                     on the remote; `git chapters forget {session}` removes the session everywhere.\n"
                ),
            }
        })
    }
}
