//! Pull and push. There are no tracking refs: each round lists the remote and compares.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use serde::Serialize;

use super::address::without_credentials;
use super::adopt::{Adopted, adopt, differences};
use super::git::failed;
use super::link::{self, Link, Refs, local_refs};
use super::merge::group;
use super::remote::Remote;
use super::removal::{Removals, sweep};
use super::{PATIENCE, scan};
use crate::error::{Error, Result};
use crate::secrets::Redactor;
use crate::store::refs::{self, Update};
use crate::store::{Lock, Store};
use crate::text::{counted, one_line};

/// Someone wins every race that we lose, so this allows for as many writers on one session.
const MOST_ROUNDS: u32 = 50;
const FINDINGS_SHOWN: usize = 10;

pub struct Request<'a> {
    pub pull: bool,
    pub push: bool,
    /// The groups of refs to push, if not all. Rules and removals always go.
    pub only: Option<HashSet<String>>,
    pub redactor: &'a Redactor,
    pub attended: bool,
    /// Runs once new sessions are in, before anything is pushed.
    pub settle: &'a dyn Fn(&Lock) -> Result<()>,
}

/// What a pull, push or sync did.
#[derive(Debug, Default, Serialize)]
pub struct Exchange {
    pub remote: String,
    pub pulled: Tally,
    pub pushed: Tally,
    /// The sessions that came to have more than one line.
    pub diverged: Vec<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

/// How many things of each kind are new or changed.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub sessions: usize,
    pub notices: usize,
    pub rules: usize,
    pub removals: usize,
}

impl Tally {
    pub(super) fn of<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let groups: BTreeSet<&str> = names.into_iter().map(|name| group(name)).collect();
        let count = |prefix| groups.iter().filter(|group| group.starts_with(prefix)).count();
        Self {
            sessions: count(refs::SESSIONS),
            notices: count(refs::NOTICES),
            rules: count(refs::RULES),
            removals: count(refs::FORGOTTEN),
        }
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { sessions, notices, rules, removals } = *self;
        let counts =
            [(sessions, "session"), (notices, "notice"), (rules, "rule"), (removals, "removal")];
        let words = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| counted(*count, noun));
        let words = words.collect::<Vec<_>>().join(", ");
        f.write_str(if words.is_empty() { "nothing" } else { &words })
    }
}

