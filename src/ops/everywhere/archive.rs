//! Finds the projects that the agents' logs name, and archives each one's logs in its own archive.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::context::Observer;
use crate::error::{Error, Result};
use crate::import::{self, Archived, Options};
use crate::logs::{Log, find, projects};
use crate::ops::gc;
use crate::ops::open::open;
use crate::store::Store;
use crate::{Environment, hosts};

#[derive(Default)]
pub struct Plan {
    pub projects: Vec<Project>,
    pub passed_over: Vec<PassedOver>,
    /// Projects that were listed, and have no archive any more.
    pub gone: Vec<PathBuf>,
    pub failures: Vec<Error>,
}

pub struct Project {
    pub top: PathBuf,
    /// It has no archive yet.
    pub is_new: bool,
    pub logs: Vec<Log>,
}

/// The sessions of one folder that no project takes.
#[derive(Serialize)]
pub struct PassedOver {
    pub folder: Option<String>,
    pub exists: bool,
    pub sessions: Vec<String>,
}

/// Changes nothing.
pub fn plan(environment: &Environment, observer: &dyn Observer) -> Result<Plan> {
    let (logs, unreadable) = find::on_machine(environment, hosts::ALL);
    unreadable.iter().for_each(|(_, fault)| observer.warn(&format!("passed over a log: {fault}")));
    let (mut plan, listed) = (Plan::default(), projects::all(environment)?);
    let named = logs.iter().filter_map(|(_, header, _)| header.directory.as_deref());
    let folders = named.chain(listed.iter().map(PathBuf::as_path)).collect();
    let mut taken = HashSet::new();
    for (top, store) in stores_around(environment, folders, &mut plan.failures) {
        match find::among(&store, hosts::ALL, (logs.clone(), Vec::new())) {
            Ok(found) if found.logs.is_empty() && !store.exists() => {}
            Ok(found) => {
                plan.failures.extend(found.unreadable.into_iter().map(|(_, fault)| fault));
                taken.extend(found.logs.iter().map(|log| log.header.key.clone()));
                plan.projects.push(Project { top, is_new: !store.exists(), logs: found.logs });
            }
            Err(cause) => plan.failures.push(cause.about(top.display())),
        }
    }
    let is_gone = |top: &PathBuf| matches!(super::archive_at(environment, top), Ok(None));
    plan.gone = listed.iter().filter(|top| is_gone(top)).cloned().collect();

    let mut left = BTreeMap::<_, Vec<_>>::new();
    for (_, header, _) in logs {
        if !header.subagent && !taken.contains(&header.key) {
            left.entry(header.directory).or_default().push(header.key.name());
        }
    }
    plan.passed_over.extend(left.into_iter().map(|(folder, sessions)| PassedOver {
        exists: folder.as_deref().is_some_and(Path::is_dir),
        folder: folder.map(|folder| folder.display().to_string()),
        sessions,
    }));
    Ok(plan)
}

/// `program` is the `git-chapters` that is running, for upkeep.
pub fn archive(
    environment: &Environment,
    observer: Arc<dyn Observer>,
    project: Project,
    options: &Options,
    program: Option<PathBuf>,
) -> Result<Archived> {
    let cx = open(environment.within(&project.top), observer)?;
    let _auto_gc = gc::auto::guard(&cx, program);
    let archived = import::archive_logs(&cx, project.logs, options)?;
    projects::add(&cx.store).map(|()| archived)
}

/// The store, made or not, of each project that one of `folders` is or was in, by its top.
fn stores_around(
    environment: &Environment,
    folders: BTreeSet<&Path>,
    failures: &mut Vec<Error>,
) -> BTreeMap<PathBuf, Store> {
    let mut stores = BTreeMap::new();
    for folder in folders.into_iter().filter(|folder| folder.is_absolute()) {
        let Some(nearest) = folder.ancestors().find(|folder| folder.is_dir()) else { continue };
        match Store::open(&environment.within(nearest)) {
            Ok(store) if is_plain(&store) && nearest != folder => {}
            Ok(store) => drop(stores.entry(projects::top_of(&store)).or_insert(store)),
            Err(cause) => failures.push(cause.about(folder.display())),
        }
    }
    // An archive serves every plain folder below it, so none is made in the likes of the home
    // folder, /tmp, or a folder of projects.
    let home = environment.home().and_then(|home| dunce::canonicalize(home).ok());
    let others = stores.iter().filter(|(_, store)| !is_plain(store));
    let others = Vec::from_iter(others.map(|(top, _)| top.clone()));
    let mut plain = Vec::<PathBuf>::new();
    stores.retain(|top, store| {
        if home.as_ref().is_some_and(|home| home.starts_with(top)) {
            return store.exists();
        } else if !is_plain(store) {
            return true;
        }
        let is_project = top.ancestors().count() > 2
            && !others.iter().any(|other| other.starts_with(top))
            && !plain.iter().any(|outer| top.starts_with(outer));
        plain.extend(is_project.then(|| top.clone()));
        is_project
    });
    stores
}

/// Whether its folder is in no repository, and has no archive.
fn is_plain(store: &Store) -> bool {
    store.project().repository.is_none() && !store.exists()
}
