//! The chapter in which a commit of the project was made. The project's history is only read.

use jiff::Timestamp;
use serde::Serialize;

use super::log::family_tree;
use super::mention::{self, Located, Mention};
use crate::context::Context;
use crate::conversation::{Entry, Part};
use crate::error::{Error, Result};
use crate::hosts::tools;
use crate::store::git::Git;
use crate::text::one_line;
use crate::transcript;

/// git prints no fewer digits of a hash, unless it is told to.
const SHORTEST_HASH: usize = 7;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommitOrigin {
    pub commit: String,
    /// `None` if the project does not hold the commit.
    pub subject: Option<String>,
    pub matched_by: Evidence,
    /// One for a hash. For a subject, the nearest in time first.
    pub chapters: Vec<Mention>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// A command committed with the same subject. This outlasts a rebase.
    Subject,
    /// git printed the hash as it made the commit.
    Hash,
}

struct ProjectCommit {
    hash: String,
    subject: Option<String>,
    authored: Timestamp,
}

pub fn origin_of_commit(cx: &Context, revision: &str) -> Result<CommitOrigin> {
    let commit = project_commit(cx, revision)?;
    let tree = family_tree(cx)?;
    let chapters: Vec<_> = Located::all(&tree).filter(|at| !at.record.forgotten).collect();
    let evidence = cx.in_parallel(&chapters, |cx, chapter| {
        let entries =
            cx.past_damage().unless_damaged(transcript::expanded(&cx.store, chapter.record));
        entries.map(|entries| commit.made_in(&entries?))
    });
    let mut found = Vec::new();
    for (chapter, evidence) in chapters.into_iter().zip(evidence) {
        found.extend(evidence?.map(|(evidence, entry)| (evidence, chapter, entry)));
    }
    let Some(matched_by) = found.iter().map(|(evidence, ..)| *evidence).max() else {
        let named = commit.hash.get(..12).unwrap_or(&commit.hash);
        return Err(Error::not_found(format!(
            "no archived command printed the hash of {named}, or committed with its subject"
        ))
        .with_hint(
            "it may have been made by hand; `git chapters blame FILE` finds the edits in it",
        ));
    };
    found.retain(|(evidence, ..)| *evidence == matched_by);
    if matched_by == Evidence::Hash {
        // Any later chapter only quotes the first.
        found.sort_by_key(|(_, chapter, _)| chapter.commit.time);
        found.truncate(1);
    }
    found.sort_by_key(|(_, chapter, _)| chapter.commit.time.duration_since(commit.authored).abs());
    let chapters =
        found.into_iter().map(|(_, chapter, entry)| mention::mention(cx, chapter, entry));
    Ok(CommitOrigin {
        chapters: chapters.collect::<Result<_>>()?,
        commit: commit.hash,
        subject: commit.subject,
        matched_by,
    })
}

fn project_commit(cx: &Context, revision: &str) -> Result<ProjectCommit> {
    let ask = |question: &[&str]| {
        let git = Git::within(&cx.environment, &cx.store.project().worktree);
        Some(git.args(question).answer()?.trim().to_owned())
    };
    let known = || {
        let object = ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", revision])?;
        let format = "--format=%H%n%at%n%B";
        let text = ask(&["rev-list", "--no-walk", format, &format!("{object}^{{commit}}")])?;
        let mut lines = text.lines().skip(1);
        Some(ProjectCommit {
            hash: lines.next()?.to_owned(),
            authored: Timestamp::from_second(lines.next()?.parse().ok()?).ok()?,
            subject: lines.next().map(one_line),
        })
    };
    // A commit that was rebased away, or never fetched, can still be found by its hash.
    let bare = is_hash(revision).then(|| ProjectCommit {
        hash: revision.to_lowercase(),
        subject: None,
        authored: Timestamp::UNIX_EPOCH,
    });
    known().or(bare).ok_or_else(|| {
        Error::not_found(format!("{revision:?} is not a commit of this project"))
            .with_hint("give a revision that `git show` takes, or a hash of 7 digits or more")
    })
}

impl ProjectCommit {
    /// The best evidence among `entries`, with the index of the call that gives it.
    fn made_in(&self, entries: &[Entry]) -> Option<(Evidence, usize)> {
        let evidence = tools::exchanges(entries).into_iter().filter_map(|(call, result)| {
            Some((self.made_by(&entries[call], result.map(|at| &entries[at]))?, call))
        });
        evidence.rev().max_by_key(|(evidence, _)| *evidence)
    }

    fn made_by(&self, call: &Entry, result: Option<&Entry>) -> Option<Evidence> {
        if tools::path(call).is_some() {
            return None;
        }
        let output =
            || result.into_iter().flat_map(|result| &result.parts).filter_map(Part::as_text);
        // Even from a command that went on to fail, as when the push after it is refused.
        let announced: Vec<_> = output().flat_map(announcements).collect();
        if announced.iter().any(|(hash, _)| self.has_hash(hash)) {
            return Some(Evidence::Hash);
        }
        let commands = tools::commands(call);
        let mut subjects = commands.iter().flat_map(|command| tools::commit_subjects(command));
        let asks = subjects.any(|subject| self.has_subject(subject));
        let mut words = output().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        // A quiet commit is often followed by `git log -1`.
        if asks && words.any(|word| self.has_hash(word)) {
            return Some(Evidence::Hash);
        }
        let is_announced = announced.iter().any(|(_, subject)| self.has_subject(subject));
        let succeeded = result.is_none_or(|result| !result.error);
        (asks && succeeded || is_announced && !commands.is_empty()).then_some(Evidence::Subject)
    }

    fn has_hash(&self, word: &str) -> bool {
        is_hash(word) && (self.hash.starts_with(word) || word.starts_with(&self.hash))
    }

    /// A shell takes backslashes away.
    fn has_subject(&self, subject: &str) -> bool {
        let plain = |text: &str| one_line(&text.replace('\\', ""));
        self.subject.as_deref().is_some_and(|own| plain(own) == plain(subject))
    }
}

/// The hash and subject of each `[main 1a2b3c4] Subject`, which git prints as it makes a commit.
fn announcements(output: &str) -> impl Iterator<Item = (&str, &str)> {
    // Some hosts log a command's output as a string of JSON.
    let lines = output.lines().flat_map(|line| line.split("\\n"));
    lines.filter_map(|line| {
        let (head, subject) = line.split_once("] ")?;
        let (_, hash) = head.rsplit_once('[')?.1.rsplit_once(' ')?;
        is_hash(hash).then_some((hash, subject))
    })
}

fn is_hash(word: &str) -> bool {
    word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
