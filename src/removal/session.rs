//! Forgets a session: its chapters, what only they cite, its subagents and the notices it left.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::family::{all_commits, origins, with_subagents};
use super::placeholder;
use super::private::Private;
use super::recovery::{Recoverable, recovered_notice};
use super::renames::all_masked;
use super::tombstones::{Removals, digest, rename};
use crate::chapter;
use crate::conversation::{Kind, SessionKey};
use crate::error::Result;
use crate::store::record::{ChapterRecord, Parent, Record, TombstoneRecord};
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
    keys: BTreeSet<SessionKey>,
    #[serde(skip)]
    tombstones: Vec<TombstoneRecord>,
}

impl Forgetting {
    pub fn plan(store: &Store, session: &SessionKey) -> Result<Self> {
        let commits = all_commits(store)?;
        let keys = with_subagents(&commits, session);
        let mut plan =
            Self { sessions: keys.iter().map(SessionKey::name).collect(), ..Self::default() };
        let sessions = BTreeSet::from_iter(keys);
        let mut files: BTreeMap<&SessionKey, BTreeSet<String>> = BTreeMap::new();
        let (mut artifacts, mut cited_elsewhere) = (BTreeSet::new(), BTreeSet::new());
        let (mut notice_ids, pins) = (Vec::new(), store.pinned_files("")?);
        for Commit { record, .. } in &commits {
            match record {
                // An earlier version left the words in the name.
                Record::Chapter(chapter)
                    if chapter.forgotten && all_masked(&chapter.file.path) == chapter.file.path => {
                }
                Record::Chapter(chapter) if sessions.contains(&chapter.session) => {
                    let documents = chapter.proposals().map(|(.., document)| document);
                    let own = documents.chain([&chapter.file]).map(|file| file.path.clone());
                    files.entry(&chapter.session).or_default().extend(own);
                    plan.chapters.push(chapter.file.path.clone());
                    artifacts.extend(record.stored_files().into_iter().map(|file| &file.path));
                }
                Record::Notice(notice) if sessions.contains(&notice.parent) => {
                    notice_ids.push(&notice.id);
                    let recovered = recovered_notice(&notice.file.path);
                    let is_there = store.text(notice.file.blob)? != placeholder::notice(notice);
                    let pinned = pins.iter().filter(|pin| pin.path == recovered);
                    for file in pinned.chain(is_there.then_some(&notice.file)) {
                        files.entry(&notice.parent).or_default().insert(file.path.clone());
                        plan.notices.push(file.path.clone());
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
        // Even a session with no chapters gets one, which keeps its log from being archived.
        if !store.is_forgotten(session)? {
            files.entry(session).or_default();
        }
        let (removals, mut chapters) = (Removals::of(store)?, BTreeMap::<_, Vec<_>>::new());
        for chapter in commits.iter().filter_map(|commit| commit.record.chapter()) {
            chapters.entry(&chapter.session).or_default().push(chapter);
        }
        for (session, paths) in files {
            let own = chapters.remove(session).unwrap_or_default();
            let mut tombstone = tombstone(store, session, &own)?;
            let places = BTreeSet::from_iter(paths.iter().map(|path| removals.place(path)));
            tombstone.files = places.into_iter().collect();
            paths.iter().for_each(|path| rename(&mut tombstone, path));
            plan.tombstones.push(tombstone);
        }
        Ok(Self { keys: sessions, ..plan })
    }

    /// Whether it is all forgotten already.
    pub fn is_done(&self) -> bool {
        self.tombstones.is_empty()
    }

    /// Drops what was kept after someone else's removal, and gives the tombstones that do the rest.
    pub fn begin(&self, store: &Store, lock: &Lock) -> Result<Vec<TombstoneRecord>> {
        Recoverable::delete(store, |kept| self.keys.contains(&kept.session))?;
        Private::edit(store, lock, |private| {
            private.continued.retain(|key| !self.keys.contains(key))
        })?;
        Ok(self.tombstones.clone())
    }
}

fn tombstone(
    store: &Store,
    session: &SessionKey,
    chapters: &[&ChapterRecord],
) -> Result<TombstoneRecord> {
    let (mut opening, mut prompts) = (None, BTreeSet::new());
    for own in chapters.iter().filter(|own| own.opening.is_some()) {
        opening = own.opening.as_ref().map(|opening| digest(&opening.message));
        let entries = chapter::parse(&store.text(own.file.blob)?)?.0.entries;
        let typed = entries.iter().filter(|entry| entry.kind == Kind::Human);
        prompts.extend(typed.filter_map(|entry| Some(entry.time?.as_second())));
    }
    Ok(TombstoneRecord {
        title: "Forget a session".to_owned(),
        session: Some(session.clone()),
        opening,
        prompts: prompts.into_iter().collect(),
        ..TombstoneRecord::default()
    })
}
