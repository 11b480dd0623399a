//! Pages and searches inside one stored file.

use serde::Serialize;

use super::{files, waiting};
use crate::artifact::{self, Action, Cursor, Page, Paging};
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::search;
use crate::text::grouped;

/// A page from inside a stored file.
#[derive(Debug, Serialize)]
pub struct Inside {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

/// Works inside the stored file with this path or hash, as it was committed. A line after the name
/// says where to start, unless `paging` does.
pub fn look_inside(
    cx: &Context,
    name: &str,
    action: &Action,
    mut paging: Paging,
) -> Result<Inside> {
    let (name, lines) = files::split_lines(name);
    // An outline or a search is of the whole file, wherever a hit was in it.
    if let Some(lines) = lines.filter(|lines| matches!(action, Action::Read) || lines.to.is_some())
    {
        paging.from = if paging.from == Cursor::START { lines.from } else { paging.from };
        paging.to = paging.to.or(lines.to);
    }
    if let Some(waiting) = waiting::page(cx, name)? {
        let page = artifact::answer(&waiting.markdown, action, paging)?;
        return Ok(Inside { path: display_path(&waiting.path), page });
    }
    let file = files::stored_file(cx, name)?;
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
