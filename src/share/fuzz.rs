//! What the fuzz target for pulled data calls.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;

use super::adopt::{adopt, new_tombstones};
use crate::Environment;
use crate::removal::{Rewrite, sweep};
use crate::store::record::Record;
use crate::store::{Commit, CommitBuilder, Refs, Store, shared_refs};

/// A commit on a remote, with its parents by their place in the input.
#[derive(Deserialize)]
struct Offer {
    name: Option<String>,
    parents: Vec<usize>,
    record: Record,
    /// The content of each file that the record names.
    contents: Vec<String>,
}

/// Whatever a remote offers, one commit a line: what is adopted can be read, lies in a family's
/// folder or among the rules, and is not changed by adopting it again.
pub fn pulled(input: &str) {
    let scratch = tempfile::tempdir().expect("a temporary folder");
    let [remote, local] = ["remote", "local"].map(|name| {
        let folder = scratch.path().join(name);
        fs::create_dir(&folder).expect("room in the temporary folder");
        Store::open(&Environment::new(folder, std::env::vars_os())).expect("no store yet")
    });
    let offered = offer(&remote, input);
    let lock = local.lock(Duration::ZERO).expect("no other writer");
    let quarantine = local.quarantine().expect("room in the temporary folder");
    let borrowed =
        [&remote, &local].map(|store| format!("{}/objects\n", store.git_dir().display()));
    fs::write(quarantine.git_dir().join("objects/info/alternates"), borrowed.concat())
        .expect("room");
    let loose_files = || {
        let entries = fs::read_dir(&local.project().folder).expect("the folder of copies");
        let files = entries.flatten().map(|entry| entry.path()).filter(|path| !path.is_dir());
        BTreeSet::from_iter(files)
    };
    let our_own = loose_files();
    let pull = || {
        let source = local.seen_through(&quarantine).expect("it was just made");
        let local = local.reopened();
        new_tombstones(&local, &lock, &source, &offered)
            .and_then(|new| Rewrite::pulled(&local, &lock, new, &offered)?.commit(&local, &lock))
            .and_then(|_| adopt(&local, &lock, &source, &offered))
            .and_then(|_| sweep::finish(&local, &lock))
            .expect("a bad ref is only refused");
        shared_refs(&local).expect("adopted refs can be read")
    };
    assert_eq!(pull(), pull());
    assert_eq!(loose_files(), our_own, "a file was planted");

    let local = local.reopened();
    for branch in local.branches().expect("adopted branches can be read") {
        local.path_to(&branch.tip).expect("adopted paths are whole");
    }
    for file in local.stored_files().expect("adopted commits can be read") {
        local.blob(file.blob).expect("adopted files are there");
    }
}

fn offer(remote: &Store, input: &str) -> Refs {
    let lock = remote.lock(Duration::ZERO).expect("no other writer");
    let (mut commits, mut refs) = (Vec::<Commit>::new(), Refs::new());
    for offer in input.lines().take(12).filter_map(|line| serde_json::from_str(line).ok()) {
        let Offer { name, parents, mut record, contents } = offer;
        let (remote, transaction) = (remote.reopened(), remote.begin(&lock));
        let mut parents = parents.iter().filter_map(|parent| commits.get(*parent));
        let mut tip = CommitBuilder::new(&remote, &transaction, parents.next());
        parents.for_each(|parent| drop(tip.merge(parent)));
        for (file, content) in record.stored_files_mut().into_iter().zip(contents) {
            if let Ok(added) = tip.add(file.path.clone(), content.as_bytes()) {
                *file = added;
            }
        }
        let commit = tip.commit(record, Timestamp::UNIX_EPOCH).expect("room for a commit");
        transaction.write_objects().expect("room for a pack");
        refs.extend(name.map(|name| (format!("refs/chapters/{name}"), commit.id)));
        commits.push(commit);
    }
    refs
}
