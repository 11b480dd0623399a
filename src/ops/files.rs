//! Works out which stored file a path or a hash means.

use std::ffi::OsStr;
use std::path::Path;

use crate::artifact::Cursor;
use crate::chapter::names::{self, FOLDER, display_path};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::Removals;
use crate::search;
use crate::store::record::StoredFile;
use crate::text::listed;

/// A path from the top of the project, as it opens from where the agent runs.
pub fn as_seen_from_here(cx: &Context, path: &str) -> String {
    let folder = cx.store.project().folder_from(cx.environment.directory());
    path.replacen(FOLDER, &folder, 1)
}

/// What follows a path: `:LINE`, `:LINE:COLUMN` or `:LINE-LINE`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Lines {
    pub from: Cursor,
    pub to: Option<usize>,
}

pub fn split_lines(place: &str) -> (&str, Option<Lines>) {
    let lines = |text: &str| {
        let (from, to) =
            text.split_once(['-', '–', ',']).map_or((text, None), |(a, b)| (a, Some(b)));
        Some(Lines { from: from.parse().ok()?, to: to.map(str::parse).transpose().ok()? })
    };
    // grep and compilers end a place with a colon.
    let place = place.trim().trim_end_matches(':');
    let mut colons = place.match_indices(':').map(|(at, _)| at);
    colons
        .find_map(|at| Some((&place[..at], Some(lines(&place[at + 1..])?))))
        .unwrap_or((place, None))
}

/// The index knows a whole path or hash at once. Any other name takes a walk of the commits.
pub fn stored_file(cx: &Context, name: &str) -> Result<StoredFile> {
    let path = path_in_store(cx, name);
    let mut known = search::files_named(&cx.store, names::stem(&path)).unwrap_or_default();
    known.retain(|file| {
        file.path == path || name.len() >= names::ARTIFACT_DIGITS && names::stem(&file.path) == name
    });
    match known.into_iter().min() {
        Some(file) => Ok(file),
        None => file_named(cx, name)?.ok_or_else(|| {
            Error::not_found(format!("{name:?} is not in the archive"))
                .with_hint("give a path or a hash as a chapter or a search cites it")
        }),
    }
}

/// The stored file that `name` means: its path, or the start of its hash, blob id or commit id.
pub fn file_named(cx: &Context, name: &str) -> Result<Option<StoredFile>> {
    let path = path_in_store(cx, name);
    let is_hash = name.len() >= SHORTEST_HASH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    // A notice from before a removal cites the name that a file had.
    let path = Removals::of(&cx.past_damage())
        .map_or(path.clone(), |removals| removals.renamed(&path).into_owned());
    let is_meant = |file: &StoredFile| {
        let digits = names::stem(&file.path).rsplit('-').next().unwrap_or_default();
        let by_hash = || {
            digits.starts_with(name)
                || digits.len() >= names::ARTIFACT_DIGITS && name.starts_with(digits)
                || file.blob.to_string().starts_with(name)
        };
        Path::new(&file.path).ends_with(&path) && !path.is_empty() || is_hash && by_hash()
    };
    let mut found: Vec<_> = cx.store.pinned_files("")?.into_iter().filter(is_meant).collect();
    cx.past_damage().each_commit(|commit| {
        let files = commit.record.stored_files();
        let own = files.first().filter(|_| is_hash && commit.id.to_string().starts_with(name));
        found.extend(files.iter().filter(|file| is_meant(file)).chain(own).copied().cloned());
        Ok(())
    })?;
    found.sort();
    if found.iter().all(|file| file.blob == found[0].blob) {
        return Ok(found.into_iter().next());
    }
    found.dedup();
    let choices = listed(&found, 10, |file| display_path(&file.path));
    Err(Error::usage(format!("{name:?} could mean:{choices}")).with_hint("give the whole path"))
}

/// A path that the user typed, relative to the folder of copies. It is only ever compared with
/// the paths in records, never opened.
pub fn path_in_store(cx: &Context, typed: &str) -> String {
    let inside = |path: &Path| {
        let mut steps = path.iter().skip_while(|step| *step != FOLDER);
        steps.next()?;
        Some(Vec::from_iter(steps.map(OsStr::to_string_lossy)).join("/"))
    };
    let path = inside(Path::new(typed)).or_else(|| inside(&cx.locate(typed)));
    path.unwrap_or_else(|| typed.to_owned())
}

/// The fewest digits of a hash that name a file. Fewer are a chapter's number.
pub const SHORTEST_HASH: usize = 6;