/// Fills in `report` as it goes, so that a failure still shows the work that succeeded.
pub fn exchange(
    store: &Store,
    link: &Link,
    request: &Request,
    report: &mut Exchange,
) -> Result<()> {
    report.remote = without_credentials(&link.url);
    let remote = Remote::new(store, link, request.attended)?;
    if sweep::is_pending(store) {
        report.warnings.extend(sweep::finish(store, &store.lock(PATIENCE)?)?);
    }
    let (mut pulled, mut pushed) = (Vec::new(), Vec::new());
    let mut turned_down: Vec<(Update, String)> = Vec::new();
    for round in 1..=MOST_ROUNDS {
        let mut theirs = remote.list()?.refs;
        // A ref that nobody else moved was not lost in a race: the remote does not want it.
        let is_unwanted =
            |(update, _): &&(Update, String)| theirs.get(&update.name) == update.from.as_ref();
        if let Some((update, reason)) = turned_down.iter().find(is_unwanted)
            && (round > 3 && turned_down.iter().all(|entry| is_unwanted(&entry)))
        {
            return Err(failed(
                "push",
                format!("the remote turned down {}: {reason}", update.name),
            ));
        }
        link::remember(store, &theirs)?;
        let ours = local_refs(store)?;
        let offered = if request.pull { theirs.clone() } else { needed(store, &ours, &theirs)? };
        let adopted = take_in(store, &remote, request, ours, &offered)?;
        pulled.extend(adopted.changed.iter().filter(|name| offered.contains_key(*name)).cloned());
        report.pulled = Tally::of(&pulled);
        report.warnings.extend(adopted.warnings.iter().cloned());
        note_divergence(store, &adopted, &mut report.diverged)?;

        let updates = if request.push { outgoing(request, &offered, &adopted) } else { Vec::new() };
        turned_down = send(store, &remote, request.redactor, &theirs, &updates)?;
        let rejected: HashSet<&String> =
            turned_down.iter().map(|(update, _)| &update.name).collect();
        for Update { name, to, .. } in
            updates.iter().filter(|update| !rejected.contains(&update.name))
        {
            match to {
                Some(to) => drop(theirs.insert(name.clone(), *to)),
                None => drop(theirs.remove(name)),
            }
            pushed.extend(to.map(|_| name.clone()));
        }
        report.pushed = Tally::of(&pushed);
        if !updates.is_empty() {
            link::remember(store, &theirs)?;
        }
        if turned_down.is_empty() {
            return refusal(&adopted.refused);
        }
        // At random, so that those who collided do not collide again.
        let pause = RandomState::new().hash_one(round) % (50 * u64::from(round));
        thread::sleep(Duration::from_millis(pause));
    }
    Err(failed("push", "others kept changing the remote"))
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

fn take_in(
    store: &Store,
    remote: &Remote,
    request: &Request,
    ours: Refs,
    offered: &Refs,
) -> Result<Adopted> {
    if ours == *offered {
        return Ok(Adopted { refs: ours, ..Adopted::default() });
    }
    let (aside, holds) = (store.aside()?, store.holdings()?);
    aside.borrow_objects()?;
    let news = offered.iter().filter(|(name, id)| ours.get(*name) != Some(id) && !holds(**id));
    remote.fetch(&aside, news.map(|(_, id)| *id))?;
    // Only now, so that a slow network never keeps a hook from archiving.
    let lock = store.lock(PATIENCE)?;
    let store = store.reopened();
    let mut adopted = adopt(&store, &lock, &store.seen_through(&aside)?, offered)?;
    if !adopted.changed.is_empty() {
        (request.settle)(&lock)?;
        adopted.refs = local_refs(&store)?;
    }
    Ok(adopted)
}

fn outgoing(request: &Request, offered: &Refs, adopted: &Adopted) -> Vec<Update> {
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

fn send(
    store: &Store,
    remote: &Remote,
    redactor: &Redactor,
    theirs: &Refs,
    updates: &[Update],
) -> Result<Vec<(Update, String)>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let tips = updates.iter().filter_map(|update| update.to);
    refuse_secrets(&scan::between(&store.reopened(), redactor, theirs.values().copied(), tips)?)?;
    // Tombstones go first: without them, nobody would accept the history that they changed.
    let (tombstones, rest): (Vec<_>, Vec<_>) =
        updates.iter().cloned().partition(|update| update.name.starts_with(refs::FORGOTTEN));
    let turned_down = remote.push(&tombstones)?;
    if turned_down.is_empty() {
        return remote.push(&rest);
    }
    let held_back = rest.into_iter().map(|update| (update, "it waits for a tombstone".to_owned()));
    Ok(turned_down.into_iter().chain(held_back).collect())
}

fn refuse_secrets(findings: &[scan::Finding]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let mut lines = format!(
        "{} would reach the remote, so nothing was pushed",
        counted(findings.len(), "secret")
    );
    for finding in findings.iter().take(FINDINGS_SHOWN) {
        lines += &format!("\n  {} in {}", finding.kind, finding.place);
    }
    if findings.len() > FINDINGS_SHOWN {
        lines += &format!("\n  and {} more", findings.len() - FINDINGS_SHOWN);
    }
    Err(failed("scan", lines).with_hint(
        "`git chapters redact` takes them out; if one is harmless, add it to secretAllowList in config.toml",
    ))
}

fn refusal(refused: &BTreeMap<String, String>) -> Result<(), Error> {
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
