use serde::Serialize;
use serde_json::json;

use super::Context;
use crate::archive::Archive;
use crate::error::Result;
use crate::notice::plans::{self, Kept};

/// List the plans on a session's path, with their verdicts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters plans")]
pub struct Plans {
    /// An id, a unique start of one, or a log [default: the current session]
    session: Option<String>,
}

#[derive(Serialize)]
struct Row {
    title: String,
    verdict: String,
    active: bool,
    chapter: Option<usize>,
    /// The plan document, or else the place in the log.
    path: String,
    artifact: Option<String>,
}

impl Plans {
    pub fn run(self, context: &Context) -> Result<()> {
        let archive = context.archive()?;
        let plans = archive.plans(&archive.session(self.session.as_deref())?)?;
        let active = plans::active(&plans);
        let row = |(at, plan): (usize, &plans::Plan)| {
            let (chapter, path, artifact) = match &plan.kept {
                Kept::Archived(kept) => (
                    Some(kept.chapter),
                    Archive::shown(&kept.document.path),
                    Some(Archive::shown(&kept.text.path)),
                ),
                Kept::InLog(place) => (None, format!("NOT ARCHIVED — log {place} only"), None),
            };
            Row {
                title: plan.title.clone(),
                verdict: plan.verdict_name(),
                active: Some(at) == active,
                chapter,
                path,
                artifact,
            }
        };
        let rows: Vec<_> = plans.iter().enumerate().map(row).collect();
        let line = |row: &Row| {
            format!(
                "{:<10} {}{}\n{:<10} {}\n",
                row.verdict,
                row.title,
                if row.active { " (active)" } else { "" },
                "",
                row.path
            )
        };
        context.present(&json!({"plans": rows}), || {
            if rows.is_empty() {
                "This path holds no plans.\n".to_owned()
            } else {
                rows.iter().map(line).collect()
            }
        })
    }
}
