//! Sends updates to the remote, unless they hold a secret.

use std::collections::{BTreeMap, BTreeSet};

use super::batches::{self, Step};
use super::remote::{Refusal, Remote};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::scan;
use crate::store::git::failed;
use crate::store::refs::{self, Update};
use crate::store::{Commit, Refs, Store};
use crate::text::{listed, one_line, size};

/// A remote that refuses this many single commits in a row refuses everything.
const REFUSALS_BEFORE_GIVING_UP: usize = 3;

/// Brings `theirs` up to date with what is accepted, even if it then fails. If nothing was refused,
/// all of `updates` are there.
pub fn push(
    cx: &Context,
    remote: &Remote<'_>,
    theirs: &mut Refs,
    updates: &[Update],
) -> Result<Vec<Refusal>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let cx = &cx.reopened();
    let (known, tips) = (theirs.values().copied(), updates.iter().filter_map(|update| update.to));
    let unsent = scan::between(&cx.store, cx.store.git_dir(), known, tips)?;
    scan::refuse(&scan::commits(&cx.store, &|text| cx.redactor.find(text), &unsent)?)?;
    // Tombstones go first: without them, nobody would accept the history that they changed.
    let (tombstones, rest): (Vec<_>, Vec<_>) =
        updates.iter().cloned().partition(|update| update.name.starts_with(refs::FORGOTTEN));
    let (of_tombstones, of_rest): (Vec<_>, Vec<_>) =
        unsent.into_iter().partition(|commit| tombstones.iter().any(|it| it.to == Some(commit.id)));
    let refusals = send(cx, remote, theirs, &tombstones, &of_tombstones)?;
    if refusals.is_empty() { send(cx, remote, theirs, &rest, &of_rest) } else { Ok(refusals) }
}

fn send(
    cx: &Context,
    remote: &Remote<'_>,
    theirs: &mut Refs,
    updates: &[Update],
    unsent: &[Commit],
) -> Result<Vec<Refusal>> {
    let steps = batches::steps(&cx.store, updates, unsent)?;
    let bytes = |steps: &[Step]| steps.iter().map(|step| step.bytes).sum::<usize>();
    let mut waiting = Vec::from_iter(batches::batches(&steps, updates).into_iter().rev());
    let (mut refused, mut in_a_row) = (BTreeMap::<String, Refusal>::new(), 0);
    let (mut reached, mut sent, total) = (Refs::new(), 0, size(bytes(&steps)));
    while in_a_row < REFUSALS_BEFORE_GIVING_UP
        && let Some(batch) = waiting.pop()
    {
        // Of the steps of one ref, the last counts.
        let ends = BTreeMap::from_iter(batch.iter().map(|step| (step.update, step.to)));
        let moves = ends.into_iter().map(|(update, to)| {
            let Update { name, from, .. } = &updates[update];
            Update { name: name.clone(), from: reached.get(name).copied().or(*from), to }
        });
        let moves = Vec::from_iter(moves.filter(|update| !refused.contains_key(&update.name)));
        if moves.is_empty() {
            continue;
        }
        let refusals = remote.push(&moves)?;
        let is_refused_whole =
            refusals.len() == moves.len() && refusals.iter().all(Refusal::is_by_remote);
        // No remote says what its limits are, or which ref it minds. Halving finds both.
        if is_refused_whole && batch.len() > 1 {
            let (first, second) = batch.split_at(batch.len() / 2);
            waiting.extend([second, first]);
            continue;
        }
        in_a_row = if is_refused_whole { in_a_row + 1 } else { 0 };
        refused.extend(refusals.into_iter().map(|it| (it.update.name.clone(), it)));
        for Update { name, to, .. } in
            moves.into_iter().filter(|it| !refused.contains_key(&it.name))
        {
            reached.extend(to.map(|to| (name.clone(), to)));
            match to {
                Some(to) => theirs.insert(name, to),
                None => theirs.remove(&name),
            };
        }
        sent += bytes(batch);
        if refused.is_empty() && !waiting.is_empty() {
            cx.observer.note(&format!("Sent {} of {total}.", size(sent)));
        }
    }
    Ok(refused.into_values().collect())
}

/// Names what was refused, and gives the remote's own words.
pub fn refused(store: &Store, refusals: &[Refusal]) -> Error {
    let describe = |Refusal { update, status, .. }: &Refusal| {
        let commit = update.to.and_then(|to| store.commit(to).ok());
        let session = commit.and_then(|commit| Some(commit.record.session()?.to_string()));
        format!("{}: {status}", one_line(session.as_ref().unwrap_or(&update.name)))
    };
    let words = Vec::from_iter(BTreeSet::from_iter(refusals.iter().map(|refusal| &refusal.words)));
    let (refusals, words) = (
        listed(refusals, REFUSALS_BEFORE_GIVING_UP, describe),
        listed(&words, REFUSALS_BEFORE_GIVING_UP, |words| words.to_string()),
    );
    failed("push", format!("the remote turned down{refusals}\nIt said:{words}")).with_hint(
        "`git chapters status` counts what is unpushed, and the next push goes on from there; \
         `git chapters private SESSION` leaves a session out",
    )
}
