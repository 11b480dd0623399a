//! Joins a session that was archived without its parent to that parent, once it has arrived.

use std::collections::HashMap;

use super::relatives::{OPENINGS, Relatives};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{ChapterRecord, Depth, JoinRecord, Opening, Parent, Record};
use crate::store::{Commit, CommitBuilder, Lock, SessionBranch, Store, Transaction, durable};

/// Each orphan with the parent that it awaits. Made anew from the sessions' tips when absent.
const ORPHANS: &str = "orphans.json";

/// Call after sessions came into the store other than from logs, as by a pull.
pub fn find_new_relatives(cx: &Context, lock: &Lock) -> Result<()> {
    for name in [OPENINGS, ORPHANS] {
        durable::remove(&cx.store.local_path(name))?;
    }
    join(cx, lock)
}

/// Call before `new` sessions are committed: notes their openings, the orphans among them, and
/// those whose parents they are.
pub fn note(cx: &Context, new: &[&ChapterRecord], relatives: &Relatives) -> Result<()> {
    relatives.add_openings(cx, new)?;
    let mut found = Vec::new();
    for ChapterRecord { session, awaits, opening, .. } in new {
        found.extend(awaits.clone().map(|parent| (session.clone(), parent)));
        // Forks that were archived first could not name their parent, and are known only now.
        if let Some(Opening { message, started }) = opening {
            let mut forks = relatives.opening_with(cx, message)?;
            forks.retain(|(key, began)| began > started && key != session);
            found.extend(forks.into_iter().map(|(key, _)| (key, Parent::Session(session.clone()))));
        }
    }
    if found.is_empty() {
        Ok(())
    } else {
        cx.store.write_local(ORPHANS, &[list(cx)?, found].concat())
    }
}

pub fn join(cx: &Context, lock: &Lock) -> Result<()> {
    let (transaction, orphans, relatives) = (cx.store.begin(lock), list(cx)?, Relatives::default());
    let (store, mut waiting) = (cx.past_damage(), Vec::new());
    for (key, parent) in orphans.iter().cloned().collect::<HashMap<_, _>>() {
        let anchor = arrived(&cx.store, &relatives, &parent, &key);
        let Some(anchor) = store.unless_damaged(anchor)?.flatten() else {
            waiting.push((key, parent));
            continue;
        };
        for branch in store.branches_of(&key)? {
            if store.unless_damaged(stands_alone(&cx.store, &branch))? == Some(true) {
                commit_join(cx, &transaction, branch, &parent, &anchor)?;
            }
        }
    }
    transaction.finish(&cx.store)?;
    if waiting.len() == orphans.len() { Ok(()) } else { cx.store.write_local(ORPHANS, &waiting) }
}

fn commit_join(
    cx: &Context,
    transaction: &Transaction<'_>,
    SessionBranch { name, session, tip }: SessionBranch,
    parent: &Parent,
    anchor: &Commit,
) -> Result<()> {
    let Some(((root, own), (_, above))) = tip.record.position().zip(anchor.record.position())
    else {
        return Ok(());
    };
    cx.observer.note(&format!("Joined {session} to its parent, which has now arrived."));
    let record = JoinRecord {
        title: format!("Join {session} to its parent"),
        session,
        parent: parent.clone(),
        root: root.to_owned(),
        depth: Depth { chapters: above.chapters + own.chapters, plans: above.plans + own.plans },
    };
    let mut builder = CommitBuilder::new(&cx.store, transaction, Some(&tip));
    builder.merge(anchor)?;
    transaction.move_ref(
        name,
        Some(tip.id),
        Some(builder.commit(Record::Join(record), tip.time)?.id),
    );
    Ok(())
}

/// Whether a branch has nothing but its own chapters behind it.
fn stands_alone(store: &Store, branch: &SessionBranch) -> Result<bool> {
    let depth = branch.tip.record.position().map_or(0, |(_, depth)| depth.chapters);
    Ok(store.own_chapters(&branch.tip)?.len() == depth)
}

/// The commit that `child` should hang from, if the store has it now.
fn arrived(
    store: &Store,
    relatives: &Relatives,
    parent: &Parent,
    child: &SessionKey,
) -> Result<Option<Commit>> {
    let parents = match parent {
        Parent::Notice(id) => return store.notice(id),
        Parent::Session(key) => store.branches_of(key)?,
    };
    let Some(parent) = parents.first() else { return Ok(None) };
    let Some(own) = store.branches_of(child)?.into_iter().next() else { return Ok(None) };
    let started = store.own_chapters(&own.tip)?.first().map(|first| {
        let opening = first.record.chapter().and_then(|chapter| chapter.opening.as_ref());
        opening.and_then(|opening| opening.started).unwrap_or(first.time)
    });
    Ok(Some(relatives.anchor(store, parent, child, started)?.0))
}

fn list(cx: &Context) -> Result<Vec<(SessionKey, Parent)>> {
    if let Ok(Some(orphans)) = cx.store.read_local(ORPHANS) {
        return Ok(orphans);
    }
    let awaited = |branch: SessionBranch| {
        Some((branch.session, branch.tip.record.chapter()?.awaits.clone()?))
    };
    let orphans = Vec::from_iter(cx.past_damage().branches()?.into_iter().filter_map(awaited));
    cx.store.write_local(ORPHANS, &orphans)?;
    Ok(orphans)
}
