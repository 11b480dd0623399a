//! The chapters behind commits of the project. The project's history is only read.

mod clues;
mod commands;
mod edits;
mod history;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

pub use self::clues::Evidence;
use self::clues::{Clue, clues};
use self::history::ProjectCommit;
use super::log::family_tree;
use super::mention::{self, Mention};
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
        let named = commit.hash.get(..12).unwrap_or(&commit.hash);
        return Err(Error::not_found(format!(
            "no archived command printed the hash of {named} or committed with its subject, and \
             no archived edit wrote its lines"
        ))
        .with_hint("it may have been made by hand; for a merge, give MERGE^..MERGE"));
    };
    found.retain(|clue| clue.evidence == matched_by);
    found.dedup_by_key(|clue| clue.chapter.commit.id);
    found.truncate(if matched_by == Evidence::Hash { 1 } else { usize::MAX });
    found.sort_by_key(|clue| clue.chapter.commit.time.duration_since(commit.authored).abs());
    let chapters = found.iter().map(|clue| mention::mention(cx, clue.chapter, clue.entry));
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
    let (mut best, mut chapters) = (vec![None; commits.len()], Vec::new());
    for turn in
        found.chunk_by(|a, b| (a.chapter.commit.id, a.turn) == (b.chapter.commit.id, b.turn))
    {
        let mut own = BTreeMap::new();
        for clue in turn {
            for known in [&mut best[clue.commit], own.entry(clue.commit).or_default()] {
                *known = (*known).max(Some(clue.evidence));
            }
        }
        let mention = mention::mention(cx, turn[0].chapter, turn[0].entry)?;
        chapters.push(Behind {
            mention,
            commits: own.into_iter().map(|(at, by)| row(at, by)).collect(),
        });
    }
    Ok(RangeOrigin {
        commits: best.into_iter().enumerate().map(|(at, by)| row(at, by)).collect(),
        chapters,
    })
}

/// Each line of a message was committed once: where its hash was first printed, since later calls
/// only quote that, else by the command nearest in time.
fn likeliest<'a>(mut clues: Vec<Clue<'a>>, commits: &[ProjectCommit]) -> Vec<Clue<'a>> {
    let mut makers = HashMap::new();
    for (at, clue) in clues.iter().enumerate().filter(|(_, clue)| clue.evidence != Evidence::Edits)
    {
        let distance = clue.chapter.commit.time.duration_since(commits[clue.commit].authored).abs();
        let doubt = ((clue.evidence != Evidence::Hash).then_some(distance), at);
        let least = makers.entry((clue.commit, clue.line)).or_insert(doubt);
        *least = doubt.min(*least);
    }
    let (makers, mut at): (HashSet<_>, _) = (makers.into_values().map(|(_, at)| at).collect(), 0);
    clues.retain(|clue| {
        at += 1;
        clue.evidence == Evidence::Edits || makers.contains(&(at - 1))
    });
    clues
}
