//! Works out what a number, a path, a hash or a session's name points to, and reads it.

use super::files::{self, Lines, SHORTEST_HASH};
use super::{select, waiting};
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{Error, ErrorKind, Result};
use crate::import::ArchivedChapter;
use crate::store::record::{ChapterRecord, StoredFile};
use crate::store::{Commit, Id};
use crate::text::{counted, one_line};
use crate::{artifact, vault};

pub enum Shown {
    File {
        path: String,
        blob: Id,
        /// The line with which `content` begins.
        line: usize,
        content: Vec<u8>,
    },
    /// Those of a session's path, root first.
    Chapters(Vec<ArchivedChapter>),
}

/// A number counts along the path of `session`, which is also what is listed if `what` is `None`.
pub fn show(
    cx: &Context,
    what: Option<&str>,
    session: Option<&str>,
    reveal: bool,
) -> Result<Shown> {
    let (name, lines) = what.map(files::split_lines).unzip();
    let shown = |file: StoredFile, content: Vec<u8>| -> Result<Shown> {
        let (line, content) = match lines.flatten() {
            // A citation counts the lines as they are committed.
            Some(lines) if reveal => {
                let committed = cx.store.blob(file.blob)?;
                let moved = |line| vault::revealed_line(&committed, &content, line);
                let from = artifact::Cursor { line: moved(lines.from.line), ..lines.from };
                (lines.from.line, cut(&content, Lines { from, to: lines.to.map(moved) })?)
            }
            Some(lines) => (lines.from.line, cut(&content, lines)?),
            None => (1, content),
        };
        Ok(Shown::File { path: display_path(&file.path), blob: file.blob, line, content })
    };
    if let Some(page) = waiting::page(cx, name.unwrap_or_default())? {
        if reveal {
            return Err(Error::usage(
                "these turns wait for their chapter, and only that can be revealed",
            )
            .with_hint("`git chapters archive --all` commits them"));
        }
        let blob = Id::of_blob(page.markdown.as_bytes());
        return shown(StoredFile { path: page.path, blob }, page.markdown.into_bytes());
    }
    let number = what.filter(|what| what.len() < SHORTEST_HASH).and_then(|n| n.parse().ok());
    let file = match number {
        Some(number) => Some(numbered(cx, number, session)?),
        None => name.map(|name| files::file_named(cx, name)).transpose()?.flatten(),
    };
    if let Some(file) = file {
        let content = vault::content(cx, &file, reveal)?;
        return shown(file, content);
    }
    let path = select::path_of(cx, &select::session(cx, what.or(session))?)?;
    let chapters = path.iter().filter_map(ArchivedChapter::of).zip(1..);
    let renumber = |(chapter, number)| ArchivedChapter { number, ..chapter };
    Ok(Shown::Chapters(chapters.map(renumber).collect()))
}

fn cut(content: &[u8], Lines { from, to }: Lines) -> Result<Vec<u8>> {
    let lines: Vec<_> = content.split_inclusive(|byte| *byte == b'\n').collect();
    let last = artifact::last_line(from.line, to, lines.len())?;
    Ok(lines[from.line - 1..last].concat())
}

fn numbered(cx: &Context, number: usize, session: Option<&str>) -> Result<StoredFile> {
    let session = select::session(cx, session)?;
    let path = select::path_of(cx, &session)?;
    Ok(chapter_on(&path, number, &session.key, ErrorKind::NotFound)?.1.file.clone())
}

/// Chapter `number` of the path of `session`, with its index in `path`, or else an error of `kind`.
pub fn chapter_on<'a>(
    path: &'a [Commit],
    number: usize,
    session: &SessionKey,
    kind: ErrorKind,
) -> Result<(usize, &'a ChapterRecord)> {
    let chapters =
        || path.iter().enumerate().filter_map(|(at, commit)| Some((at, commit.record.chapter()?)));
    chapters().nth(number.wrapping_sub(1)).ok_or_else(|| {
        let length = counted(chapters().count(), "chapter");
        Error::new(kind, format!("there is no chapter {number}: the path has {length}"))
            .with_hint(format!("`git chapters show {}` lists them", one_line(&session.name())))
    })
}
