//! The chapters behind commits of the project. The project's history is only read.

mod clues;
mod commands;
mod edits;
mod history;

use std::collections::{BTreeMap, HashMap};

use jiff::SignedDuration;
use serde::Serialize;

pub use self::clues::Evidence;
use self::clues::{Clue, clues};
use self::history::ProjectCommit;
use super::log::family_tree;
use super::mention::{Mention, mention};
use crate::context::Context;
use crate::error::{Error, Result};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitOrigin {
    pub commit: String,
    /// `None` if the project does not hold the commit.
    pub subject: Option<String>,
    pub matched_by: Evidence,
    /// One for a hash. Else the nearest in time first.
    pub chapters: Vec<Mention>,
}

#[derive(Debug, Serialize)]
pub struct RangeOrigin {
    /// Both oldest first.
    pub commits: Vec<InRange>,
    pub chapters: Vec<Behind>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct InRange {
    pub commit: String,
    pub subject: String,
    /// The best evidence, if there is any.
    pub matched_by: Option<Evidence>,
}

/// The work that one request led to in one chapter.
#[derive(Debug, Serialize)]
pub struct Behind {
    #[serde(flatten)]
    pub mention: Mention,
    pub commits: Vec<InRange>,
}

pub fn origin_of_commit(cx: &Context, revision: &str) -> Result<CommitOrigin> {
    let (commit, tree) = (history::one(cx, revision)?, family_tree(cx)?);
    let mut found = clues(cx, &tree, std::slice::from_ref(&commit))?;
    let Some(matched_by) = found.iter().map(|clue| clue.evidence).max() else {
        return Err(Error::not_found(format!(
            "no archived command printed the hash of {:.12} or committed with its subject, and \
             no archived edit wrote its lines",
            commit.hash
        ))
        .with_hint("it may have been made by hand; for a merge, give MERGE^..MERGE"));
    };
    found.retain(|clue| clue.evidence == matched_by);
    found.dedup_by_key(|clue| clue.call.request);
    found.truncate(if matched_by == Evidence::Hash { 1 } else { usize::MAX });
    found.sort_by_key(|clue| distance(clue, &commit));
    let chapters = found.iter().map(|clue| mention(cx, &clue.call));
    Ok(CommitOrigin {
        chapters: chapters.collect::<Result<_>>()?,
        subject: commit.message.into_iter().next(),
        commit: commit.hash,
        matched_by,
    })
}

/// The chapters that made the commits of `range`, or wrote what they add.
pub fn origin_of_range(cx: &Context, range: &str) -> Result<RangeOrigin> {
    let (commits, tree) = (history::range(cx, range)?, family_tree(cx)?);
    let found = likeliest(clues(cx, &tree, &commits)?, &commits);
    let row = |at: usize, matched_by| InRange {
        commit: commits[at].hash.clone(),
        subject: commits[at].message.first().cloned().unwrap_or_default(),
        matched_by,
    };
    let mut chapters = Vec::new();
    for clues in found.chunk_by(|a, b| a.call.request == b.call.request) {
        let commits = best(clues).into_iter().map(|(at, by)| row(at, Some(by))).collect();
        chapters.push(Behind { mention: mention(cx, &clues[0].call)?, commits });
    }
    let best = best(&found);
    let commits = (0..commits.len()).map(|at| row(at, best.get(&at).copied())).collect();
    Ok(RangeOrigin { commits, chapters })
}

/// The best evidence for each commit that has any.
fn best(clues: &[Clue<'_>]) -> BTreeMap<usize, Evidence> {
    let mut best = BTreeMap::new();
    for clue in clues {
        let known = best.entry(clue.commit).or_insert(clue.evidence);
        *known = clue.evidence.max(*known);
    }
    best
}

/// Each line of a message was committed once: where its hash was first printed, since later calls
/// only quote that, else by the command nearest in time.
fn likeliest<'a>(clues: Vec<Clue<'a>>, commits: &[ProjectCommit]) -> Vec<Clue<'a>> {
    let mut makers = HashMap::new();
    for (at, clue) in clues.iter().enumerate().filter(|(_, it)| it.evidence != Evidence::Edits) {
        let doubt =
            (clue.evidence != Evidence::Hash).then(|| distance(clue, &commits[clue.commit]));
        let least = makers.entry((clue.commit, clue.line)).or_insert((doubt, at));
        *least = (doubt, at).min(*least);
    }
    let is_kept = |(at, clue): &(usize, Clue<'_>)| {
        clue.evidence == Evidence::Edits || makers[&(clue.commit, clue.line)].1 == *at
    };
    clues.into_iter().enumerate().filter(is_kept).map(|(_, clue)| clue).collect()
}

fn distance(clue: &Clue<'_>, commit: &ProjectCommit) -> SignedDuration {
    clue.call.commit.time.duration_since(commit.authored).abs()
}
