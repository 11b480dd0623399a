//! The family tree of sessions, and the part of it that a filter keeps.

use super::mention::Quote;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::error::Result;
use crate::family::{self, Member};
use crate::hosts::{self, tools};
use crate::search::{Filter, Source};
use crate::store::{Commit, Store};
use crate::transcript;

pub struct Log {
    /// As it was applied, for asking the same of the turns that wait.
    pub filter: Filter,
    /// The top of the project.
    pub project: String,
    pub tree: Vec<Member>,
    pub rows: Vec<Row>,
    /// How many rows a limit has taken away.
    pub more: usize,
}

pub struct Row {
    /// Its member's place in the tree.
    pub at: usize,
    /// What the user typed in the chapters that were kept, if that was asked for.
    pub prompts: Vec<Quote>,
}

pub fn family_tree(cx: &Context) -> Result<Vec<Member>> {
    family::tree(&cx.past_damage())
}

/// A session is kept if any of its chapters is.
pub fn log(store: &Store, filter: &Filter) -> Result<Log> {
    filter.host.as_deref().map(hosts::named).transpose()?;
    let filter = super::file_filter::from_the_top(store, filter.clone())?;
    let (tree, mut rows) = (family::tree(store)?, Vec::new());
    for (at, member) in tree.iter().enumerate() {
        let commits =
            member.chapters.iter().chain(member.chapters.is_empty().then_some(&member.tip));
        let kept = commits.filter(|commit| filter.admits(&Source::of(&commit.record, commit.time)));
        let (kept, mut prompts) = (Vec::from_iter(kept), Vec::new());
        for commit in kept.iter().filter(|_| filter.prompts) {
            prompts.extend(store.unless_damaged(typed_in(store, commit))?.unwrap_or_default());
        }
        if !kept.is_empty() && (!filter.prompts || !prompts.is_empty()) {
            rows.push(Row { at, prompts });
        }
    }
    Ok(Log { filter, project: store.project().worktree.display().to_string(), tree, rows, more: 0 })
}

impl Log {
    /// Keeps the `most` rows that were last worked in. Subagents go first.
    pub fn keep_newest(&mut self, most: usize) {
        self.rows.sort_by_key(|row| {
            let member = &self.tree[row.at];
            let is_minor =
                member.session.is_none() || member.relation == family::Relation::Subagent;
            (is_minor, std::cmp::Reverse(member.tip.time))
        });
        self.more = self.rows.len().saturating_sub(most);
        self.rows.truncate(most);
    }
}

fn typed_in(store: &Store, commit: &Commit) -> Result<Vec<Quote>> {
    let Some(record) = commit.record.chapter().filter(|record| !record.forgotten) else {
        return Ok(Vec::new());
    };
    let (chapter, lines) = transcript::parsed(store, record)?;
    let typed = tools::typed_words(&record.session.host, &chapter.entries).into_iter();
    let path = display_path(&record.file.path);
    Ok(typed.map(|(at, text)| Quote { text, path: path.clone(), line: lines[at] }).collect())
}
