//! Pull and push. There are no tracking refs: each round lists the remote and compares.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use super::adopt::{Adopted, adopt, differences};
use super::link::{self, Link, Refs, local_refs};
use super::merge::group;
use super::remote::Remote;
use super::removal::{Removals, sweep};
pub use super::report::{Exchange, Tally};
use super::unreadable::Unreadable;
use super::{LOCK_TIMEOUT, scan};
use crate::error::Result;
use crate::secrets::Redactor;
use crate::store::git::{failed, without_credentials};
use crate::store::refs::{self, Update};
use crate::store::{Lock, Store};
use crate::text::{counted, one_line};

/// Someone wins every race that we lose, so this allows for as many writers on one session.
const MOST_ROUNDS: u32 = 50;
/// A ref that is locked by a push that then fails looks, for a moment, like one that is refused.
const ROUNDS_BEFORE_GIVING_UP: u32 = 3;

pub struct Request<'a> {
    pub pull: bool,
    pub push: bool,
    /// The groups of refs to push, if not all. Rules and removals always go.
    pub only: Option<HashSet<String>>,
    pub redactor: &'a Redactor,
    pub interactive: bool,
    pub caretaker: &'a dyn Caretaker,
}

/// What the rest of the archive has to do when its refs change.
pub trait Caretaker {
    /// A removal drops every object that no ref reaches, so this may refuse it.
    fn before_removal(&self, lock: &Lock) -> Result<()>;

    fn after_removal(&self, lock: &Lock) -> Result<()>;

    /// Once new sessions are in, before anything is pushed.
    fn after_pull(&self, lock: &Lock) -> Result<()>;
}

/// Fills in `report` as it goes, so that a failure still shows the work that succeeded.
pub fn exchange(
    store: &Store,
    link: &Link,
    request: &Request,
    report: &mut Exchange,
) -> Result<()> {
    report.remote = without_credentials(&link.url);
    let remote = Remote::new(store, link, request.interactive)?;
    if sweep::is_pending(store) {
        let lock = store.lock(LOCK_TIMEOUT)?;
        request.caretaker.before_removal(&lock)?;
        report.warnings.extend(sweep::finish(store, &lock)?);
        request.caretaker.after_removal(&lock)?;
    }
    let (pulled, pushed) = Default::default();
    let mut run = Run { store, remote, request, report, pulled, pushed };
    let Err(failure) = run.rounds(&Unreadable::default()) else { return Ok(()) };
    // Looking for damage means reading all that is unpushed, so it waits for a reason.
    let unreadable = Unreadable::find(store, &local_refs(store)?, &link::last_seen(store));
    if unreadable.is_empty() {
        return Err(failure);
    }
    run.rounds(&unreadable)?;
    Err(unreadable.into_error())
}

struct Run<'a> {
    store: &'a Store,
    remote: Remote<'a>,
    request: &'a Request<'a>,
    report: &'a mut Exchange,
    pulled: Vec<String>,
    pushed: Vec<String>,
}

