//! The rounds of a pull and a push.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::thread;
use std::time::Duration;

use super::removal;
use super::verify::refuse_if_damaged;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::import::orphans;
use crate::removal::recovery::Recoverable;
use crate::removal::{Removals, Rewrite, sweep};
use crate::share::adopt::{self, Adopted};
use crate::share::remote::{Refusal, Remote};
use crate::share::report::Exchange;
use crate::share::unreadable::Unreadable;
use crate::share::{Link, link, push, selection, sync_lock};
use crate::store::git::{failed, without_credentials};
use crate::store::refs::Update;
use crate::store::{Refs, differences, shared_refs};

/// Someone wins every race that we lose, so this allows for as many writers on one session.
const MOST_ROUNDS: u32 = 50;
/// A ref that is locked by a push that then fails looks, for a moment, like one that is refused.
const ROUNDS_BEFORE_GIVING_UP: u32 = 3;

pub struct Request {
    pub pull: bool,
    pub push: bool,
    /// The groups of refs to push, if not all. Rules and removals always go.
    pub only: Option<HashSet<String>>,
    pub interactive: bool,
}

/// Fills in `report` as it goes, so that a failure still shows the work that succeeded.
pub fn exchange(cx: &Context, link: &Link, request: &Request, report: &mut Exchange) -> Result<()> {
    let store = &cx.store;
    (report.remote, report.push_remote) =
        (without_credentials(&link.url), link.shown_destinations());
    let _sync = sync_lock(cx)?;
    if sweep::is_pending(store) {
        let lock = cx.lock()?;
        refuse_if_damaged(cx, &lock)?;
        removal::finish(cx, &lock)?;
    }
    Recoverable::delete(store, |_| false)?;
    let mut exchange_with = |url: &String, pull, push| {
        let remote = Remote::new(store, url, &link.project.key, request.interactive);
        let (only, is_destination) = (request.only.as_ref(), link.destinations().contains(url));
        Route { cx, remote, pull, push, only, is_destination, report }.run()
    };
    if link.push_urls.is_empty() {
        return exchange_with(&link.url, request.pull, request.push);
    }
    // Each is asked what it holds, as a mirror may lag behind. One that fails holds up no other.
    let mut outcome = if request.pull { exchange_with(&link.url, true, false) } else { Ok(()) };
    for url in link.push_urls.iter().filter(|_| request.push) {
        outcome = outcome.and(exchange_with(url, false, true));
    }
    outcome
}

/// One address, and what is done there.
struct Route<'a> {
    cx: &'a Context,
    remote: Remote<'a>,
    pull: bool,
    push: bool,
    only: Option<&'a HashSet<String>>,
    /// Whether pushes go here, so that `status` counts against what it holds.
    is_destination: bool,
    report: &'a mut Exchange,
}

impl Route<'_> {
    fn run(&mut self) -> Result<()> {
        let Err(failure) = self.rounds(&Unreadable::default()) else { return Ok(()) };
        // Looking for damage means reading all that is unpushed, so it waits for a reason.
        let store = &self.cx.store;
        let unreadable = Unreadable::find(store, &shared_refs(store)?, &link::last_seen(store));
        if unreadable.is_empty() {
            return Err(failure);
        }
        self.rounds(&unreadable)?;
        Err(unreadable.into_error())
    }

    /// Pulls and pushes until no ref is lost in a race.
    fn rounds(&mut self, unreadable: &Unreadable) -> Result<()> {
        let (cx, mut refusals) = (self.cx, Vec::<Refusal>::new());
        let store = &cx.store;
        for round in 1..=MOST_ROUNDS {
            let theirs = self.remote.list()?;
            // A ref that nobody else moved was not lost in a race: the remote does not want it.
            let is_unwanted =
                |Refusal { update, .. }: &Refusal| theirs.get(&update.name) == update.from.as_ref();
            if round > ROUNDS_BEFORE_GIVING_UP
                && !refusals.is_empty()
                && refusals.iter().all(is_unwanted)
            {
                return Err(push::refused(&store.reopened(), &refusals));
            }
            if self.is_destination {
                link::remember(store, &theirs)?;
            }
            let ours = shared_refs(store)?;
            let mut offered = match self.pull {
                true => theirs.clone(),
                false => selection::needed(store, &ours, &theirs)?,
            };
            unreadable.leave_alone(&ours, &mut offered);
            let adopted = self.pull(ours, &offered, unreadable)?;
            let has_removed = unreadable.is_empty() && removal::remove_repeats(cx)?;
            if !self.push {
                return adopted.refusal();
            }
            // A tombstone that is made now changes what the remote has to become.
            if has_removed {
                continue;
            }
            refusals = self.push(theirs, &offered, &adopted)?;
            if refusals.is_empty() {
                return adopted.refusal();
            }
            if refusals.iter().all(Refusal::is_final) {
                return Err(push::refused(&store.reopened(), &refusals));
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
        let quarantine = self.remote.fetch_news(&ours, offered, unreadable.is_empty())?;
        // Only now, so that a slow network never keeps a hook from archiving.
        let lock = self.cx.lock()?;
        let cx = &self.cx.reopened();
        let (store, before) = (&cx.store, shared_refs(&cx.store)?);
        let source = store.seen_through(&quarantine)?;
        // Tombstones apply first, to both sides, so the union never brings back what they remove.
        let tombstones = adopt::new_tombstones(store, &lock, &source, offered)?;
        let rewrite = Rewrite::pulled(store, &lock, tombstones, offered)?;
        let has_removed = !rewrite.is_empty();
        if has_removed {
            refuse_if_damaged(cx, &lock)?;
            self.report.removals.extend(rewrite.commit(store, &lock)?);
        }
        let mut adopted = adopt::adopt(store, &lock, &source, offered)?;
        let changed =
            Vec::from_iter(differences(&before, &adopted.refs).into_iter().map(|it| it.name));
        self.report.pulled.add(changed.iter().filter(|name| offered.contains_key(*name)));
        if has_removed {
            removal::finish(cx, &lock)?;
        }
        if !changed.is_empty() {
            let cx = &cx.reopened();
            cx.warn_of(&Removals::of(&cx.store)?.survivors(&cx.store, &changed)?);
            orphans::find_new_relatives(cx, &lock)?;
            adopted.refs = shared_refs(&cx.store)?;
            self.report.note_divergence(&cx.store, &adopted.refs, &changed)?;
        }
        Ok(adopted)
    }

    fn push(
        &mut self,
        mut theirs: Refs,
        offered: &Refs,
        adopted: &Adopted,
    ) -> Result<Vec<Refusal>> {
        let (store, only) = (&self.cx.store.reopened(), self.only);
        let mut unsent = selection::unsent(&adopted.refs, &theirs);
        unsent.retain(|name, _| selection::is_among(only, name));
        let corrected = adopted.corrections.iter().filter_map(|update| update.to);
        let known = theirs.values().copied().chain(corrected);
        let withheld = selection::withheld(store, store.git_dir(), known, &unsent)?;
        self.report.private = withheld.values().flatten().map(SessionKey::name).collect();
        let updates = selection::outgoing(only, &withheld, offered, adopted);
        let outcome = push::push(self.cx, &self.remote, &mut theirs, &updates);
        let is_there =
            |update: &&Update| update.to.is_some_and(|to| theirs.get(&update.name) == Some(&to));
        self.report.pushed.add(updates.iter().filter(is_there).map(|update| &update.name));
        link::remember(store, &theirs)?;
        outcome
    }
}
