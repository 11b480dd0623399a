//! The plans on a path, each with the verdict that it last received.

use super::forgotten::PLAN_DOCUMENT;
use crate::conversation::Verdict;
use crate::store::Commit;
use crate::store::record::{PlanEvent, Record, StoredFile};
use crate::text::{counted, one_line};

/// After more requests than this, a plan is no longer the work in hand.
const MOST_REQUESTS_SINCE: usize = 12;

#[derive(Debug, Clone)]
pub struct Plan {
    pub title: String,
    pub verdict: Verdict,
    pub kept: Kept,
    /// The requests that have followed its verdict.
    pub requests_since: usize,
    /// A fork or `--no-plan` came after it, so it can never be active again.
    pub retired: bool,
}

#[derive(Debug, Clone)]
pub enum Kept {
    Archived(Archived),
    /// It is in an open turn, at this place in the parent's log.
    InLog(String),
}

#[derive(Debug, Clone)]
pub struct Archived {
    pub chapter: usize,
    pub judged_in: usize,
    pub tokens: usize,
    pub text: StoredFile,
    pub document: StoredFile,
}

/// Oldest first.
pub fn along(path: &[Commit]) -> Vec<Plan> {
    let (mut plans, mut number) = (Vec::<Plan>::new(), 0);
    for commit in path {
        let chapter = match &commit.record {
            Record::Chapter(chapter) => chapter,
            Record::Notice(notice) if notice.retires_plans => {
                plans.iter_mut().for_each(|plan| plan.retired = true);
                continue;
            }
            _ => continue,
        };
        number += 1;
        plans.iter_mut().for_each(|plan| plan.requests_since += chapter.requests);
        for event in chapter.plans.iter().cloned() {
            match event {
                PlanEvent::Proposed { title, tokens, text, document } => {
                    let kept =
                        Archived { chapter: number, judged_in: number, tokens, text, document };
                    plans.push(Plan::new(title, Verdict::Pending, Kept::Archived(kept)));
                }
                PlanEvent::Judged { verdict, requests_after } => {
                    if let Some(plan @ Plan { retired: false, .. }) = plans.last_mut() {
                        (plan.verdict, plan.requests_since) = (verdict, requests_after);
                        if let Kept::Archived(archived) = &mut plan.kept {
                            archived.judged_in = number;
                        }
                    }
                }
            }
        }
    }
    plans
}

/// The newest approved plan, else the newest, of those that the work has not left behind.
pub fn active(plans: &[Plan]) -> Option<usize> {
    let is_current = |plan: &Plan| !plan.retired && plan.requests_since <= MOST_REQUESTS_SINCE;
    let approved =
        plans.iter().rposition(|plan| is_current(plan) && plan.verdict == Verdict::Approved);
    approved.or_else(|| plans.iter().rposition(is_current))
}

impl Plan {
    pub fn new(title: String, verdict: Verdict, kept: Kept) -> Self {
        Self { title, verdict, kept, requests_since: 0, retired: false }
    }

    pub fn verdict_name(&self) -> String {
        format!("{:?}", self.verdict).to_uppercase()
    }

    pub(super) fn as_active(&self, folder: &str) -> String {
        const READ_IT: &str = "Read it in full before implementing; do not plan again from memory.";
        let advice = match (self.verdict, self.requests_since) {
            (Verdict::Approved, 0) => READ_IT.to_owned(),
            (Verdict::Approved, requests) => format!(
                "{READ_IT} {} followed its approval, so check first whether it is already done.",
                counted(requests, "request")
            ),
            _ => format!(
                "This plan is not approved: do not implement it{}. Read it in full before planning further.",
                self.feedback()
            ),
        };
        let (title, whereabouts) = (one_line(&self.title), self.whereabouts(folder));
        format!(
            "- ACTIVE PLAN: \"{title}\" — {} ({whereabouts})\n  {advice}\n",
            self.verdict_name()
        )
    }

    pub(super) fn as_previous(&self, folder: &str, newer_than_active: bool) -> String {
        let newer = if newer_than_active { "newer than the active plan; " } else { "" };
        let warning = format!("{newer}not approved: do not implement it{}", self.feedback());
        let (verdict, whereabouts) = (self.verdict_name(), self.whereabouts(folder));
        let standing = match (self.verdict, &self.kept) {
            (Verdict::Approved, _) if self.requests_since > MOST_REQUESTS_SINCE => {
                format!("{verdict}, over {MOST_REQUESTS_SINCE} requests ago ({whereabouts})")
            }
            (Verdict::Approved, _) => format!("{verdict} ({whereabouts})"),
            (_, Kept::InLog(_)) => format!("{verdict} ({whereabouts}) — {warning}"),
            _ => format!("{verdict} — {warning} ({whereabouts})"),
        };
        format!("- \"{}\" — {standing}\n", one_line(&self.title))
    }

    fn feedback(&self) -> String {
        match (&self.kept, self.verdict) {
            (Kept::Archived(archived), Verdict::Rejected) => {
                format!("; the user's feedback is in ch. {}", archived.judged_in)
            }
            _ => String::new(),
        }
    }

    fn whereabouts(&self, folder: &str) -> String {
        match &self.kept {
            Kept::InLog(place) => format!("NOT ARCHIVED — parent log {place} only"),
            Kept::Archived(Archived { chapter, tokens, text, document, .. }) => {
                let size = match *tokens {
                    ..1000 => tokens.to_string(),
                    _ => format!("{:.1}K", *tokens as f64 / 1000.0),
                };
                format!(
                    "ch. {chapter} · full text: {folder}/{}{PLAN_DOCUMENT}{folder}/{} · ~{size} tok",
                    text.path, document.path
                )
            }
        }
    }
}
