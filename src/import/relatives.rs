//! Finds a new session's relatives in the store: the chapter that started a subagent, and the
//! sessions that a fork, known only by its opening, may have come from.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use jiff::Timestamp;

use crate::chapter::names;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::{ChapterRecord, Opening};
use crate::store::{Commit, Id, SessionBranch, Store, rows};
use crate::transcript;

/// A row for each session: a hash of its opening, its key and its start. Made anew when absent.
pub const OPENINGS: &str = "openings";

/// What is read once for many logs.
#[derive(Default)]
pub struct Relatives {
    openings: OnceLock<Result<String>>,
    /// By the tip of each parent.
    parents: Mutex<HashMap<Id, Arc<ParentChapters>>>,
}

struct ParentChapters {
    chapters: Vec<Commit>,
    /// By each subagent's name, the first chapter that cites it.
    citing: HashMap<String, usize>,
}

impl Relatives {
    /// The sessions that open with `message`, and when each began.
    pub fn opening_with(
        &self,
        cx: &Context,
        message: &str,
    ) -> Result<Vec<(SessionKey, Option<Timestamp>)>> {
        let (table, lead) = (self.openings(cx)?, lead(message));
        let rows = memchr::memmem::find_iter(table.as_bytes(), &lead)
            .filter_map(|at| table[at + lead.len()..].lines().next());
        Ok(rows.filter_map(|row| serde_json::from_str(row).ok()).collect())
    }

    /// Call before the sessions are committed: a row too many is harmless, and one too few is not.
    pub fn add_openings(&self, cx: &Context, new: &[&ChapterRecord]) -> Result<()> {
        let rows =
            new.iter().filter_map(|chapter| Some(row(chapter.opening.as_ref()?, &chapter.session)));
        let (rows, path) = (String::from_iter(rows), cx.store.local_path(OPENINGS));
        if rows.is_empty() { Ok(()) } else { rows::append(&path, self.openings(cx)?, &rows) }
    }

    /// The chapter of `parent` that cites `child`, else the one during which it began; and whether
    /// it cites it.
    pub fn anchor(
        &self,
        store: &Store,
        parent: &SessionBranch,
        child: &SessionKey,
        started: Option<Timestamp>,
    ) -> Result<(Commit, bool)> {
        let own = self.chapters_of(store, &parent.tip)?;
        let citing = own.citing.get(&child.name()).map(|&at| &own.chapters[at]);
        let during = || {
            own.chapters.iter().find(|commit| started.is_some_and(|started| commit.time > started))
        };
        Ok((citing.or_else(during).unwrap_or(&parent.tip).clone(), citing.is_some()))
    }

    fn chapters_of(&self, store: &Store, tip: &Commit) -> Result<Arc<ParentChapters>> {
        let mut parents = self.parents.lock().expect("no holder panics");
        if let Some(known) = parents.get(&tip.id) {
            return Ok(Arc::clone(known));
        }
        let (chapters, mut citing) = (store.own_chapters(tip)?, HashMap::new());
        for (at, commit) in chapters.iter().enumerate().rev() {
            let names = commit.record.chapter().into_iter().flat_map(|chapter| &chapter.subagents);
            citing.extend(names.map(|name| (name.clone(), at)));
        }
        Ok(Arc::clone(
            parents.entry(tip.id).or_insert(Arc::new(ParentChapters { chapters, citing })),
        ))
    }

    fn openings(&self, cx: &Context) -> Result<&str> {
        self.openings.get_or_init(|| read_openings(cx)).as_deref().map_err(Clone::clone)
    }
}

fn read_openings(cx: &Context) -> Result<String> {
    if let Some(table) = rows::read(&cx.store.local_path(OPENINGS))? {
        return Ok(table);
    }
    let mut table = String::new();
    for branch in cx.past_damage().branches()? {
        let last = transcript::last_chapter(&cx.store, &branch.tip)?;
        table.extend(last.and_then(|chapter| Some(row(&chapter.opening?, &branch.session))));
    }
    Ok(table)
}

fn lead(opening: &str) -> String {
    format!("\n{} ", &names::sha256(opening)[..16])
}

fn row(opening: &Opening, key: &SessionKey) -> String {
    lead(&opening.message) + &serde_json::json!([key, opening.started]).to_string()
}
