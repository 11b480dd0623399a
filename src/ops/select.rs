//! Works out which session the user means.

use std::collections::BTreeSet;
use std::path::Path;

use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{Error, Result};
use crate::import::attach;
use crate::logs::{Log, find, named, registry};
use crate::removal::Removals;
use crate::store::record::Record;
use crate::store::{Commit, SessionBranch, Store};
use crate::text::{day, listed, one_line, shorten};
use crate::{family, hosts};

/// Every commit from the root to the end of `session`.
pub fn path_of(cx: &Context, session: &Session) -> Result<Vec<Commit>> {
    cx.store.path_to(&tip_of(cx, session)?)
}

/// How many candidates an error lists.
const LISTED: usize = 15;

#[derive(Clone)]
pub struct Session {
    pub key: SessionKey,
    /// `None` if its log is not on this machine.
    pub log: Option<Log>,
    /// Why its log, which is there, cannot be read.
    pub unreadable: Option<Error>,
    /// The branch that the user named with `@`.
    pub branch: Option<String>,
}

impl From<Log> for Session {
    fn from(log: Log) -> Self {
        Self { key: log.header.key.clone(), log: Some(log), unreadable: None, branch: None }
    }
}

impl Session {
    pub fn of(store: &Store, key: SessionKey) -> Self {
        let found = find::of_session(store, &key);
        let unreadable = found.as_ref().err().cloned();
        Self { key, log: found.ok().flatten(), unreadable, branch: None }
    }

    pub fn log_or_error(self) -> Result<Log> {
        self.unreadable.map_or(Ok(()), Err)?;
        self.log.ok_or_else(|| {
            Error::not_found(format!("the log of {} is not on this machine", self.key))
                .with_hint("give the path of a log")
        })
    }
}

/// `name` is a log's path, or `[HOST:]ID[@BRANCH]` with any unique start of the id. Without one it
/// is the calling session, else the latest that ran in this worktree.
pub fn session(cx: &Context, name: Option<&str>) -> Result<Session> {
    let Some(name) = name else { return default_session(cx) };
    let path = cx.locate(name);
    if path.is_file() {
        let mut logs = named::in_file(&cx.store, &path)?;
        if logs.len() == 1 {
            return Ok(logs.remove(0).into());
        }
        let problem = format!("{name} does not hold just one session");
        let keys = Vec::from_iter(logs.into_iter().map(|log| log.header.key));
        return Err(choose_among(&cx.store, &problem, &keys));
    }
    let (mut keys, mut branch) = (keys_named(cx, name)?, None);
    if let Some((id, suffix)) = name.rsplit_once('@').filter(|_| keys.is_empty()) {
        (keys, branch) = (keys_named(cx, id)?, Some(suffix.to_owned()));
    }
    match &keys[..] {
        [key] if branch.is_none() => Ok(Session::of(&cx.store, key.clone())),
        [key] => Ok(Session { key: key.clone(), log: None, unreadable: None, branch }),
        [] => Err(Error::not_found(format!("there is no session or log named {name:?}"))
            .with_hint("`git chapters log` lists the sessions")),
        _ => Err(choose_among(&cx.store, &format!("{name:?} names more than one session"), &keys)),
    }
}

/// The commit that a session ends on in the store.
pub fn tip_of(cx: &Context, session: &Session) -> Result<Commit> {
    let mut branches = cx.store.branches_of(&session.key)?;
    let all = branches.clone();
    if let Some(name) = &session.branch {
        branches.retain(|branch| branch.short_name().starts_with(name));
    } else if let Some(log) = session.log.as_ref().filter(|_| branches.len() != 1) {
        // A log with no branch of its own may still be a copy of its parent, or start from a notice.
        match attach::tip_matching(cx, log)? {
            Some(tip) => return Ok(tip),
            None if all.is_empty() => {}
            None => branches.clear(),
        }
    }
    if let [branch] = &branches[..] {
        return Ok(branch.tip.clone());
    }
    if all.is_empty() && cx.store.is_forgotten(&session.key)? {
        return Err(Error::not_found(format!("{} was forgotten", session.key)));
    } else if all.is_empty() {
        return Err(no_chapters(&session.key));
    }
    let describe = |branch @ SessionBranch { session, tip, .. }: &SessionBranch| {
        let (name, title) = (branch.short_name(), tip.record.title());
        format!("\n  {}@{name}  {}  {}  {title}", session.name(), day(tip.time), tip.author)
    };
    let choices: String = all.iter().map(describe).collect();
    let fault = match &session.branch {
        Some(name) if branches.is_empty() => format!("has no branch {name:?}"),
        _ => "has diverged".to_owned(),
    };
    Err(Error::usage(format!("{} {fault}, and its branches end in:{choices}", session.key))
        .with_hint("name one of them"))
}

