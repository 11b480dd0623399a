use serde::Serialize;
use serde_json::json;

use super::Ui;
use crate::chapter::names::display_path;
use crate::error::Result;
use crate::notice::plans::{self, Kept};
use crate::ops;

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
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let plans = ops::plans(&cx, &ops::select::session(&cx, self.session.as_deref())?)?;
        let active = plans::active(&plans);
        let row = |(at, plan): (usize, &plans::Plan)| {
            let (chapter, path, artifact) = match &plan.kept {
                Kept::Archived(kept) => (
                    Some(kept.chapter),
                    display_path(&kept.document.path),
                    Some(display_path(&kept.text.path)),
                ),
                Kept::InLog(place) => (None, format!("NOT ARCHIVED — log {place} only"), None),
            };
            let (title, verdict) = (plan.title.clone(), plan.verdict_name());
            Row { title, verdict, active: Some(at) == active, chapter, path, artifact }
        };
        let rows: Vec<_> = plans.iter().enumerate().map(row).collect();
        let lines = |Row { verdict, title, active, path, .. }: &Row| {
            let mark = if *active { " (active)" } else { "" };
            format!("{verdict:<10} {title}{mark}\n{:<10} {path}\n", "")
        };
        ui.present(&json!({"plans": rows}), || match rows[..] {
            [] => "This path holds no plans.\n".to_owned(),
            _ => rows.iter().map(lines).collect(),
        })
    }
}
