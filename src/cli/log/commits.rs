//! `log --commit`: the chapters behind a commit of the project, or a range of them.

use crate::cli::paint::Paint;
use crate::cli::{Ui, wording};
use crate::context::Context;
use crate::error::Result;
use crate::ops::project_commit::{self, CommitOrigin, Evidence, InRange, RangeOrigin};
use crate::text::counted;

pub fn run(ui: &Ui, revision: &str) -> Result<()> {
    let cx = ui.open()?;
    if revision.contains("..") {
        let origin = project_commit::origin_of_range(&cx, revision)?;
        return ui.page(&origin, |paint| explain_range(&cx, &origin, paint));
    }
    let origin = project_commit::origin_of_commit(&cx, revision)?;
    ui.page(&origin, |paint| explain(&cx, &origin, paint))
}

fn explain(cx: &Context, origin: &CommitOrigin, paint: Paint) -> String {
    let how = match (origin.matched_by, origin.chapters.len()) {
        (Evidence::Hash, _) => "hash: git printed it in this chapter",
        (Evidence::Edits, _) => {
            "edits only: these wrote lines that it adds, the nearest in time first"
        }
        (Evidence::Subject, 1) => "subject only: this chapter committed with a line of its message",
        (Evidence::Subject, _) => {
            "subject only: each of these committed with a line of its message, the nearest in time first"
        }
    };
    let chapters = origin.chapters.iter().map(|made| wording::mention(cx, made, paint));
    format!(
        "{} {}\nMatched by {how}.\n\n{}",
        paint.name(short(&origin.commit)),
        origin.subject.as_deref().unwrap_or("(not in this repository)"),
        Vec::from_iter(chapters).join("\n"),
    )
}

fn explain_range(cx: &Context, origin: &RangeOrigin, paint: Paint) -> String {
    let RangeOrigin { commits, chapters } = origin;
    let named = |it: &InRange| format!("{} {}", paint.name(short(&it.commit)), it.subject);
    let unmatched = || commits.iter().filter(|commit| commit.matched_by.is_none());
    let mut text = format!(
        "Found the conversations behind {} of {}, the oldest first.\n",
        commits.len() - unmatched().count(),
        counted(commits.len(), "commit")
    );
    for behind in chapters {
        text += &format!("\n{}", wording::mention(cx, &behind.mention, paint));
        for commit in &behind.commits {
            let how = match commit.matched_by {
                Some(Evidence::Hash) => "Made",
                Some(Evidence::Subject) => "Made, to go by its message,",
                _ => "Wrote lines of",
            };
            text += &format!("  {how} {}\n", named(commit));
        }
    }
    text + &wording::section("No archived command or edit led to", unmatched().map(named))
}

fn short(hash: &str) -> &str {
    hash.get(..12).unwrap_or(hash)
}
