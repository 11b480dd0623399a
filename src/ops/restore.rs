//! Puts readable copies back as they were committed.

use std::fmt;
use std::fs;
use std::path::PathBuf;

use serde::Serialize;

use super::copies;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::error::{self, IoContext, Result};
use crate::store::record::StoredFile;
use crate::store::{CopyState, Id, Store, durable};

#[derive(Debug, Serialize)]
pub struct Restored {
    pub path: String,
    /// Where the edited copy went.
    pub kept: Option<String>,
}

impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Restored {}", self.path)?;
        self.kept.iter().try_for_each(|kept| write!(f, "; the edited copy is now {kept}"))
    }
}

/// Puts copies back as they were committed. An edit is someone's work, so it is kept beside.
pub fn restore(cx: &Context, paths: &[PathBuf]) -> Result<Vec<Restored>> {
    let changed = copies::changed_copies(cx, paths)?;
    let outcomes = changed.iter().map(|(file, state)| put_back(&cx.store, file, *state));
    let (restored, failures) = error::partition_results(outcomes);
    error::fail_if_any("copy", "could not be restored", &failures)
        .inspect_err(|_| restored.iter().for_each(|copy| cx.observer.note(&copy.to_string())))?;
    Ok(restored)
}

fn put_back(store: &Store, file: &StoredFile, state: CopyState) -> Result<Restored> {
    let (path, copy) = (display_path(&file.path), store.copy_path(&file.path)?);
    let content = store.blob(file.blob).map_err(|error| error.about(&path))?;
    if state != CopyState::Modified {
        store.share_copy(&file.path, &content)?;
        return Ok(Restored { path, kept: None });
    }
    let edited = fs::read(&copy).or_cannot("read", &copy)?;
    let kept = format!("{}.edited-{}", file.path, &Id::of_blob(&edited).to_string()[..6]);
    durable::replace_private(&store.copy_path(&kept)?, edited)?;
    durable::replace_private(&copy, content)?;
    Ok(Restored { path, kept: Some(display_path(&kept)) })
}
