//! What `forget` and `redact` both report.

use serde::Serialize;

const BEYOND_RECALL: &str = "\
What this cannot recall:
  - the agent's own log, and any backup or export
  - whatever people have already read or copied, and clones that never sync again
  - the remote's unreferenced objects, until its server collects garbage
";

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
