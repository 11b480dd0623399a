//! Every project on this machine at once.

pub mod archive;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::open::open;
use super::search::in_stores;
use crate::Environment;
use crate::context::Observer;
use crate::error::Result;
use crate::import::waiting;
use crate::logs::projects;
use crate::search::{Filter, Found, Request};
use crate::store::Store;

/// Each archive once. One that is listed and cannot be opened is a warning.
pub fn stores(environment: &Environment, observer: &dyn Observer) -> Result<Vec<Store>> {
    let mut stores = Vec::new();
    for top in projects::all(environment)? {
        match archive_at(environment, &top) {
            Ok(Some(store)) => stores.push(store),
            Ok(None) => observer.warn(&format!(
                "{} has no archive any more; if it has moved, run `git chapters archive --all` \
                 there, and `git chapters archive --everywhere` ends this warning",
                top.display()
            )),
            Err(cause) => observer.warn(&format!("left out {}: {cause}", top.display())),
        }
    }
    stores.extend(Store::open(environment).ok().filter(Store::exists));
    let mut seen = HashSet::new();
    stores.retain(|store| seen.insert(store.git_dir().to_owned()));
    Ok(stores)
}

pub fn search(stores: &[Store], request: &Request, observer: &Arc<dyn Observer>) -> Result<Found> {
    let open = |store: &Store| open(store.environment().clone(), Arc::clone(observer));
    in_stores(stores, &open, request, &|warning| observer.warn(warning))
}

/// For `log`, which reads only chapters.
pub fn warn_of_waiting(store: &Store, filter: &Filter, observer: Arc<dyn Observer>) {
    let has_admitted = || {
        let cx = open(store.environment().clone(), Arc::clone(&observer));
        !cx.is_ok_and(|cx| super::waiting::admitted(&cx, filter).is_empty())
    };
    if !waiting::file::all(store).is_empty() && has_admitted() {
        observer.warn(&format!(
            "the newest turns in {} are in no chapter yet, and were left out; \
             `git chapters archive --everywhere` commits them",
            store.project().worktree.display()
        ));
    }
}

/// As seen from a worktree that has the readable copies, so that the paths of hits open.
fn archive_at(environment: &Environment, top: &Path) -> Result<Option<Store>> {
    let at = |top: &Path| Store::open(&environment.within(top));
    let Some(store) = top.is_dir().then(|| at(top)).transpose()?.filter(Store::exists) else {
        return Ok(None);
    };
    if store.project().folder.is_dir() {
        return Ok(Some(store));
    }
    let mut others = store.project().worktrees().into_iter().filter_map(|top| at(&top).ok());
    Ok(others.find(|other| other.project().folder.is_dir()).or(Some(store)))
}
