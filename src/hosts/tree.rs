//! Rewinds in a log whose records each name the one that they follow.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;

use super::sink::{Sink, fingerprint};
use super::{ids, records};

/// Each record's parent. Few logs have a rewind, so this is read only once one is met.
#[derive(Default)]
pub struct Tree(Option<HashMap<u64, Option<u64>>>);

/// The [`Sink::anchor`] of the record with this id.
pub fn anchor(id: &str) -> u64 {
    fingerprint(id).into()
}

impl Tree {
    /// Abandons the turns that do not lead to the record `to`, or all of them if there is none.
    pub fn rewind(&mut self, to: Option<&str>, sink: &mut Sink) {
        if to.is_some_and(|id| !ids::is_usable(id) || !self.has(id, sink.log)) {
            return;
        }
        let kept = self.leading_to(to);
        sink.rewind_to(|turn| !kept.contains(&turn));
    }

    /// Whether the record `id` is on another branch than the record `tip`.
    pub fn is_beside(&self, id: &str, tip: &str) -> bool {
        self.parent(anchor(id)).is_some() && !self.leading_to(Some(tip)).contains(&anchor(id))
    }

    fn has(&mut self, id: &str, log: &Path) -> bool {
        self.0.get_or_insert_with(|| parents(log)).contains_key(&anchor(id))
    }

    fn parent(&self, record: u64) -> Option<u64> {
        *self.0.as_ref()?.get(&record)?
    }

    fn leading_to(&self, id: Option<&str>) -> HashSet<u64> {
        let (mut path, mut next) = (HashSet::new(), id.map(anchor));
        while let Some(record) = next.filter(|record| path.insert(*record)) {
            next = self.parent(record);
        }
        path
    }
}

fn parents(log: &Path) -> HashMap<u64, Option<u64>> {
    #[derive(Deserialize)]
    struct Link {
        #[serde(alias = "uuid")]
        id: String,
        #[serde(rename = "parentId", alias = "parentUuid")]
        parent: Option<String>,
    }
    let links = records::scan(log, |record, _| serde_json::from_str::<Link>(record)).flatten();
    links.map(|link| (anchor(&link.id), link.parent.as_deref().map(anchor))).collect()
}
