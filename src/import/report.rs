//! What archiving did, and what it left.

use std::fmt;

use serde::Serialize;

use crate::chapter::names::display_path;
use crate::conversation::{Facts, Outcome, SessionKey, Step, Verdict};
use crate::error::Error;
use crate::store::Commit;
use crate::text::{counted, grouped};
use crate::tokens;

/// The outcome of archiving some logs.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// Each session that was read, whether or not it had anything new.
    pub sessions: Vec<ArchivedSession>,
    /// The sessions whose logs were left out because they are forgotten.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub forgotten: Vec<String>,
    /// Each log that could not be archived.
    #[serde(skip)]
    pub failures: Vec<Error>,
}

/// What was added to one session.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ArchivedSession {
    /// The name by which other operations know the session.
    pub id: String,
    /// The format of its log.
    pub host: String,
    /// The commit that the session now ends on, if it has any.
    pub commit: Option<String>,
    /// The new chapters only.
    pub chapters: Vec<ArchivedChapter>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) left: Option<Unarchived>,
    #[serde(skip)]
    pub(crate) key: SessionKey,
    #[serde(skip)]
    pub(crate) tip: Option<Commit>,
    /// As of the end of the log, which may be later than the last chapter.
    #[serde(skip)]
    pub(crate) facts: Facts,
    #[serde(skip)]
    pub(crate) ending: Option<Outcome>,
}

impl ArchivedSession {
    pub(super) fn new(
        key: SessionKey,
        tip: Option<Commit>,
        chapters: Vec<ArchivedChapter>,
        facts: Facts,
    ) -> Self {
        let (id, host, commit) =
            (key.name(), key.host.clone(), tip.as_ref().map(|tip| tip.id.to_string()));
        Self { id, host, commit, chapters, left: None, key, tip, facts, ending: None }
    }
}

/// A chapter that was committed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ArchivedChapter {
    /// Its place on its path, from 1.
    pub number: usize,
    /// One line.
    pub title: String,
    /// One line.
    pub summary: String,
    /// Its readable copy, from the top of the project.
    pub path: String,
    /// The git id of its content.
    pub blob: String,
    /// The commit that added it.
    pub commit: String,
    /// Its human and assistant messages.
    pub messages: usize,
}

impl ArchivedChapter {
    pub(crate) fn of(commit: &Commit) -> Option<Self> {
        let chapter = commit.record.chapter()?;
        Some(Self {
            number: chapter.depth.chapters,
            title: chapter.title.clone(),
            summary: chapter.summary.clone(),
            path: display_path(&chapter.file.path),
            blob: chapter.file.blob.to_string(),
            commit: commit.id.to_string(),
            messages: chapter.messages,
        })
    }
}

/// The end of a log that is not archived yet.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Unarchived {
    pub entries: usize,
    pub tokens: usize,
    /// Where in the log it begins.
    pub from: String,
    /// Whether a turn ends in it.
    #[serde(skip)]
    pub holds_turn_end: bool,
    /// Each plan in it, with its place in the log and its verdict.
    #[serde(skip)]
    pub plans: Vec<(String, String, Verdict)>,
}

impl Unarchived {
    pub fn add(left: &mut Option<Self>, step: &Step, unit: &str) {
        let place = || format!("{unit} {}", step.place);
        if step.is_worth_a_chapter() {
            left.get_or_insert_with(|| Self { from: place(), ..Self::default() });
        }
        let Some(left) = left else { return };
        left.holds_turn_end |= step.ends_turn.is_some();
        if !step.is_worth_a_chapter() {
            return;
        }
        left.entries += 1;
        left.tokens += step
            .entry
            .parts
            .iter()
            .filter_map(|part| part.as_text())
            .map(tokens::estimate)
            .sum::<usize>();
        left.judge(step.earlier_verdict);
        left.plans.extend(step.plan.iter().map(|plan| (plan.clone(), place(), Verdict::Pending)));
        left.judge(step.verdict);
    }

    fn judge(&mut self, verdict: Option<Verdict>) {
        if let (Some(verdict), Some(plan)) = (verdict, self.plans.last_mut()) {
            plan.2 = verdict;
        }
    }
}

impl fmt::Display for Unarchived {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} (~{} tokens) from {}",
            counted(self.entries, "entry"),
            grouped(self.tokens),
            self.from
        )
    }
}
