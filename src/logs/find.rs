//! The one list of this project's logs, with whatever kept it from being whole.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::owner::{Claim, Owner};
use super::registry::{self, Registered};
use super::{Log, moves, tag};
use crate::conversation::{Header, SessionKey};
use crate::error::{Error, Result, partition_results};
use crate::hosts::{self, Host, Source};
use crate::store::Store;
use crate::text::{counted, one_line};
use crate::{Environment, parallel};

#[derive(Default)]
pub struct Found {
    pub logs: Vec<Log>,
    /// By the folder that they ran in, the sessions that may be this project's.
    doubtful: BTreeMap<PathBuf, Vec<SessionKey>>,
    /// The logs and folders of logs that could not be read, and so may be this project's.
    pub unreadable: Vec<Unreadable>,
}

/// When a log was last written, if that is known, and what is wrong with it.
type Unreadable = (Option<Timestamp>, Error);

impl Found {
    /// What a user who expects all of the project's logs must hear.
    pub fn warnings(&self) -> Vec<String> {
        let unreadable = self.unreadable.iter();
        let unreadable = unreadable
            .map(|(_, fault)| format!("passed over what may be this project's log: {fault}"));
        let doubtful = self.doubtful.iter().map(|(directory, keys)| {
            let names = keys.iter().map(|key| shlex::try_quote(&one_line(&key.id)).unwrap_or_default().into_owned());
            format!(
                "passed over {} from {}, which may have been this project; if it was, run `git chapters archive {}`",
                counted(keys.len(), "session"),
                directory.display(),
                Vec::from_iter(names).join(" ")
            )
        });
        unreadable.chain(doubtful).collect()
    }
}

/// The logs of every session that ran in this project, or was archived in it from this machine.
pub fn in_project(store: &Store) -> Result<Found> {
    of_hosts(store, hosts::ALL)
}

/// The same, for some of the hosts.
pub fn of_hosts(store: &Store, hosts: &[&'static dyn Host]) -> Result<Found> {
    among(store, hosts, on_machine(store.environment(), hosts))
}

/// The same, from one listing that serves many projects.
pub fn among(
    store: &Store,
    hosts: &[&'static dyn Host],
    (listed, unreadable): (Vec<Listed>, Vec<Unreadable>),
) -> Result<Found> {
    let (owner, mut registered) = (Owner::new(store)?, registry::all(store)?);
    // The folder of a project that was copied, or of an old name, may be another's by now.
    registered.retain(|_, row| row.adopted || !is_elsewhere(&owner, row));
    let (mut found, mut ours) = (Found { unreadable, ..Found::default() }, Vec::new());
    for (host, header, source) in listed {
        let is_known = registered.contains_key(&header.key);
        match if is_known { Ok(Claim::Ours) } else { claim(&owner, host, &header, &source) } {
            Err(fault) => found.unreadable.push((None, fault)),
            Ok(Claim::Ours) => ours.push((host, header, source)),
            Ok(Claim::Doubtful) if !header.subagent && !store.is_forgotten(&header.key)? => {
                found
                    .doubtful
                    .entry(header.directory.unwrap_or_default())
                    .or_default()
                    .push(header.key);
            }
            _ => {}
        }
    }
    let keys: HashSet<_> = ours.iter().map(|(_, header, _)| &header.key).collect();
    let is_wanted = |row: &Registered| {
        !keys.contains(&row.key) && hosts.iter().any(|host| host.name() == row.key.host)
    };
    let by_path = Vec::from_iter(registered.into_values().filter(is_wanted));

    let logs = parallel::map(&ours, |(host, header, source)| {
        Log::with_header(*host, Some(header.clone()), source.clone())
    });
    let by_path =
        parallel::map_with(store, &by_path, last_read).into_iter().filter_map(Result::transpose);
    let (logs, unreadable) = partition_results(logs.into_iter().chain(by_path));
    found.logs = logs;
    found.unreadable.extend(unreadable.into_iter().map(|fault| (None, fault)));
    Ok(found)
}

/// A session's log, if it is on this machine: where its host keeps it, else where it was last read.
pub fn of_session(store: &Store, key: &SessionKey) -> Result<Option<Log>> {
    let Ok(host) = hosts::named(&key.host) else { return Ok(None) };
    if key.agent.is_none()
        && let Some(source) = host.find_session(store.environment(), &key.id)?
    {
        let log = Log::of(host, source)?;
        if log.header.key == *key {
            return Ok(Some(log));
        }
    }
    registry::get(store, key)?.map_or(Ok(None), |row| last_read(store, &row))
}

/// Records that `logs` are archived here.
pub fn register<'a>(
    store: &Store,
    lock: &crate::store::Lock,
    logs: impl Iterator<Item = &'a Log>,
) -> Result<()> {
    let owner = Owner::new(store)?;
    let is_adopted = |log: &Log| {
        log.header.directory.as_deref().is_some_and(|directory| owner.is_other_project(directory))
    };
    registry::add(store, lock, &Vec::from_iter(logs.map(|log| (log, is_adopted(log)))))
}

pub type Listed = (&'static dyn Host, Header, Source);

/// Every log of `hosts`, whatever its project.
pub fn on_machine(
    environment: &Environment,
    hosts: &[&'static dyn Host],
) -> (Vec<Listed>, Vec<Unreadable>) {
    let (mut listed, mut unreadable) = (Vec::new(), Vec::new());
    for &host in hosts {
        let found = host.find_logs(environment);
        unreadable.extend(found.unreadable.into_iter().map(|fault| (None, fault)));
        let headers = parallel::map(&found.logs, |source| host.header(source));
        for (source, header) in found.logs.into_iter().zip(headers) {
            match header {
                Ok(header) => listed.push((host, header, source)),
                Err(fault) => {
                    let revision = host.revision(&source).ok();
                    // A host may make the file a moment before it writes to it.
                    if revision.is_none_or(|revision| revision.bytes > 0) {
                        unreadable.push((revision.and_then(|revision| revision.written), fault));
                    }
                }
            }
        }
    }
    (listed, unreadable)
}

fn claim(owner: &Owner, host: &dyn Host, header: &Header, source: &Source) -> Result<Claim> {
    let claim = header.directory.as_deref().map(|start| owner.claim(start, &header.checkout));
    let is_ours = claim == Some(Claim::Ours) || moves::came_here(owner, host, header, source)?;
    if !is_ours {
        return Ok(claim.unwrap_or(Claim::Unrelated));
    }
    // A copy may keep an old time of writing, and is then as new as its making.
    let written =
        source.path.metadata().ok().and_then(|it| it.created().ok().max(it.modified().ok()));
    let is_earlier = written.is_some_and(|at| owner.is_of_earlier_repository(&header.checkout, at));
    Ok(if is_earlier { Claim::Doubtful } else { Claim::Ours })
}

fn is_elsewhere(owner: &Owner, row: &Registered) -> bool {
    row.directory.as_deref().is_some_and(|directory: &Path| owner.is_other_project(directory))
}

/// `None` if the file is gone, or now holds another session.
fn last_read(store: &Store, row: &Registered) -> Result<Option<Log>> {
    let Ok(host) = hosts::named(&row.key.host) else { return Ok(None) };
    match Log::of(host, row.source.clone()) {
        Err(_) if matches!(row.source.path.try_exists(), Ok(false)) => Ok(None),
        Err(error) if error.kind() == crate::ErrorKind::NotFound => Ok(None),
        log => Ok(Some(tag::tagged(store, log?)?).filter(|log| log.header.key == row.key)),
    }
}
