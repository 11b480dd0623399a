//! Merging, checking and choosing, between small stores with no transport.

use std::fs;

use super::adopt::{Adopted, adopt, new_tombstones};
use super::selection::withheld;
use crate::removal::private::Private;
use crate::removal::recovery::Recoverable;
use crate::removal::tests::{Machine, key};
use crate::removal::{Rewrite, sweep};
use crate::store::{Refs, refs, shared_refs};

fn pull_refs(machine: &Machine, from: &Machine, offered: &Refs) -> Adopted {
    let (store, lock) = (machine.store(), &machine.lock);
    let quarantine = store.quarantine().unwrap();
    let objects = [from, machine].map(|it| format!("{}/objects\n", it.store().git_dir().display()));
    fs::write(quarantine.git_dir().join("objects/info/alternates"), objects.concat()).unwrap();
    let source = store.seen_through(&quarantine).unwrap();
    let tombstones = new_tombstones(&store, lock, &source, offered).unwrap();
    Rewrite::pulled(&store, lock, tombstones, offered).unwrap().commit(&store, lock).unwrap();
    let adopted = adopt(&store, lock, &source, offered).unwrap();
    sweep::finish(&machine.store(), lock).unwrap();
    adopted
}

fn pull(machine: &Machine, from: &Machine) -> Adopted {
    pull_refs(machine, from, &shared_refs(&from.store()).unwrap())
}

#[test]
fn a_branch_gives_way_only_to_one_that_holds_all_of_it() {
    let (a, b) = (Machine::of("A"), Machine::of("B"));
    let [on_a, on_b] = [&a, &b].map(|machine| machine.say("one", "0", None, "Begin"));
    let longer = b.say("one", "0", Some(&on_b), "Go left");
    assert_eq!(Vec::from_iter(pull(&a, &b).refs.into_values()), [longer.id]);

    let c = Machine::of("A");
    c.say("one", "0", None, "Begin");
    let other = c.say("one", "0", Some(&on_a), "Go right");
    let tips = Vec::from_iter(pull(&c, &b).refs.into_values());
    assert!(tips.len() == 2 && tips.contains(&longer.id) && tips.contains(&other.id));
}

#[test]
fn a_ref_that_poses_as_another_session_is_refused_alone() {
    let (a, b) = (Machine::of("A"), Machine::of("B"));
    let tip = b.say("one", "0", None, "Begin").id;
    let [own, forged] = ["one", "two"].map(|session| format!("{}0", refs::session(&key(session))));
    let adopted = pull_refs(&a, &b, &Refs::from([(own.clone(), tip), (forged.clone(), tip)]));
    assert_eq!(adopted.refs, Refs::from([(own, tip)]));
    assert_eq!(Vec::from_iter(adopted.refused.into_keys()), [forged]);
}

#[test]
fn only_the_owner_keeps_what_someone_else_forgot() {
    let [owner, remover, bystander] = ["A", "B", "C"].map(Machine::of);
    owner.say("one", "0", None, "About the okapi");
    pull(&remover, &owner);
    pull(&bystander, &owner);
    remover.forget("one");
    for (machine, kept) in [(&owner, 1), (&bystander, 0)] {
        pull(machine, &remover);
        assert!(!machine.text().contains("okapi"));
        assert_eq!(Recoverable::all(&machine.store()).unwrap().len(), kept);
        assert_eq!(Private::of(&machine.store()).unwrap().sessions.len(), kept);
    }
}

#[test]
fn a_private_session_holds_back_the_history_that_the_remote_lacks() {
    let machine = Machine::of("A");
    let pushed = machine.say("secret", "0", None, "Pushed");
    let unpushed = machine.say("secret", "0", Some(&pushed), "Unpushed");
    machine.say("early", "0", Some(&pushed), "From the first");
    machine.say("late", "0", Some(&unpushed), "From the second");
    let store = machine.store();
    Private::edit(&store, &machine.lock, |private| _ = private.sessions.insert(key("secret")))
        .unwrap();
    let tips = shared_refs(&store).unwrap();
    let withheld = withheld(&store, store.git_dir(), [pushed.id].into_iter(), &tips).unwrap();
    let mut sessions = Vec::from_iter(withheld.into_values().flatten());
    sessions.sort();
    assert_eq!(sessions, [key("late"), key("secret")]);
}
