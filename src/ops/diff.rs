//! How the readable copies differ from their commits.

use std::fs;
use std::path::PathBuf;

use serde::Serialize;
use similar::TextDiff;

use super::copies;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::error::{IoContext, Result};
use crate::store::CopyState;
use crate::store::record::StoredFile;

#[derive(Debug, Serialize)]
pub struct Difference {
    pub path: String,
    pub state: CopyState,
    /// A unified diff from the commit to the copy.
    pub diff: String,
}

pub fn diff(cx: &Context, paths: &[PathBuf]) -> Result<Vec<Difference>> {
    let difference = |(file, state): (StoredFile, CopyState)| {
        let (path, copy) = (display_path(&file.path), cx.store.copy_path(&file.path)?);
        let (after, now) = match state {
            CopyState::Missing => ("/dev/null".to_owned(), Vec::new()),
            _ => (format!("b/{path}"), fs::read(&copy).or_cannot("read", &copy)?),
        };
        let diff = match (String::from_utf8(cx.store.blob(file.blob)?), String::from_utf8(now)) {
            (Ok(old), Ok(new)) => TextDiff::from_lines(&old, &new)
                .unified_diff()
                .header(&format!("a/{path}"), &after)
                .to_string(),
            _ => format!("Binary files a/{path} and {after} differ\n"),
        };
        Ok(Difference { path, state, diff })
    };
    copies::changed_copies(cx, paths)?.into_iter().map(difference).collect()
}