impl Run<'_> {
    /// Pulls and pushes until no ref is lost in a race.
    fn rounds(&mut self, unreadable: &Unreadable) -> Result<()> {
        let mut turned_down: Vec<(Update, String)> = Vec::new();
        for round in 1..=MOST_ROUNDS {
            let theirs = self.remote.list()?.refs;
            // A ref that nobody else moved was not lost in a race: the remote does not want it.
            let is_unwanted =
                |(update, _): &(Update, String)| theirs.get(&update.name) == update.from.as_ref();
            if let Some((Update { name, .. }, reason)) = turned_down.first()
                && round > ROUNDS_BEFORE_GIVING_UP
                && turned_down.iter().all(is_unwanted)
            {
                return Err(failed("push", format!("the remote turned down {name}: {reason}")));
            }
            link::remember(self.store, &theirs)?;
            let ours = local_refs(self.store)?;
            let mut offered = if self.request.pull {
                theirs.clone()
            } else {
                needed(self.store, &ours, &theirs)?
            };
            unreadable.leave_alone(&ours, &mut offered);
            let adopted = self.pull(ours, &offered, unreadable)?;
            turned_down = self.push(theirs, &outgoing(self.request, &offered, &adopted))?;
            if turned_down.is_empty() {
                return refusal(&adopted.refused);
            }
            // At random, so that those who collided do not collide again.
            let pause = RandomState::new().hash_one(round) % (50 * u64::from(round));
            thread::sleep(Duration::from_millis(pause));
        }
        Err(failed("push", "others kept changing the remote"))
    }

    fn pull(&mut self, ours: Refs, offered: &Refs, unreadable: &Unreadable) -> Result<Adopted> {
        if ours == *offered {
            return Ok(Adopted { refs: ours, ..Adopted::default() });
        }
        let (quarantine, holds) = (self.store.quarantine()?, self.store.contains_fn()?);
        // git walks all our refs to learn what it need not fetch, and gives up at any damage.
        if unreadable.is_empty() {
            quarantine.borrow_objects()?;
        }
        let news = offered.iter().filter(|(name, id)| ours.get(*name) != Some(id) && !holds(**id));
        self.remote.fetch(&quarantine, news.map(|(_, id)| *id))?;
        quarantine.borrow_objects()?;
        // Only now, so that a slow network never keeps a hook from archiving.
        let (lock, caretaker) = (self.store.lock(LOCK_TIMEOUT)?, self.request.caretaker);
        let store = self.store.reopened();
        let source = store.seen_through(&quarantine)?;
        let mut adopted =
            adopt(&store, &lock, &source, offered, || caretaker.before_removal(&lock))?;
        let new = adopted.changed.iter().filter(|name| offered.contains_key(*name));
        self.pulled.extend(new.cloned());
        self.report.pulled = Tally::of(&self.pulled);
        self.report.warnings.append(&mut adopted.warnings);
        if adopted.has_removed {
            caretaker.after_removal(&lock)?;
        }
        if !adopted.changed.is_empty() {
            caretaker.after_pull(&lock)?;
            adopted.refs = local_refs(&store)?;
        }
        note_divergence(&store, &adopted, &mut self.report.diverged)?;
        Ok(adopted)
    }

    /// Returns the updates that were turned down, each with the reason.
    fn push(&mut self, mut theirs: Refs, updates: &[Update]) -> Result<Vec<(Update, String)>> {
        if updates.is_empty() {
            return Ok(Vec::new());
        }
        let (known, tips) =
            (theirs.values().copied(), updates.iter().filter_map(|update| update.to));
        scan::refuse(&scan::between(&self.store.reopened(), self.request.redactor, known, tips)?)?;
        // Tombstones go first: without them, nobody would accept the history that they changed.
        let (tombstones, rest): (Vec<_>, Vec<_>) =
            updates.iter().cloned().partition(|update| update.name.starts_with(refs::FORGOTTEN));
        let mut turned_down = self.remote.push(&tombstones)?;
        if turned_down.is_empty() {
            turned_down = self.remote.push(&rest)?;
        } else {
            let held_back = |update| (update, "it waits for a tombstone".to_owned());
            turned_down.extend(rest.into_iter().map(held_back));
        }

        let rejected: HashSet<_> = turned_down.iter().map(|(update, _)| &update.name).collect();
        let accepted = updates.iter().filter(|update| !rejected.contains(&update.name));
        for Update { name, to, .. } in accepted {
            match to {
                Some(to) => theirs.insert(name.clone(), *to),
                None => theirs.remove(name),
            };
            self.pushed.extend(to.map(|_| name.clone()));
        }
        self.report.pushed = Tally::of(&self.pushed);
        link::remember(self.store, &theirs)?;
        Ok(turned_down)
    }
}

/// The remote's refs that a push has to reckon with. A removal can touch any of them.
fn needed(store: &Store, ours: &Refs, theirs: &Refs) -> Result<Refs> {
    let tombstones = |refs: &Refs| -> Vec<String> {
        refs.keys().filter(|name| name.starts_with(refs::FORGOTTEN)).cloned().collect()
    };
    if tombstones(ours) != tombstones(theirs) {
        return Ok(theirs.clone());
    }
    let forgotten: Vec<String> = Removals::of(store)?.sessions().map(refs::session).collect();
    let groups: HashSet<&str> = ours.keys().chain(&forgotten).map(|name| group(name)).collect();
    let needed = theirs.iter().filter(|(name, _)| groups.contains(group(name)));
    Ok(needed.map(|(name, id)| (name.clone(), *id)).collect())
}

fn outgoing(request: &Request, offered: &Refs, adopted: &Adopted) -> Vec<Update> {
    if !request.push {
        return Vec::new();
    }
    let is_chosen = |name: &str| {
        [refs::RULES, refs::FORGOTTEN].iter().any(|always| name.starts_with(always))
            || request.only.as_ref().is_none_or(|only| only.contains(group(name)))
    };
    let mut updates = differences(offered, &adopted.refs);
    updates.retain(|update| is_chosen(&update.name));
    updates.extend(adopted.corrections.iter().filter(|update| !is_chosen(&update.name)).cloned());
    updates.retain(|update| !adopted.refused.contains_key(&update.name));
    updates
}

fn refusal(refused: &BTreeMap<String, String>) -> Result<()> {
    if refused.is_empty() {
        return Ok(());
    }
    let lines =
        refused.iter().map(|(name, why)| format!("\n  {}: {}", one_line(name), one_line(why)));
    let cause = format!(
        "{} on the remote did not pass{}",
        counted(refused.len(), "ref"),
        String::from_iter(lines)
    );
    Err(failed("check", cause).with_hint(
        "everything else was exchanged; upgrade git-chapters if a newer version wrote those refs, or else delete them on the remote",
    ))
}

fn note_divergence(store: &Store, adopted: &Adopted, diverged: &mut Vec<String>) -> Result<()> {
    for name in adopted.changed.iter().filter(|name| name.starts_with(refs::SESSIONS)) {
        let group = group(name);
        let mut lines =
            adopted.refs.range(group.to_owned()..).take_while(|(name, _)| name.starts_with(group));
        if let Some((_, second)) = lines.nth(1)
            && let Some(session) = store.commit(*second)?.record.session()
            && !diverged.contains(&session.name())
        {
            diverged.push(session.name());
        }
    }
    Ok(())
}
