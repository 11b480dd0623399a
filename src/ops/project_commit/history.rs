//! Reads commits of the project.

use jiff::Timestamp;

use super::commands;
use super::edits::{self, Added};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::store::git::Git;
use crate::text::{grouped, one_line};

/// Every line that they add is held in memory.
const MOST_COMMITS: usize = 1000;

#[derive(Default)]
pub struct ProjectCommit {
    pub hash: String,
    /// The lines of its message. Empty if the project does not hold the commit.
    pub message: Vec<String>,
    pub authored: Timestamp,
    pub committed: Timestamp,
    /// For each file, its name without the folder, and what it gained.
    pub added: Vec<(String, Added)>,
}

pub fn one(cx: &Context, revision: &str) -> Result<ProjectCommit> {
    let resolve = |name: &str| {
        let question = ["rev-parse", "--verify", "--quiet", "--end-of-options", name];
        Some(git(cx).args(question).answer()?.trim().to_owned())
    };
    let hash = resolve(revision).and_then(|object| resolve(&format!("{object}^{{commit}}")));
    let known = hash.map(|hash| read(cx, &format!("{hash}\n"))).transpose()?;
    // A commit that was rebased away, or never fetched, can still be found by its hash.
    let bare = commands::is_hash(revision)
        .then(|| ProjectCommit { hash: revision.to_lowercase(), ..ProjectCommit::default() });
    known.and_then(|mut commits| commits.pop()).or(bare).ok_or_else(|| {
        Error::not_found(format!("{revision:?} is not a commit of this project"))
            .with_hint("give a revision that `git show` takes, or a hash of 7 digits or more")
    })
}

/// Oldest first.
pub fn range(cx: &Context, range: &str) -> Result<Vec<ProjectCommit>> {
    let most = format!("--max-count={}", MOST_COMMITS + 1);
    let listed = git(cx).args(["rev-list", "--reverse", &most, "--end-of-options", range, "--"]);
    let hashes = listed.answer().ok_or_else(|| {
        Error::not_found(format!("{range:?} is not a range of this project's commits"))
            .with_hint("give a range that `git log` takes, such as main..HEAD")
    })?;
    match hashes.lines().count() {
        0 => Err(Error::not_found(format!("{range} holds no commits"))
            .with_hint("give the older end first; for a branch that was merged, MERGE^..MERGE")),
        1..=MOST_COMMITS => read(cx, &hashes),
        _ => {
            Err(Error::usage(format!("{range} holds more than {} commits", grouped(MOST_COMMITS)))
                .with_hint("give a shorter range"))
        }
    }
}

fn git(cx: &Context) -> Git {
    Git::within(&cx.environment, &cx.store.project().worktree)
}

fn read(cx: &Context, hashes: &str) -> Result<Vec<ProjectCommit>> {
    // The context tells which lines a file had already.
    let options = "-c core.quotePath=false diff-tree --stdin --always --root -p -U2000 -M";
    // No line of a message or of a diff starts with a zero byte.
    let format = "--format=%x00%H %at %ct%n%B%n%x00";
    let output = git(cx).args(options.split(' ')).args([format]).run(hashes);
    if !output.succeeded {
        let message = format!("cannot read the project's commits: {}", output.complaint);
        return Err(Error::new(ErrorKind::Io, message));
    }
    let text = format!("\n{}", output.text);
    let pieces = Vec::from_iter(text.split("\n\0").skip(1));
    Ok(pieces.chunks_exact(2).filter_map(|pair| parse(pair[0], pair[1])).collect())
}

fn parse(about: &str, diff: &str) -> Option<ProjectCommit> {
    let mut lines = about.lines();
    let mut fields = lines.next()?.split(' ');
    let hash = fields.next()?.to_owned();
    let mut time = || Timestamp::from_second(fields.next()?.parse().ok()?).ok();
    let file = |diff: &str| {
        let (header, hunks) = diff.split_once("\n@@")?;
        let path = header.rsplit_once("\n+++ ")?.1.trim_end_matches(['\t', '"']);
        Some((edits::file_name(path).to_owned(), Added::by(hunks)))
    };
    Some(ProjectCommit {
        hash,
        authored: time().unwrap_or_default(),
        committed: time().unwrap_or_default(),
        message: lines.map(one_line).filter(|line| !line.is_empty()).collect(),
        added: diff.split("\ndiff --git ").filter_map(file).collect(),
    })
}
