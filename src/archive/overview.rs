//! Where things stand, for someone who is finding their way.

use super::Archive;
use super::copies::Status;
use super::install::is_installed;
use crate::error::Result;
use crate::family::{Member, Relation};
use crate::hosts;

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

impl Archive {
    pub(crate) fn overview(&self) -> Result<Overview> {
        let mut tree = self.family_tree()?;
        tree.retain(|member| member.session.is_some() && member.relation != Relation::Subagent);
        Ok(Overview {
            status: self.status()?,
            latest: tree.into_iter().max_by_key(|member| member.tip.time),
            has_current_session: self.current_session().is_some(),
            is_installed: hosts::agents().any(|host| is_installed(&self.store, host)),
            is_repository: self.store.project().repository.is_some(),
        })
    }

    /// Whether anything was ever written.
    pub(crate) fn exists(&self) -> bool {
        self.store.exists()
    }

    pub(crate) fn has_sessions(&self) -> Result<bool> {
        Ok(!self.past_damage().lines()?.is_empty())
    }

    /// What may surprise whoever has just made the archive.
    pub(crate) fn first_use_remarks(&self) -> Vec<String> {
        let project = self.store.project();
        let place = project.repository.is_none().then(|| {
            format!(
                "{} is in no git repository, so the archive was made in {}, and serves every \
                 folder below. If you meant one project, remove that and run this there.",
                project.worktree.display(),
                project.folder.display()
            )
        });
        let author = (!self.store.knows_author()).then(|| {
            "git has no user.name, so until you set one, chapters are committed as git-chapters."
                .to_owned()
        });
        place.into_iter().chain(author).collect()
    }
}
