//! Goes through the archive for the calls that led to some commits.

use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;
use serde::Serialize;

use super::commands::{Committing, comparable};
use super::edits::{self, Added, Written};
use super::history::ProjectCommit;
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::Result;
use crate::family::Member;
use crate::hosts::tools;
use crate::ops::calls::{self, Call};
use crate::ops::waiting;

/// How far a log's clock may be ahead of a commit's.
const SKEW: SignedDuration = SignedDuration::from_mins(2);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// An edit wrote lines that the commit adds.
    Edits,
    /// A command committed with its subject, or with a line of its message. This outlasts a
    /// rebase, and a squash that keeps the messages.
    Subject,
    /// git printed the hash as it made the commit.
    Hash,
}

/// That a call led to a commit.
pub struct Clue<'a> {
    pub commit: usize,
    pub evidence: Evidence,
    /// The line of the commit's message that matched.
    pub line: usize,
    pub call: Call<'a>,
    /// The commit's new lines that an edit wrote.
    written: Vec<String>,
}

/// In the order in which the calls were made.
pub fn clues<'a>(
    cx: &Context,
    tree: &'a [Member],
    commits: &[ProjectCommit],
) -> Result<Vec<Clue<'a>>> {
    let sought = Sought::new(commits);
    let is_sought = |path: &String| sought.by_file.contains_key(edits::file_name(path));
    waiting::warn_of(cx, |source| source.changed.iter().any(is_sought));
    let look = |call, entry: &Entry, result: Option<&Entry>| sought.clues(call, entry, result);
    let mut clues = calls::find(cx, tree, |_| true, look)?;

    let mut written = HashMap::<_, HashSet<_>>::new();
    for clue in &mut clues {
        written.entry((clue.call.request, clue.commit)).or_default().extend(clue.written.drain(..));
    }
    clues.retain(|&Clue { commit, evidence, call, .. }| {
        let lines = written[&(call.request, commit)].len();
        evidence != Evidence::Edits || edits::are_enough(lines, &commits[commit].added)
    });
    Ok(clues)
}

/// Commits, by what a call may tell of them.
struct Sought<'c> {
    commits: &'c [ProjectCommit],
    subjects: Vec<Option<String>>,
    /// Each line of a message, with its commit and its number.
    by_line: HashMap<String, Vec<(usize, usize)>>,
    by_file: HashMap<&'c str, Vec<(usize, &'c Added)>>,
}

impl<'c> Sought<'c> {
    fn new(commits: &'c [ProjectCommit]) -> Self {
        let (subjects, by_line, by_file) = Default::default();
        let mut this = Self { commits, subjects, by_line, by_file };
        for (at, commit) in commits.iter().enumerate() {
            this.subjects.push(commit.message.first().map(|subject| comparable(subject)));
            let mut seen = HashSet::new();
            for (number, line) in commit.message.iter().map(|line| comparable(line)).enumerate() {
                if seen.insert(line.clone()) {
                    this.by_line.entry(line).or_default().push((at, number));
                }
            }
            for (name, lines) in &commit.added {
                this.by_file.entry(name).or_default().push((at, lines));
            }
        }
        this
    }

    fn clues<'a>(&self, call: Call<'a>, entry: &Entry, result: Option<&Entry>) -> Vec<Clue<'a>> {
        let mut clues = Vec::new();
        let mut add = |commit: usize, evidence, line, written| {
            let delay = call.not_before.duration_since(self.commits[commit].committed);
            if evidence == Evidence::Hash || delay <= SKEW {
                clues.push(Clue { commit, evidence, line, call, written });
            }
        };
        if let Some(committing) = Committing::of(entry, result) {
            for (at, commit) in self.commits.iter().enumerate() {
                if committing.printed_hash(&commit.hash, self.subjects[at].as_ref()) {
                    add(at, Evidence::Hash, 0, Vec::new());
                }
            }
            let named = committing.made.iter().filter_map(|subject| self.by_line.get(subject));
            named.flatten().for_each(|&(at, line)| add(at, Evidence::Subject, line, Vec::new()));
        }
        let edits =
            if result.is_some_and(|it| it.error) { Vec::new() } else { tools::edits(entry) };
        for hunks in edits.chunk_by(|a, b| a.path == b.path) {
            let Some(changed) = self.by_file.get(edits::file_name(&hunks[0].path)) else {
                continue;
            };
            let written = Written::by(hunks);
            for &(at, added) in changed {
                let lines = written.new_in(added);
                if !lines.is_empty() {
                    add(at, Evidence::Edits, 0, lines);
                }
            }
        }
        clues
    }
}
