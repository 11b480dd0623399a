//! Where things stand, for someone who is finding their way.

use super::install::is_installed;
use super::log::family_tree;
use super::select;
use super::status::{Status, status};
use crate::context::Context;
use crate::error::Result;
use crate::family::{Member, Relation};
use crate::hosts;
use crate::store::git_config;

pub struct Overview {
    pub status: Status,
    /// The top-level session with the newest chapter.
    pub latest: Option<Member>,
    /// Whether a command would find a session without being given one.
    pub has_current_session: bool,
    /// Whether any agent has hooks here.
    pub is_installed: bool,
    pub is_repository: bool,
}

pub fn overview(cx: &Context) -> Result<Overview> {
    let mut tree = family_tree(cx)?;
    tree.retain(|member| member.session.is_some() && member.relation != Relation::Subagent);
    Ok(Overview {
        status: status(cx)?,
        latest: tree.into_iter().max_by_key(|member| member.tip.time),
        has_current_session: select::current_session(cx)?.is_some(),
        is_installed: hosts::agents().any(|host| is_installed(&cx.store, host)),
        is_repository: cx.store.project().repository.is_some(),
    })
}

pub fn has_sessions(cx: &Context) -> Result<bool> {
    Ok(!cx.past_damage().branches()?.is_empty())
}

/// What may surprise whoever has just made the archive.
pub fn first_use_remarks(cx: &Context) -> Vec<String> {
    let project = cx.store.project();
    let place = project.repository.is_none().then(|| {
        format!(
            "{} is in no git repository, so the archive was made in {}, and serves every \
             folder below. If you meant one project, remove that and run this there.",
            project.worktree.display(),
            project.folder.display()
        )
    });
    let author = (!git_config::knows_author(&cx.store)).then(|| {
        "git has no user.name, so until you set one, chapters are committed as git-chapters."
            .to_owned()
    });
    place.into_iter().chain(author).collect()
}
