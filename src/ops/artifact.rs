//! Pages and searches inside one stored file.

use serde::Serialize;

use super::files;
use crate::artifact::{self, Action, Page, Paging};
use crate::chapter::names::{self, display_path};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::search;
use crate::store::record::StoredFile;
use crate::text::grouped;

/// A page from inside a stored file.
#[derive(Debug, Serialize)]
pub struct Inside {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

/// Works inside the stored file with this path or hash, as it was committed.
pub fn look_inside(cx: &Context, name: &str, action: &Action, paging: Paging) -> Result<Inside> {
    let file = stored_file(cx, name)?;
    let (path, blob) = (display_path(&file.path), cx.store.blob(file.blob)?);
    let (bytes, is_utf8) = (blob.len(), str::from_utf8(&blob).is_ok());
    let text = search::text_of(&file, blob);
    if text.is_empty() && bytes > 0 {
        return Err(Error::input(format!("{path} is {} bytes, and not text", grouped(bytes)))
            .with_hint("open that file with a tool that reads its format"));
    } else if !is_utf8 {
        cx.observer.warn(&format!("{path} has bytes that are not UTF-8, shown here as \u{fffd}"));
    }
    Ok(Inside { path, page: artifact::answer(&text, action, paging)? })
}

/// The index knows a whole path or hash at once. Any other name takes a walk of the commits.
fn stored_file(cx: &Context, name: &str) -> Result<StoredFile> {
    let path = files::path_in_store(cx, name);
    let mut known = search::files_named(&cx.store, names::stem(&path)).unwrap_or_default();
    known.retain(|file| {
        file.path == path || name.len() >= names::ARTIFACT_DIGITS && names::stem(&file.path) == name
    });
    match known.pop() {
        Some(file) => Ok(file),
        None => files::file_named(cx, name)?.ok_or_else(|| {
            Error::not_found(format!("{name:?} is not in the archive"))
                .with_hint("give a path or a hash as a chapter or a search cites it")
        }),
    }
}
