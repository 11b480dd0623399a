//! The refs that travel, as a set that can be compared with another.

use std::collections::BTreeMap;

use super::refs::{SHARED, Update};
use super::{Id, Store};
use crate::error::Result;

/// Refs by their names in the store.
pub type Refs = BTreeMap<String, Id>;

pub fn shared_refs(store: &Store) -> Result<Refs> {
    Ok(store.refs(SHARED)?.into_iter().collect())
}

/// The updates that turn `from` into `to`.
pub fn differences(from: &Refs, to: &Refs) -> Vec<Update> {
    let added = to.keys().filter(|name| !from.contains_key(*name));
    let update = |name: &String| {
        let (from, to) = (from.get(name).copied(), to.get(name).copied());
        (from != to).then(|| Update { name: name.clone(), from, to })
    };
    from.keys().chain(added).filter_map(update).collect()
}
