//! Forgets a session: its chapters, what only they cite, its subagents and the notices it left.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{bury, place, stand_in};
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Parent, PlanEvent, Record, TombstoneRecord};
use crate::store::{Commit, Lock, Store};

/// What forgetting a session removes.
#[derive(Debug, Default, Serialize)]
pub struct Forgetting {
    /// The session itself, then its subagents.
    pub sessions: Vec<String>,
    pub chapters: Vec<String>,
    pub notices: Vec<String>,
    /// Those that no other session cites.
    pub artifacts: Vec<String>,
    /// The sessions that continue or fork it. They stay.
    pub descendants: Vec<String>,
    #[serde(skip)]
    tombstones: Vec<TombstoneRecord>,
}

impl Forgetting {
    pub fn plan(store: &Store, session: &SessionKey) -> Result<Self> {
        let mut commits = Vec::new();
        store.each_commit(|commit| {
            commits.push(commit);
            Ok(())
        })?;
        let sessions = with_subagents(&commits, session);
        let mut plan =
            Self { sessions: sessions.iter().map(SessionKey::name).collect(), ..Self::default() };
        let mut files: BTreeMap<&SessionKey, BTreeSet<String>> = BTreeMap::new();
        let (mut artifacts, mut cited_elsewhere) = (BTreeSet::new(), BTreeSet::new());
        let mut notice_ids = Vec::new();
        for Commit { record, .. } in &commits {
            match record {
                Record::Chapter(chapter) if chapter.forgotten => {}
                Record::Chapter(chapter) if sessions.contains(&chapter.session) => {
                    let documents = chapter.plans.iter().filter_map(|event| match event {
                        PlanEvent::Proposed { document, .. } => Some(document),
                        PlanEvent::Judged { .. } => None,
                    });
                    let own = documents.chain([&chapter.file]).map(|file| place(&file.path));
                    files.entry(&chapter.session).or_default().extend(own);
                    plan.chapters.push(chapter.file.path.clone());
                    artifacts.extend(record.stored_files().into_iter().map(|file| &file.path));
                }
                Record::Notice(notice) if sessions.contains(&notice.parent) => {
                    notice_ids.push(&notice.id);
                    if store.text(notice.file.blob)? != stand_in::notice(notice) {
                        files.entry(&notice.parent).or_default().insert(place(&notice.file.path));
                        plan.notices.push(notice.file.path.clone());
                    }
                }
                _ => {
                    cited_elsewhere.extend(record.stored_files().into_iter().map(|file| &file.path))
                }
            }
        }
        let only_theirs = artifacts.difference(&cited_elsewhere).copied().cloned();
        plan.artifacts = only_theirs.filter(|path| path.contains("/artifacts/")).collect();
        let descends = |parent: &Parent| match parent {
            Parent::Notice(id) => notice_ids.contains(&id),
            Parent::Session(key) => sessions.contains(key),
        };
        plan.descendants = origins(&commits)
            .filter(|(child, _, parent)| descends(parent) && !sessions.contains(child))
            .map(|(child, ..)| child.name())
            .collect();
        for list in [&mut plan.chapters, &mut plan.notices, &mut plan.descendants] {
            list.sort();
            list.dedup();
        }
        let tombstone = |(session, files): (&SessionKey, BTreeSet<String>)| TombstoneRecord {
            title: "Forget a session".to_owned(),
            session: Some(session.clone()),
            files: files.into_iter().collect(),
            ..TombstoneRecord::default()
        };
        plan.tombstones = files.into_iter().map(tombstone).collect();
        Ok(plan)
    }

    pub fn carry_out(&self, store: &Store, lock: &Lock) -> Result<Vec<String>> {
        bury(store, lock, self.tombstones.clone())
    }
}

/// A subagent was told what to do by its parent, and so repeats it.
pub fn with_subagents(commits: &[Commit], session: &SessionKey) -> Vec<SessionKey> {
    let mut sessions = vec![session.clone()];
    while let Some((child, ..)) = origins(commits).find(|(child, is_subagent, parent)| {
        *is_subagent
            && matches!(parent, Parent::Session(parent) if sessions.contains(parent))
            && !sessions.contains(child)
    }) {
        sessions.push(child.clone());
    }
    sessions
}

/// Each session that has a parent, whether it is a subagent, and that parent.
fn origins(commits: &[Commit]) -> impl Iterator<Item = (&SessionKey, bool, &Parent)> {
    commits.iter().filter_map(|commit| commit.record.chapter()).filter_map(|chapter| {
        let parent = chapter.origin.as_ref().map(|origin| &origin.parent);
        Some((&chapter.session, chapter.subagent, parent.or(chapter.awaits.as_ref())?))
    })
}
