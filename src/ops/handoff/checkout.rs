//! Asks git how the work was left, and what the child will find.

use std::path::Path;

use super::parent::Parent;
use crate::context::Context;
use crate::notice::state::Checkouts;
use crate::store::git::Git;
use crate::store::record::WorktreeStatus;

/// Any further uncommitted files are only counted.
const MOST_FILES: usize = 30;

/// `recorded` is how an earlier handoff of the same work found it.
pub fn checkouts(cx: &Context, parent: &Parent, recorded: Option<WorktreeStatus>) -> Checkouts {
    let project = cx.store.project();
    let here = project.repository.as_ref().and_then(|_| status(cx, &project.worktree));
    let directory =
        parent.directory.as_ref().and_then(|directory| dunce::canonicalize(directory).ok());
    let holds_it =
        |top: &&_| directory.as_ref().is_some_and(|directory| directory.starts_with(top));
    let worktrees = project.worktrees();
    let branch = parent.facts.branch.clone().filter(|branch| !matches!(&**branch, "" | "HEAD"));
    let left = match worktrees.iter().filter(holds_it).max_by_key(|top| top.as_os_str().len()) {
        Some(top) if *top == project.worktree => here.clone(),
        Some(top) => status(cx, top),
        // A log from another folder is taken for this checkout's, unless its branch says otherwise.
        None => recorded.or_else(|| {
            here.clone()
                .filter(|here| parent.is_live && (branch.is_none() || here.branch == branch))
        }),
    };
    Checkouts { left, here, branch }
}

fn status(cx: &Context, worktree: &Path) -> Option<WorktreeStatus> {
    // Without optional locks, git leaves the project's index as it is.
    let question =
        "--no-optional-locks status --porcelain=v2 --branch --no-ahead-behind --no-renames -z";
    let answer = Git::within(&cx.environment, worktree).args(question.split(' ')).answer()?;
    let mut status = WorktreeStatus::default();
    for record in answer.split('\0') {
        let fields_before_path = match record.split_once(' ') {
            Some(("#", header)) => {
                match header.split_once(' ') {
                    Some((_, "(initial)" | "(detached)")) => {}
                    Some(("branch.oid", id)) => status.head = id.get(..10).map(str::to_owned),
                    Some(("branch.head", name)) => status.branch = Some(cx.redacted(name)),
                    _ => {}
                }
                continue;
            }
            Some(("1", _)) => 8,
            Some(("u", _)) => 10,
            Some(("?", _)) => 1,
            _ => continue,
        };
        status.uncommitted += 1;
        if status.files.len() < MOST_FILES {
            let path = record.splitn(fields_before_path + 1, ' ').last();
            status.files.extend(path.map(|path| cx.redacted(path)));
        }
    }
    Some(status)
}
