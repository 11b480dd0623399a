//! Sends updates to the remote, unless they hold a secret.

use std::collections::HashSet;

use super::remote::Remote;
use crate::error::Result;
use crate::removal::scan;
use crate::secrets::Redactor;
use crate::store::refs::{self, Update};
use crate::store::{Refs, Store};

/// Brings `theirs` up to date with what is accepted. Returns the updates that were turned down,
/// each with the reason.
pub fn push(
    store: &Store,
    redactor: &Redactor,
    remote: &Remote<'_>,
    theirs: &mut Refs,
    updates: &[Update],
) -> Result<Vec<(Update, String)>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let (known, tips) = (theirs.values().copied(), updates.iter().filter_map(|update| update.to));
    let store = &store.reopened();
    let unsent = scan::between(store, store.git_dir(), known, tips)?;
    scan::refuse(&scan::commits(store, &|text| redactor.find(text), &unsent)?)?;
    // Tombstones go first: without them, nobody would accept the history that they changed.
    let (tombstones, rest): (Vec<_>, Vec<_>) =
        updates.iter().cloned().partition(|update| update.name.starts_with(refs::FORGOTTEN));
    let mut turned_down = remote.push(&tombstones)?;
    if turned_down.is_empty() {
        turned_down = remote.push(&rest)?;
    } else {
        let held_back = |update| (update, "it waits for a tombstone".to_owned());
        turned_down.extend(rest.into_iter().map(held_back));
    }

    let rejected: HashSet<_> = turned_down.iter().map(|(update, _)| &update.name).collect();
    for Update { name, to, .. } in updates.iter().filter(|it| !rejected.contains(&it.name)) {
        match to {
            Some(to) => theirs.insert(name.clone(), *to),
            None => theirs.remove(name),
        };
    }
    Ok(turned_down)
}
