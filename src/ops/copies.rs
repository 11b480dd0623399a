//! Finds the readable copies that are not as committed.

use std::path::PathBuf;

use super::files;
use crate::chapter::names;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::store::CopyState;
use crate::store::record::StoredFile;

/// The copies at or below `paths` that are not as committed. No paths means all.
pub fn changed_copies(cx: &Context, paths: &[PathBuf]) -> Result<Vec<(StoredFile, CopyState)>> {
    let all = cx.past_damage().stored_files()?;
    let mut files = if paths.is_empty() { all.clone() } else { Vec::new() };
    for path in paths {
        let (inside, before) = (files::path_in_store(cx, &path.to_string_lossy()), files.len());
        files.extend(
            all.iter()
                .filter(|file| std::path::Path::new(&file.path).starts_with(&inside))
                .cloned(),
        );
        if files.len() == before {
            return Err(Error::not_found(format!("{} is not in the archive", path.display()))
                .with_hint(format!("give a path under {}/", names::FOLDER)));
        }
    }
    let states = cx.in_parallel(&files, |cx, file| cx.store.copy_state(file));
    let changed = files.into_iter().zip(states).map(|(file, state)| Ok((file, state?)));
    changed.filter(|found| !matches!(found, Ok((_, CopyState::Intact)))).collect()
}
