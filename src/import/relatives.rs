//! Relatives that name no stored parent: forks known only by their opening, and orphans.
//!
//! Both are found through caches, which are rebuilt from the sessions' tips when absent.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::sync::OnceLock;

use jiff::Timestamp;

use super::attach;
use super::session::SessionResult;
use crate::chapter::names;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{Depth, JoinRecord, Opening, Parent, Record};
use crate::store::{Commit, CommitBuilder, Lock, SessionBranch, Store, durable};
use crate::transcript;

/// A line for each session: a hash of its opening, its key and its start.
const OPENINGS: &str = "openings";

const ORPHANS: &str = "orphans.json";

/// The sessions in the store by their first message, read once for a transaction.
#[derive(Default)]
pub struct Openings(OnceLock<Result<String>>);

impl Openings {
    /// The sessions that open with `message`, and when each began.
    pub fn sessions(
        &self,
        cx: &Context,
        message: &str,
    ) -> Result<Vec<(SessionKey, Option<Timestamp>)>> {
        let table = self.0.get_or_init(|| openings_table(cx)).as_ref().map_err(Clone::clone)?;
        let lead = lead(message);
        let rows = memchr::memmem::find_iter(table.as_bytes(), &lead)
            .filter_map(|at| table[at + lead.len()..].lines().next());
        Ok(rows.filter_map(|row| serde_json::from_str(row).ok()).collect())
    }
}

/// Starts with a newline, so that a torn row cannot spoil the next.
fn lead(opening: &str) -> String {
    format!("\n{} ", &names::sha256(opening)[..16])
}

fn row(opening: &Opening, key: &SessionKey) -> String {
    lead(&opening.message) + &serde_json::json!([key, opening.started]).to_string()
}

/// Call after sessions came into the store other than from logs, as by a pull.
pub fn find_new_relatives(cx: &Context, lock: &Lock) -> Result<()> {
    for cache in [OPENINGS, ORPHANS] {
        fs::remove_file(cx.store.cache_path(cache)).ok();
    }
    join_orphans(cx, lock)
}

/// Call before the sessions are committed: a row too many is harmless, and one too few is not.
pub fn note_relatives(cx: &Context, sessions: &[SessionResult], openings: &Openings) -> Result<()> {
    let new = sessions
        .iter()
        .filter(|done| done.is_new)
        .filter_map(|done| done.report.tip.as_ref()?.record.chapter());
    let rows: String = new
        .clone()
        .filter_map(|chapter| Some(row(chapter.opening.as_ref()?, &chapter.session)))
        .collect();
    let path = cx.store.cache_path(OPENINGS);
    if !rows.is_empty()
        && fs::File::options()
            .append(true)
            .open(&path)
            .and_then(|mut file| file.write_all(rows.as_bytes()))
            .is_err()
    {
        fs::remove_file(path).ok();
    }
    let mut new_orphans = Vec::new();
    for chapter in new {
        new_orphans.extend(chapter.awaits.clone().map(|parent| (chapter.session.clone(), parent)));
        // Forks that were archived first could not name their parent, and are known only now.
        if let Some(Opening { message, started }) = &chapter.opening {
            let forks = openings
                .sessions(cx, message)?
                .into_iter()
                .filter(|(key, began)| began > started && *key != chapter.session);
            new_orphans
                .extend(forks.map(|(key, _)| (key, Parent::Session(chapter.session.clone()))));
        }
    }
    if !new_orphans.is_empty() {
        cx.store.write_cache(ORPHANS, &[orphans(cx)?, new_orphans].concat());
    }
    Ok(())
}

/// Joins each session that was archived without its parent to that parent, if it has arrived.
pub fn join_orphans(cx: &Context, lock: &Lock) -> Result<()> {
    let (transaction, orphans) = (cx.store.begin(lock), orphans(cx)?);
    let (store, mut waiting) = (cx.past_damage(), Vec::new());
    for (key, parent) in orphans.iter().cloned().collect::<HashMap<_, _>>() {
        let Some(anchor) = store.unless_damaged(arrived(&cx.store, &parent, &key))?.flatten()
        else {
            waiting.push((key, parent));
            continue;
        };
        for line in store.branches_of(&key)? {
            if store.unless_damaged(stands_alone(&cx.store, &line))? != Some(true) {
                continue;
            }

            let (Some((root, own)), Some((_, above))) =
                (line.tip.record.position(), anchor.record.position())
            else {
                continue;
            };
            let depth =
                Depth { chapters: above.chapters + own.chapters, plans: above.plans + own.plans };
            let title = format!("Join {key} to its parent");
            let record = JoinRecord {
                title,
                session: key.clone(),
                parent: parent.clone(),
                root: root.to_owned(),
                depth,
            };
            let mut tip = CommitBuilder::new(&cx.store, &transaction, Some(&line.tip));
            tip.merge(&anchor)?;
            let join = tip.commit(Record::Join(record), line.tip.time)?;
            transaction.move_ref(line.name, Some(line.tip.id), Some(join.id));
            cx.observer.note(&format!("Joined {key} to its parent, which has now arrived."));
        }
    }
    transaction.finish(&cx.store)?;
    if waiting.len() != orphans.len() {
        cx.store.write_cache(ORPHANS, &waiting);
    }
    Ok(())
}

/// Whether a line has nothing but its own chapters behind it.
fn stands_alone(store: &Store, line: &SessionBranch) -> Result<bool> {
    let depth = line.tip.record.position().map_or(0, |(_, depth)| depth.chapters);
    Ok(store.own_chapters(&line.tip)?.len() == depth)
}

fn arrived(store: &Store, parent: &Parent, child: &SessionKey) -> Result<Option<Commit>> {
    match parent {
        Parent::Notice(id) => store.notice(id),
        Parent::Session(key) => {
            let Some(line) = store.branches_of(key)?.into_iter().next() else {
                return Ok(None);
            };
            let Some(own) = store.branches_of(child)?.into_iter().next() else {
                return Ok(None);
            };
            let own = store.own_chapters(&own.tip)?;
            let started = own.first().map(|first| {
                first
                    .record
                    .chapter()
                    .and_then(|chapter| chapter.opening.as_ref()?.started)
                    .unwrap_or(first.time)
            });
            Ok(Some(attach::anchor(store, &line, child, started)?.0))
        }
    }
}

fn orphans(cx: &Context) -> Result<Vec<(SessionKey, Parent)>> {
    if let Some(orphans) = cx.store.read_cache(ORPHANS) {
        return Ok(orphans);
    }
    let awaited =
        |line: SessionBranch| Some((line.session, line.tip.record.chapter()?.awaits.clone()?));
    let orphans: Vec<_> = cx.past_damage().branches()?.into_iter().filter_map(awaited).collect();
    cx.store.write_cache(ORPHANS, &orphans);
    Ok(orphans)
}

fn openings_table(cx: &Context) -> Result<String> {
    let path = cx.store.cache_path(OPENINGS);
    if let Ok(table) = fs::read_to_string(&path) {
        return Ok(table);
    }
    let mut table = String::new();
    for line in cx.past_damage().branches()? {
        table.extend(
            transcript::last_chapter(&cx.store, &line.tip)?
                .and_then(|chapter| Some(row(&chapter.opening?, &line.session))),
        );
    }
    durable::replace(&path, &table).ok();
    Ok(table)
}
