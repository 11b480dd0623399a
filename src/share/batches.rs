//! Divides a push into batches that a forge accepts. Each leaves a whole archive on the remote, so
//! a push that stops anywhere is resumed by comparing refs, as any other is begun.

use std::collections::{HashMap, HashSet};

use super::check;
use crate::error::Result;
use crate::store::refs::Update;
use crate::store::{Commit, Id, Store};

/// Forges are known to fail on thousands of refs at once.
const MOST_REFS: usize = 500;
/// A ref that exists is named on the command line, which is short on Windows.
const MOST_EXISTING_REFS: usize = 100;
/// Before compression. It bounds what a broken connection loses.
const MOST_BYTES: usize = 64 << 20;

/// The move of a ref to its new tip, or to a commit on the way there.
#[derive(Debug, PartialEq)]
pub struct Step {
    /// An index into the updates.
    pub update: usize,
    pub to: Option<Id>,
    /// Of the files that it adds to those of the steps before it.
    pub bytes: usize,
}

/// `unsent` are the commits that `updates` bring, parents first. Deletions come last.
pub fn steps(store: &Store, updates: &[Update], unsent: &[Commit]) -> Result<Vec<Step>> {
    let commits: HashMap<_, _> = unsent.iter().map(|commit| (commit.id, commit)).collect();
    let (mut stops, mut last) = (HashMap::<Id, Vec<usize>>::new(), Vec::new());
    for (update, Update { name, from, to }) in updates.iter().enumerate() {
        let Some(tip) = to.and_then(|to| commits.get(&to)) else {
            last.push(Step { update, to: *to, bytes: 0 });
            continue;
        };
        let (mut way, mut parent) = (Vec::new(), tip.parents.first());
        while let Some(commit) = parent.and_then(|id| commits.get(id))
            && check::reference(name, &commit.record).is_ok()
        {
            way.push(commit.id);
            parent = commit.parents.first();
        }
        // History that is replaced goes in one move, or the remote would lack its end meanwhile.
        let only_adds = from.is_none() || from.as_ref() == parent;
        for id in way.into_iter().filter(|_| only_adds).chain([tip.id]) {
            stops.entry(id).or_default().push(update);
        }
    }
    let (mut steps, mut seen, mut bytes) = (Vec::new(), HashSet::new(), 0);
    for commit in unsent {
        for file in commit.record.stored_files().into_iter().filter(|file| seen.insert(file.blob)) {
            bytes += store.blob(file.blob)?.len();
        }
        for update in stops.remove(&commit.id).unwrap_or_default() {
            steps.push(Step { update, to: Some(commit.id), bytes: std::mem::take(&mut bytes) });
        }
    }
    last.sort_by_key(|step| step.to.is_none());
    steps.extend(last);
    Ok(steps)
}

pub fn batches<'a>(mut steps: &'a [Step], updates: &[Update]) -> Vec<&'a [Step]> {
    let mut batches = Vec::new();
    while !steps.is_empty() {
        let (mut refs, mut existing, mut bytes) = (HashSet::new(), 0, 0);
        let fitting = steps.iter().take_while(|step| {
            let is_first = refs.insert(step.update);
            existing += usize::from(is_first && updates[step.update].from.is_some());
            bytes += step.bytes;
            refs.len() <= MOST_REFS && existing <= MOST_EXISTING_REFS && bytes <= MOST_BYTES
        });
        let batch;
        (batch, steps) = steps.split_at(fitting.count().max(1));
        batches.push(batch);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::removal::tests::{Machine, key};
    use crate::store::refs;

    #[test]
    fn a_batch_is_bounded_by_refs_and_by_size() {
        let lengths = |count: usize, from: Option<Id>, bytes: usize| {
            let updates = vec![Update { name: String::new(), from, to: None }; count];
            let steps = Vec::from_iter((0..count).map(|update| Step { update, to: None, bytes }));
            Vec::from_iter(batches(&steps, &updates).into_iter().map(<[Step]>::len))
        };
        assert_eq!(lengths(1001, None, 1), [500, 500, 1]);
        assert_eq!(lengths(150, Some(Id::of_blob(b"")), 1), [100, 50]);
        assert_eq!(lengths(5, None, 30 << 20), [2, 2, 1]);
        assert_eq!(lengths(2, None, 90 << 20), [1, 1]);
    }

    #[test]
    fn a_branch_stops_at_each_of_its_own_chapters_unless_it_replaces_history() {
        let machine = Machine::of("A");
        let parent = machine.say("parent", "0", None, "Begin");
        let first = machine.say("child", "0", Some(&parent), "Go on");
        let second = machine.say("child", "0", Some(&first), "Finish");
        let (name, ids) = (format!("{}0", refs::session(&key("child"))), [first.id, second.id]);
        let unsent = [parent, first, second];
        for (from, expected) in [(None, &ids[..]), (Some(Id::of_blob(b"")), &ids[1..])] {
            let updates = [Update { name: name.clone(), from, to: Some(ids[1]) }];
            let steps = steps(&machine.store(), &updates, &unsent).unwrap();
            assert_eq!(Vec::from_iter(steps.iter().filter_map(|step| step.to)), expected);
        }
    }
}
