//! Labels a path's chapters, so that none repeats the title of one shortly before it.

use std::collections::HashSet;

use super::Range;
use super::point::{AttachPoint, RecentTitles};
use crate::chapter::label::{self, Label, Subject};
use crate::context::Context;
use crate::conversation::{Entry, Header, Step};
use crate::error::Result;
use crate::store::Commit;
use crate::text::one_line;

/// How far back along the path a title is checked against earlier runs' titles.
const TITLES_RECALLED: usize = 48;

pub struct Titles<'a> {
    cx: &'a Context,
    header: &'a Header,
    base: Option<Commit>,
    /// `None` until there is a chapter to label, unless the cache knew.
    pub recent: Option<RecentTitles>,
    taken: HashSet<String>,
}

impl<'a> Titles<'a> {
    pub fn after(cx: &'a Context, place: &AttachPoint, header: &'a Header) -> Self {
        let (base, recent) = (place.base.clone(), place.recent_titles.clone());
        Self { cx, header, base, recent, taken: HashSet::new() }
    }

    /// The label of the next chapter. What `range` gives wins over what would be extracted.
    pub fn next(
        &mut self,
        entries: &[Entry],
        steps: &[Step],
        open_request: Option<&Entry>,
        range: Option<&Range>,
    ) -> Result<Label> {
        let Self { cx, header, base, recent, taken } = self;
        let recent = match recent {
            Some(recent) => recent,
            None => recent.insert(recall(cx, base.as_ref(), header)?),
        };
        if taken.is_empty() {
            taken.extend(recent.iter().flatten().cloned());
        }
        let plan = steps.iter().rev().find_map(|step| step.plan.as_deref());
        let extracted = label::label(&Subject {
            entries,
            plan: plan.map(|plan| cx.redacted(plan)).as_deref(),
            open_request,
            directory: header.directory.as_deref(),
            titles_taken: taken,
        });
        let choose = |given: Option<&String>, extracted: String| {
            let given = given.map(|given| one_line(&cx.redacted(given)));
            // Joining lines and dropping markup can put a value next to the name that gives it away.
            let extracted = || cx.redacted(&one_line(&extracted));
            given.filter(|given| !given.is_empty()).unwrap_or_else(extracted)
        };
        let title = choose(range.map(|range| &range.title), extracted.title);
        taken.insert(title.clone());
        recent.push_front(Some(title.clone()));
        recent.truncate(TITLES_RECALLED);
        let summary = choose(range.map(|range| &range.summary), extracted.summary);
        Ok(Label { title, summary, files: extracted.files })
    }
}

/// A subagent looks only at its own, or each of thousands would read its parent's again.
fn recall(cx: &Context, base: Option<&Commit>, header: &Header) -> Result<RecentTitles> {
    let counts = |commit: &Commit| !header.subagent || commit.record.session() == Some(&header.key);
    let commits = base.into_iter().flat_map(|base| cx.store.back_from(base));
    let commits = commits.take_while(|commit| commit.as_ref().map_or(true, counts));
    let title = |commit: Commit| Some(commit.record.chapter()?.title.clone());
    commits.take(TITLES_RECALLED).map(|commit| commit.map(title)).collect()
}
