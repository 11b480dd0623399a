//! Titles and summaries, extracted from what a chapter holds.
//!
//! Every request, commit subject, heading and remark is a candidate. The title is the one that best
//! combines a telling source with the words that the chapter keeps using and earlier titles do not.
//! The summary is the one that adds most to the title, followed by the files that were changed.

mod candidates;
mod files;
mod fit;
mod phrase;
#[cfg(test)]
mod tests;
mod words;

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use self::candidates::Candidate;
pub use self::files::files_changed;
use self::fit::fit;
pub use self::phrase::{capitalised, without_markup};
use self::words::Weights;
use crate::conversation::{Entry, Kind};
use crate::tokens;

/// Lengths in estimated tokens. With its link, a line of a notice then averages under 80.
const TITLE: usize = 20;
const SUMMARY: usize = 27;
const FILES: usize = 9;

const UNTITLED: &str = "A short exchange";

pub struct Label {
    pub title: String,
    pub summary: String,
    /// As [`files_changed`] gives them.
    pub files: Vec<String>,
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
    let mut candidates = candidates::gather(chapter);
    let mut weights = Weights::of(candidates.iter().map(|c| &c.stems[..]), chapter.titles_taken);
    let titles = rank(&candidates, &weights, TITLE, |it| it.as_title);
    let title = unused(chapter, titles);

    weights.spend(&title);
    candidates.retain(|candidate| !candidate.text.starts_with(title.trim_end_matches('…')));
    let changed = files::amounts_changed(chapter.entries);
    let files = files::file_list(chapter, &changed);
    let room = SUMMARY - tokens::estimate(&files).min(FILES + 3);
    let outcome = rank(&candidates, &weights, room, |it| it.as_summary).into_iter().next();
    let summary = match (outcome, files.is_empty()) {
        (Some(outcome), true) => outcome.into_owned(),
        (Some(outcome), false) => format!("{outcome} · {files}"),
        (None, false) => files,
        (None, true) => candidates::last_resort(chapter.entries, SUMMARY),
    };
    Label { title, summary, files: files::paths(&changed, chapter.directory) }
}

/// The candidates that say something, each cut to `room`, best first.
fn rank<'a>(
    candidates: &'a [Candidate],
    weights: &Weights,
    room: usize,
    promise: fn(&Candidate) -> f32,
) -> Vec<Cow<'a, str>> {
    let show = |candidate: &'a Candidate| match fit(&candidate.text, room) {
        whole @ Cow::Borrowed(_) => (weights.worth(&candidate.stems), whole),
        cut => (weights.worth(&words::stems(&cut)), cut),
    };
    let shown: Vec<_> = candidates.iter().map(show).collect();
    let most = shown.iter().map(|(worth, _)| worth.weight).fold(f32::MIN_POSITIVE, f32::max);
    let mut scored = Vec::new();
    for (candidate, (worth, text)) in candidates.iter().zip(shown) {
        let substance = [0.0, 0.2, 0.65, 0.9].get(worth.words).unwrap_or(&1.0);
        let wholeness = if text.ends_with('…') { 0.8 } else { 1.0 };
        let score = promise(candidate) * substance * wholeness * (0.4 + 0.6 * worth.weight / most);
        if score > 0.0 {
            scored.push((score, text));
        }
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().map(|(_, text)| text).collect()
}

/// The first title that the path does not have yet. A number is the last resort.
fn unused(chapter: &Subject<'_>, ranked: Vec<Cow<'_, str>>) -> String {
    let plan = chapter.plan.map(plan_title).filter(|title| words::count(title) > 0);
    let plan = plan.map(|title| match title.to_lowercase().contains("plan") {
        true => title,
        false => format!("Plan: {title}"),
    });
    let titles = Vec::from_iter(plan.iter().map(|plan| fit(plan, TITLE)).chain(ranked));
    let best = titles.first().map_or(UNTITLED, |best| best);
    let numbered = (2..).map(|number| format!("{best} ({number})"));
    let mut titles = titles.iter().map(Cow::to_string).chain([best.to_owned()]).chain(numbered);
    titles.find(|title| !chapter.titles_taken.contains(title)).expect("numbers do not run out")
}

/// Whether a title says what its chapter is about, as a bare command or a greeting does not.
pub fn names_a_subject(title: &str) -> bool {
    !title.starts_with(UNTITLED) && !title.starts_with(['/', '!']) && words::count(title) >= 2
}

/// A plan's first heading, else its first line.
pub fn plan_title(plan: &str) -> String {
    const LONGEST: usize = 23;
    let lines = || plan.lines().filter(|line| !phrase::plain(line).is_empty());
    let line = lines().find(|line| line.trim_start().starts_with('#')).or_else(|| lines().next());
    fit(&phrase::plain(line.unwrap_or("Untitled plan")), LONGEST).into_owned()
}

/// Whether a prompt stands on its own, where most lean on the reply before them.
pub fn starts_new_subject(prompt: &Entry) -> bool {
    const LEANING: [&str; 20] = [
        "also", "and", "but", "continue", "hmm", "it", "no", "nope", "or", "so", "still", "that",
        "these", "this", "those", "wait", "why", "yeah", "yep", "yes",
    ];
    let Some(text) = prompt.texts().next().filter(|_| prompt.kind == Kind::Human) else {
        return false;
    };
    let opening = tokens::head(text, 60).to_lowercase();
    match opening.split(|c: char| !c.is_alphanumeric()).find(|word| !matches!(*word, "" | "ok")) {
        Some("next" | "now" | "new" | "separately" | "unrelated") => words::count(&opening) >= 2,
        Some(first) => !LEANING.contains(&first) && words::count(&opening) >= 4,
        None => false,
    }
}
