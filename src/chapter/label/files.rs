//! The files that a chapter's calls changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::fit::fit;
use super::{FILES, Subject, phrase};
use crate::conversation::Entry;
use crate::hosts::tools;
use crate::text::one_line;
use crate::tokens;

/// How many bytes calls changed in each file.
pub type Amounts = BTreeMap<String, usize>;

/// The files that calls changed, in order of name, and relative to `directory` where they are in it.
pub fn files_changed(entries: &[Entry], directory: Option<&Path>) -> Vec<String> {
    paths(&amounts_changed(entries), directory)
}

pub fn paths(changed: &Amounts, directory: Option<&Path>) -> Vec<String> {
    let paths = BTreeSet::from_iter(changed.keys().map(|path| relative(path, directory)));
    paths.into_iter().map(str::to_owned).collect()
}

/// Paths are compared as text, since the log may come from another kind of system.
fn relative<'a>(path: &'a str, directory: Option<&Path>) -> &'a str {
    let base = directory.and_then(Path::to_str).map(|base| base.trim_end_matches(['/', '\\']));
    let inside = base.and_then(|base| path.strip_prefix(base)?.strip_prefix(['/', '\\']));
    inside.or(path.strip_prefix("./")).unwrap_or(path)
}

pub fn amounts_changed(entries: &[Entry]) -> Amounts {
    let mut amounts = BTreeMap::new();
    for edit in tools::successful_calls(entries).flat_map(tools::edits) {
        *amounts.entry(edit.path).or_default() += edit.old.len() + edit.new.len();
    }
    amounts
}

/// `edits retry.rs, clock.rs +3`: the project's files before scratch files, the most changed first.
pub fn file_list(chapter: &Subject<'_>, changed: &Amounts) -> String {
    let mut files = Vec::from_iter(changed);
    // A plan's draft has a made-up name, and the title already tells of it.
    files.retain(|(path, _)| chapter.plan.is_none() || !path.contains("/plans/"));
    let is_outside = |path: &str| Path::new(relative(path, chapter.directory)).has_root();
    files.sort_by_key(|(path, amount)| (is_outside(path), std::cmp::Reverse(**amount)));
    let (mut names, mut size) = (Vec::new(), 0);
    for (path, _) in &files {
        let name = fit(&one_line(&phrase::without_markers(phrase::file_name(path))), FILES + 3)
            .into_owned();
        size += tokens::estimate(&name) + 1;
        if size > FILES && !names.is_empty() {
            break;
        }
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match files.len() - names.len() {
        _ if files.is_empty() => String::new(),
        0 => format!("edits {}", names.join(", ")),
        more => format!("edits {} +{more}", names.join(", ")),
    }
}
