use console::Style;

use super::{Ui, wording};
use crate::error::Result;
use crate::ops;
use crate::text::counted;

/// Find the chapters that wrote a file or some lines, with the request and the reason
///
/// Edits are read from the agents' editing tools and patches; one that failed does not count. A line
/// is known by its text and its neighbours, so it is found after it has moved.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters blame src/retry.rs\n  git chapters blame src/retry.rs:46-50"
)]
pub struct Blame {
    /// A file of the project and, after a colon, a line or a range of it as it is now
    #[arg(value_name = "FILE[:LINE[-LINE]]", value_hint = clap::ValueHint::FilePath)]
    place: String,
}

impl Blame {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let blame = ops::blame(&cx, &self.place)?;
        if blame.chapters.is_empty() && !ops::overview::has_sessions(&cx)? {
            return ui.present(&blame, || format!("{}\n", wording::EMPTY));
        }
        ui.page(&blame, |paint| {
            let mut text = String::new();
            if let (Some(first), Some(lines)) = (blame.line, &blame.text) {
                for (number, line) in (first..).zip(lines.split('\n')) {
                    let place = paint.faint(&format!("{}:{number}", blame.file));
                    let line = if blame.last_line.is_some() { line } else { line.trim() };
                    text += &format!("{place}  {}\n", paint.with(Style::new(), line));
                }
                text.push('\n');
            }
            let rows = blame.chapters.iter().map(|written| {
                format!(
                    "{}  {}, {} {}{}\n",
                    wording::mention(&cx, &written.mention, paint),
                    counted(written.edits, "edit"),
                    paint.with(Style::new().green(), &format!("+{}", written.added)),
                    paint.with(Style::new().red(), &format!("−{}", written.removed)),
                    blame.details(written),
                )
            });
            let remark = blame.remark().map(|remark| {
                format!("{remark}; `git chapters search` looks in all that was said.\n")
            });
            text + &Vec::from_iter(rows.chain(remark)).join("\n")
        })
    }
}