fn keys_named(cx: &Context, name: &str) -> Result<Vec<SessionKey>> {
    let qualified = name.split_once(':').filter(|(host, _)| hosts::named(host).is_ok());
    let (only_host, id) = qualified.map_or((None, name), |(host, id)| (Some(host), id));
    let mut exact = Vec::new();
    for host in hosts::ALL.iter().filter(|host| only_host.is_none_or(|only| only == host.name())) {
        let key = SessionKey::new(host.name(), id);
        exact.extend((!cx.store.branches_of(&key)?.is_empty()).then_some(key));
    }
    if !exact.is_empty() || id.is_empty() {
        return Ok(exact);
    }

    let stored = cx.past_damage().branches()?.into_iter().map(|branch| branch.session);
    let read = registry::all(&cx.store)?.into_keys();
    let found = find::in_project(&cx.store)?;
    let logged = found.logs.iter().map(|log| log.header.key.clone());
    let elsewhere = hosts::ALL
        .iter()
        .filter(|host| matches!(host.find_session(&cx.environment, id), Ok(Some(_))))
        .map(|host| SessionKey::new(host.name(), id));
    let mut keys: BTreeSet<_> = stored.chain(read).chain(logged).chain(elsewhere).collect();
    keys.extend(Removals::of(&cx.store)?.sessions().cloned());
    // A subagent shares its parent's id, so only a name that reaches its own part means it.
    keys.retain(|key| match &key.agent {
        _ if only_host.is_some_and(|only| only != key.host) => false,
        Some(agent) => {
            id.len() > key.id.len() && key.name().starts_with(id) || agent.starts_with(id)
        }
        None => key.id.starts_with(id) || key.unique_name() == id,
    });
    if keys.iter().any(|key| key.name() == id) {
        keys.retain(|key| key.name() == id);
    }
    if keys.is_empty() {
        found.unreadable.iter().for_each(|(_, fault)| cx.observer.warn(&fault.to_string()));
    }
    Ok(keys.into_iter().collect())
}

/// The session that is meant when none is named, and why.
pub fn current_session(cx: &Context) -> Result<Option<(Session, &'static str)>> {
    let callers = hosts::ALL.iter().filter_map(|host| {
        let key = SessionKey::new(host.name(), host.calling_session(&cx.environment)?);
        Some(Session::of(&cx.store, key))
    });
    // One agent can run inside another, and the inner one has written to its log last.
    let written = |session: &Session| session.log.as_ref().and_then(|log| log.revision.written);
    if let Some(session) = callers.max_by_key(written) {
        return Ok(Some((session, "the calling session")));
    }

    let project = cx.store.project();
    let worktrees = project.worktrees();
    // A linked worktree may lie inside this one.
    let ran_here = |directory: &Path| {
        let directory = dunce::canonicalize(directory).unwrap_or_else(|_| directory.to_owned());
        let above = worktrees.iter().filter(|top| directory.starts_with(top));
        above.max_by_key(|top| top.as_os_str().len()) == Some(&project.worktree)
    };
    let (mut registered, mut candidates) = (registry::all(&cx.store)?, Vec::new());
    for Log { header, revision, .. } in find::in_project(&cx.store)?.logs {
        let directory =
            header.directory.or(registered.remove(&header.key).and_then(|row| row.directory));
        if !header.subagent && directory.as_deref().is_none_or(ran_here) {
            candidates.push((revision.written, header.key, header.headless));
        }
    }
    for (key, _) in
        registered.into_iter().filter(|(_, row)| row.directory.as_deref().is_some_and(ran_here))
    {
        let tips = cx.past_damage().branches_of(&key)?.into_iter().map(|branch| branch.tip.time);
        candidates.push((tips.max(), key, false));
    }
    candidates.sort_by(|a, b| b.cmp(a));
    let is_one_off = |key, headless: bool| headless && !began_with_a_notice(&cx.store, key);
    let (at, why) = match candidates.iter().position(|(_, key, it)| !is_one_off(key, *it)) {
        None | Some(0) => (0, "the latest in this worktree"),
        Some(at) => (at, "the latest in this worktree apart from headless runs"),
    };
    Ok(candidates.into_iter().nth(at).map(|(_, key, _)| (Session::of(&cx.store, key), why)))
}

fn began_with_a_notice(store: &Store, key: &SessionKey) -> bool {
    let branches = store.branches_of(key).unwrap_or_default();
    let mut path =
        branches.iter().flat_map(|branch| store.back_from(&branch.tip).map_while(Result::ok));
    path.any(|commit| matches!(commit.record, Record::Notice(_)))
}

fn default_session(cx: &Context) -> Result<Session> {
    if let Some((session, why)) = current_session(cx)? {
        cx.observer.note(&format!("Using {}, {why}.", session.key));
        return Ok(session);
    }

    let mut branches = cx.past_damage().branches()?;
    branches.sort_by_key(|branch| std::cmp::Reverse(branch.tip.time));
    let mut keys = Vec::from_iter(branches.into_iter().map(|branch| branch.session));
    // A session that has diverged has several branches.
    let mut seen = BTreeSet::new();
    keys.retain(|key| key.agent.is_none() && seen.insert(key.clone()));
    if keys.is_empty() {
        return Err(Error::not_found(format!(
            "no agent session has run in {}, and the archive is empty",
            cx.store.project().worktree.display()
        ))
        .with_hint("run this where your agent works, or give the path of a log"));
    }
    Err(choose_among(&cx.store, "no session has run in this worktree on this machine", &keys))
}

fn choose_among(store: &Store, problem: &str, keys: &[SessionKey]) -> Error {
    let describe = |key: &SessionKey| {
        let about = match store.branches_of(key).unwrap_or_default().first() {
            Some(SessionBranch { tip, .. }) => {
                let own = store.own_chapters(tip).unwrap_or_default();
                let chapters = Vec::from_iter(own.iter().filter_map(|own| own.record.chapter()));
                format!("{}  {}", day(tip.time), shorten(&family::title(&chapters), 60))
            }
            None => "not archived yet".to_owned(),
        };
        format!("{}:{}  {about}", key.host, one_line(&key.unique_name()))
    };
    Error::usage(format!("{problem}; the candidates are:{}", listed(keys, LISTED, describe)))
        .with_hint("name one of them; `git chapters log` lists all that are archived")
}

pub fn no_chapters(key: &SessionKey) -> Error {
    Error::not_found(format!("{key} has no chapters")).with_hint(format!(
        "`git chapters archive --unfinished {}` archives all that its log holds",
        one_line(&key.name())
    ))
}
