//! Text that several commands print.

use console::Style;

use super::paint::Paint;
use crate::context::Context;
use crate::import::Archived;
use crate::ops::files::as_seen_from_here;
use crate::ops::mention::Mention;
use crate::ops::status::Status;
use crate::text::counted;

pub const EMPTY: &str = "The archive is empty. `git chapters archive --all` fills it from this \
                         machine's logs, and `git chapters pull` from a linked remote.";

/// What `--everywhere` covered.
pub fn looked_in(archives: usize) -> String {
    format!(
        "Looked in {}. `git chapters archive --everywhere` adds the logs that are in none.",
        counted(archives, "archive")
    )
}

/// A heading and its rows, or nothing if there are none.
pub fn section(heading: &str, rows: impl Iterator<Item = String>) -> String {
    let rows: String = rows.map(|row| format!("  {row}\n")).collect();
    if rows.is_empty() { rows } else { format!("\n{heading}:\n{rows}") }
}

pub fn totals(Status { sessions, chapters, .. }: &Status) -> String {
    if *sessions == 0 {
        return "Nothing is archived yet.\n".to_owned();
    }
    let (chapters, sessions) = (counted(*chapters, "chapter"), counted(*sessions, "session"));
    format!("The archive holds {chapters} of {sessions}.\n")
}

/// `3 chapters of 2 sessions`, if any are new.
pub fn growth(archived: &Archived) -> Option<String> {
    let new = || archived.sessions.iter().map(|session| session.chapters.len());
    let (chapters, sessions) = (new().sum(), new().filter(|chapters| *chapters > 0).count());
    (chapters > 0)
        .then(|| format!("{} of {}", counted(chapters, "chapter"), counted(sessions, "session")))
}

pub fn changed_copies(modified: &[String], missing: &[String]) -> String {
    let modified = modified.iter().map(|path| format!("modified  {path}"));
    section(
        "Copies that differ from their commits (`git chapters restore` puts them back)",
        modified.chain(missing.iter().map(|path| format!("missing   {path}"))),
    )
}

/// The chapter, the place in it, the request and the reason.
pub fn mention(cx: &Context, mention: &Mention, paint: Paint) -> String {
    let Mention { number, path, line, .. } = mention;
    let quote = |(label, text)| format!("  {} {text}\n", paint.with(Style::new().cyan(), label));
    format!(
        "{} {} {}\n  {}\n{}",
        paint.name(&format!("{} ch. {number}", mention.short_id)),
        paint.strong(&mention.title),
        paint.faint(&format!("({})", mention.particulars())),
        paint.faint(&format!("{}:{line}", as_seen_from_here(cx, path))),
        mention.quotes().map(quote).collect::<String>(),
    )
}
