//! The chapters in which an agent wrote a file, or one line of it.

mod line;
mod path;

use std::cmp::Reverse;
use std::fs;

use serde::Serialize;
use similar::ChangeTag;

use self::line::{Fit, Sought};
use self::path::{Sameness, Target};
use super::log::family_tree;
use super::mention::{self, Located, Mention};
use crate::context::Context;
use crate::conversation::Kind;
use crate::error::{Error, IoContext, Result};
use crate::hosts::tools;
use crate::store::Store;
use crate::text::counted;
use crate::transcript;

#[derive(Debug, Serialize)]
pub struct Blame {
    /// From the top of the project.
    pub file: String,
    pub line: Option<usize>,
    /// That line, as it is now.
    pub text: Option<String>,
    /// For a file, the newest first. For a line, the likeliest first.
    pub chapters: Vec<Written>,
}

/// The edits that one request led to in one chapter.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    #[serde(flatten)]
    pub mention: Mention,
    pub edits: usize,
    pub added: usize,
    pub removed: usize,
    /// The path in the log, when only its ending says that it is this file.
    pub logged_as: Option<String>,
}

struct Hit<'a> {
    chapter: Located<'a>,
    entry: usize,
    /// How many requests of the chapter come before it.
    turn: usize,
    fit: Option<Fit>,
    added: usize,
    removed: usize,
    logged_as: Option<String>,
}

/// `place` is `FILE` or `FILE:LINE`.
pub fn blame(cx: &Context, place: &str) -> Result<Blame> {
    let numbered = place.rsplit_once(':').filter(|_| !cx.locate(place).exists());
    let numbered = numbered.and_then(|(file, line)| Some((file, line.parse::<usize>().ok()?)));
    let (file, line) = numbered.map_or((place, None), |(file, line)| (file, Some(line)));
    let path = cx.locate(file);
    if path.is_dir() {
        return Err(Error::usage(format!("{file} is a folder")).with_hint("name one file"));
    }
    let target = Target::new(&path, cx.store.project());
    let content = line.map(|_| fs::read(&path).or_cannot("read", &path)).transpose()?;
    let content = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
    let beyond = |line| {
        let length = counted(content.lines().count(), "line");
        Error::usage(format!("there is no line {line}: {file} has {length}"))
            .with_hint("count lines from 1, in the file as it is now")
    };
    let sought = line.map(|line| Sought::new(&content, line).ok_or_else(|| beyond(line)));
    let sought = sought.transpose()?;

    let tree = family_tree(cx)?;
    let candidates: Vec<_> = Located::all(&tree)
        .filter(|chapter| chapter.record.files.iter().any(|file| target.shares_name(file)))
        .collect();
    let found = cx.in_parallel(&candidates, |cx, chapter| {
        let hits = edits_in(&cx.store, *chapter, &target, sought.as_ref());
        cx.past_damage().unless_damaged(hits).map(Option::unwrap_or_default)
    });
    let mut hits: Vec<_> =
        found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    hits.sort_by_key(|hit| {
        let likelihood = hit.fit.map(|fit| (hit.logged_as.is_none(), fit));
        Reverse((likelihood, hit.chapter.commit.time, hit.chapter.number, hit.entry))
    });
    Ok(Blame {
        file: target.name().to_owned(),
        line,
        text: line.and_then(|line| content.lines().nth(line - 1)).map(str::to_owned),
        chapters: by_request(cx, &hits)?,
    })
}

fn edits_in<'a>(
    store: &Store,
    chapter: Located<'a>,
    target: &Target,
    sought: Option<&Sought>,
) -> Result<Vec<Hit<'a>>> {
    let mut entries = transcript::expanded(store, chapter.record)?;
    let own = entries.len();
    // A call that was archived while it ran is answered in the next chapter.
    if let Some(next) =
        chapter.next().filter(|next| chapter.record.unfinished.is_some() && !next.forgotten)
    {
        entries.extend(transcript::parsed(store, next)?.0.entries);
    }
    let mut hits = Vec::new();
    for (entry, answer) in tools::exchanges(&entries) {
        if entry >= own || answer.is_some_and(|answer| entries[answer].error) {
            continue;
        }
        for edit in tools::edits(&entries[entry]) {
            let Some(sameness) = target.is(&edit.path, &chapter.record.files) else { continue };
            let changes = edit.changes();
            let fit = sought.map(|sought| sought.fit(&edit, &changes));
            if fit == Some(None) {
                continue;
            }
            let count = |wanted| changes.iter().filter(|(tag, _)| *tag == wanted).count();
            hits.push(Hit {
                chapter,
                entry,
                turn: entries[..entry].iter().filter(|entry| entry.kind == Kind::Human).count(),
                fit: fit.flatten(),
                added: count(ChangeTag::Insert),
                removed: count(ChangeTag::Delete),
                logged_as: (sameness == Sameness::Likely).then(|| edit.path.clone()),
            });
        }
    }
    Ok(hits)
}

/// Gathers the hits of each request under the first of them.
fn by_request(cx: &Context, hits: &[Hit<'_>]) -> Result<Vec<Written>> {
    let (mut keys, mut rows) = (Vec::new(), Vec::<Written>::new());
    for hit in hits {
        let key = (hit.chapter.commit.id, hit.turn, &hit.logged_as);
        let at = keys.iter().rposition(|known| *known == key).unwrap_or(keys.len());
        if at == keys.len() {
            let (mention, logged_as) =
                (mention::mention(cx, hit.chapter, hit.entry)?, hit.logged_as.clone());
            keys.push(key);
            rows.push(Written { mention, edits: 0, added: 0, removed: 0, logged_as });
        }
        rows[at].edits += 1;
        rows[at].added += hit.added;
        rows[at].removed += hit.removed;
    }
    Ok(rows)
}
