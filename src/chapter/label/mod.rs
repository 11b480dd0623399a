//! Titles and summaries, extracted from what a chapter holds.

use std::collections::HashSet;
use std::path::Path;

use crate::conversation::{Entry, Kind};
use crate::text::{one_line, shorten};

pub struct Label {
    pub title: String,
    pub summary: String,
}

/// What a label is chosen from.
pub struct Subject<'a> {
    /// Redacted, with results and arguments still whole.
    pub entries: &'a [Entry],
    pub plan: Option<&'a str>,
    /// The request that an earlier chapter left open.
    pub open_request: Option<&'a Entry>,
    /// Where the agent ran, so that files can be named relative to it.
    pub directory: Option<&'a Path>,
    /// The titles of the chapters before this one on its path.
    pub titles_taken: &'a HashSet<String>,
}

pub fn label(chapter: &Subject<'_>) -> Label {
    let said = |kind| {
        chapter.entries.iter().filter(move |entry| entry.kind == kind).flat_map(Entry::texts)
    };
    let request = chapter.open_request.into_iter().flat_map(Entry::texts);
    let candidates = chapter.plan.map(plan_title).into_iter();
    let mut candidates = candidates.chain(
        said(Kind::Human)
            .chain(said(Kind::Assistant))
            .chain(request)
            .map(|text| shorten(&one_line(text), 60)),
    );
    let title = candidates
        .find(|title| !chapter.titles_taken.contains(title))
        .unwrap_or_else(|| "Tool calls".to_owned());
    let summary =
        said(Kind::Assistant).last().map(|text| shorten(&one_line(text), 70)).unwrap_or_default();
    Label { title, summary }
}

/// A plan's first heading, else its first line.
pub fn plan_title(plan: &str) -> String {
    let lines = || plan.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines()
        .find(|line| line.starts_with('#'))
        .or_else(|| lines().next())
        .unwrap_or("Untitled plan");
    shorten(&one_line(line.trim_start_matches('#')), 80)
}

pub fn files_changed(entries: &[Entry], directory: Option<&Path>) -> Vec<String> {
    let paths = entries.iter().filter_map(|entry| entry.argument("file_path")).map(Path::new);
    let relative = |path: &Path| {
        directory
            .and_then(|base| path.strip_prefix(base).ok())
            .unwrap_or(path)
            .display()
            .to_string()
    };
    paths.map(relative).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

pub fn starts_new_subject(prompt: &Entry) -> bool {
    prompt.kind == Kind::Human && prompt.texts().any(|text| text.len() > 80)
}
