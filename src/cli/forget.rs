use super::Ui;
use super::removal::Removal;
use crate::chapter::names::display_path;
use crate::error::Result;
use crate::ops;
use crate::removal::session::Forgetting;
use crate::text::{counted, one_line};

/// Remove a session from the archive, here and in every clone that syncs
///
/// Its chapters, artifacts, subagents and handoff notes leave the objects, the copies, the vault and
/// the search index, and its log is never archived again. Sessions that continue it stay, and say
/// what was removed. Without --yes this only shows what would go.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters forget 9f2c41ab --yes")]
pub struct Forget {
    /// An id, a unique start of one, or a log's path
    session: String,

    /// Really remove it. This cannot be undone
    #[arg(long)]
    yes: bool,
}

impl Forget {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let plan = ops::forget(&ui.open()?, &self.session, self.yes)?;
        let removal = Removal { dry_run: !self.yes, plan };
        ui.present(&removal, || {
            let Forgetting { sessions, chapters, notices, artifacts, descendants, .. } =
                &removal.plan;
            let sessions = one_line(&sessions.join(", "));
            if removal.plan.is_done() {
                return format!("Already forgotten: {sessions}.\n");
            }
            let mut out = format!(
                "{} {sessions}: {}, {} and {}.\n",
                if self.yes { "Forgot" } else { "Would forget" },
                counted(chapters.len(), "chapter"),
                counted(artifacts.len(), "artifact"),
                counted(notices.len(), "notice"),
            );
            out.extend(chapters.iter().map(|path| format!("  {}\n", display_path(path))));
            if !descendants.is_empty() {
                let descendants = one_line(&descendants.join(", "));
                out += &format!(
                    "These descend from it and stay, with anything they quoted: {descendants}.\n"
                );
            }
            out + &removal.closing()
        })
    }
}
