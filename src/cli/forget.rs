use serde::Serialize;

use super::Context;
use crate::archive::Archive;
use crate::error::Result;
use crate::share::removal::session::Forgetting;
use crate::text::{counted, one_line};

const BEYOND_RECALL: &str = "\
What this cannot recall:
  - the agent's own log, and any backup or export
  - whatever people have already read or copied, and clones that never sync again
  - the remote's unreferenced objects, until its server collects garbage
  - file names, which hold a few words of a title and a few digits of a hash
";

/// Remove a session from the archive, here and, from their next sync, everywhere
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

/// A removal, and whether it was only shown.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Removal<P> {
    pub dry_run: bool,
    #[serde(flatten)]
    pub plan: P,
}

impl<P> Removal<P> {
    /// What ends the report of any removal.
    pub fn closing(&self) -> String {
        let next = match self.dry_run {
            true => "This was a dry run, and nothing was changed. Add --yes to do it.",
            false => "A linked remote and other clones follow once you, and then they, sync.",
        };
        format!("\n{BEYOND_RECALL}\n{next}\n")
    }
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<()> {
        let plan = context.archive()?.forget(&self.session, self.yes)?;
        let removal = Removal { dry_run: !self.yes, plan };
        context.present(&removal, || {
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
            out.extend(chapters.iter().map(|path| format!("  {}\n", Archive::shown(path))));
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
