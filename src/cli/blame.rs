use console::Style;

use super::pager::Pager;
use super::paint::Paint;
use super::{Ui, wording};
use crate::error::Result;
use crate::ops;
use crate::ops::blame::Written;
use crate::text::{counted, one_line};

/// Find the chapters that wrote a file or a line, and the request behind each
///
/// Edits are read from the agents' editing tools and patches; one that failed does not count. A line
/// is known by its text and its neighbours, so it is found after it has moved.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git chapters blame src/retry.rs\n  git chapters blame src/retry.rs:42"
)]
pub struct Blame {
    /// A file of the project and, after a colon, a line of it as it is now
    #[arg(value_name = "FILE[:LINE]", value_hint = clap::ValueHint::FilePath)]
    place: String,
}

impl Blame {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let blame = ops::blame(&cx, &self.place)?;
        if blame.chapters.is_empty() && !ops::overview::has_sessions(&cx)? {
            return ui.present(&blame, || format!("{}\n", wording::EMPTY));
        }
        Pager::new(ui)?.present(&blame, |paint| {
            let mut text = String::new();
            if let (Some(number), Some(line)) = (blame.line, &blame.text) {
                let place = paint.faint(&format!("{}:{number}", blame.file));
                text = format!("{place}  {}\n\n", paint.with(Style::new(), line.trim()));
            }
            if blame.chapters.is_empty() {
                let what = blame.line.map_or(one_line(&blame.file), |_| "this line".to_owned());
                return format!(
                    "{text}No archived edit wrote {what}. A person or a shell command may have; \
                     `git chapters search` looks in all that was said.\n"
                );
            }
            let rows: Vec<_> = blame.chapters.iter().map(|written| row(written, paint)).collect();
            text + &rows.join("\n")
        })
    }
}

fn row(written: &Written, paint: Paint) -> String {
    let path = written.logged_as.iter().map(|path| format!(", logged as {}", one_line(path)));
    format!(
        "{}  {}, {} {}{}\n",
        wording::mention(&written.mention, paint),
        counted(written.edits, "edit"),
        paint.with(Style::new().green(), &format!("+{}", written.added)),
        paint.with(Style::new().red(), &format!("−{}", written.removed)),
        path.collect::<String>(),
    )
}
