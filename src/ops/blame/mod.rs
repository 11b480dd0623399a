//! The chapters in which an agent wrote a file, or some lines of it.

mod line;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;

use serde::Serialize;
use similar::ChangeTag;

use self::line::{Fit, Sought};
use super::calls::{self, Call};
use super::files::{self, Lines};
use super::log::family_tree;
use super::mention::{Mention, mention};
use super::project_path::{Sameness, Target};
use super::waiting;
use crate::context::Context;
use crate::conversation::Entry;
use crate::error::{Error, IoContext, Result};
use crate::hosts::tools::{self, Edit};
use crate::text::{counted, one_line};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Blame {
    /// From the top of the project.
    pub file: String,
    #[serde(skip)]
    exists: bool,
    pub line: Option<usize>,
    /// The end of a range.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_line: Option<usize>,
    /// Those lines, as they are now.
    pub text: Option<String>,
    /// For a file, the newest first. For a line, the likeliest first. For a range, the likeliest
    /// for each line, from the top.
    pub chapters: Vec<Written>,
}

/// The edits that one request led to in one chapter.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    #[serde(flatten)]
    pub mention: Mention,
    /// Which of the lines that were asked for it wrote.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub lines: BTreeSet<usize>,
    pub edits: usize,
    pub added: usize,
    pub removed: usize,
    /// The path in the log, when only its ending says that it is this file.
    pub logged_as: Option<String>,
}

impl Blame {
    /// Says what no edit accounts for, if anything.
    pub fn remark(&self) -> Option<String> {
        let written: HashSet<_> = self.chapters.iter().flat_map(|row| &row.lines).collect();
        let what = match self.line.zip(self.last_line) {
            Some((first, last)) => runs((first..=last).filter(|line| !written.contains(line)))?,
            None if !self.chapters.is_empty() => return None,
            None => self.line.map_or(one_line(&self.file), |_| "this line".to_owned()),
        };
        Some(match self.exists {
            true => format!("No archived edit wrote {what}. A person or a shell command may have"),
            false => format!("No archived edit wrote {what}. Nor is there such a file"),
        })
    }

    /// What follows a row's counts: its lines of a range, and its path if that is in doubt.
    pub fn details(&self, written: &Written) -> String {
        let lines = self.last_line.and_then(|_| runs(written.lines.iter().copied()));
        let path = written.logged_as.iter().map(|path| format!(", logged as {}", one_line(path)));
        lines.iter().map(|lines| format!(", wrote {lines}")).chain(path).collect()
    }
}

/// `lines 3-5, 9`, from numbers in order.
fn runs(lines: impl Iterator<Item = usize>) -> Option<String> {
    let lines = Vec::from_iter(lines);
    let runs = lines.chunk_by(|line, next| line + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    (!lines.is_empty()).then(|| format!("{noun} {}", Vec::from_iter(runs).join(", ")))
}

struct Hit<'a> {
    call: Call<'a>,
    lines: Vec<(usize, Fit)>,
    added: usize,
    removed: usize,
    logged_as: Option<String>,
}

/// `place` is `FILE`, `FILE:LINE` or `FILE:FIRST-LAST`.
pub fn blame(cx: &Context, place: &str) -> Result<Blame> {
    let (file, lines) = file_and_lines(cx, place)?;
    let path = cx.locate(file);
    if path.is_dir() {
        return Err(Error::usage(format!("{file} is a folder")).with_hint("name one file"));
    }
    let target = Target::new(&path, cx.store.project());
    let content = lines.map(|_| fs::read(&path).or_cannot("read", &path)).transpose()?;
    let content = String::from_utf8_lossy(content.as_deref().unwrap_or_default());
    let length = content.lines().count();
    let span = lines.map(|Lines { from, to }| (from.line, to.unwrap_or(from.line).min(length)));
    if let Some((first, _)) = span.filter(|(first, _)| *first > length) {
        let length = counted(length, "line");
        return Err(Error::usage(format!("there is no line {first}: {file} has {length}"))
            .with_hint("count lines from 1, in the file as it is now"));
    }
    let sought = span.map(|(first, last)| Sought::new(&content, first - 1..last));

    let has_file = |files: &[String]| files.iter().any(|file| target.shares_name(file));
    waiting::warn_of(cx, |source| has_file(&source.changed));
    let tree = family_tree(cx)?;
    let hits_of = |call, entry: &Entry, result: Option<&Entry>| {
        let edits = tools::edits(entry).into_iter().filter(|_| result.is_none_or(|it| !it.error));
        edits.filter_map(|edit| Hit::of(call, &edit, &target, sought.as_ref())).collect()
    };
    let mut hits = calls::find(cx, &tree, |chapter| has_file(&chapter.files), hits_of)?;
    hits.sort_by_key(|hit| Reverse(hit.likelihood(hit.lines.first().map(|(_, fit)| *fit))));
    let last_line = span.filter(|(first, last)| first < last).map(|(_, last)| last);
    if last_line.is_some() {
        keep_likeliest_for_each_line(&mut hits);
    }
    let text =
        |(first, last)| Vec::from_iter(content.lines().take(last).skip(first - 1)).join("\n");
    Ok(Blame {
        file: target.name().to_owned(),
        exists: path.exists(),
        line: span.map(|(first, _)| first),
        last_line,
        text: span.map(text),
        chapters: by_request(cx, &hits)?,
    })
}

fn file_and_lines<'a>(cx: &Context, place: &'a str) -> Result<(&'a str, Option<Lines>)> {
    if cx.locate(place).exists() {
        return Ok((place, None));
    }
    let (file, lines) = files::split_lines(place);
    let is_wrong = match lines {
        Some(_) if place.trim()[file.len()..].starts_with(":0") => true,
        Some(Lines { from, to }) => to.is_some_and(|to| to < from.line),
        None => file.match_indices(':').any(|(at, _)| cx.locate(&file[..at]).is_file()),
    };
    match is_wrong {
        true => Err(Error::usage(format!("{place} names no lines"))
            .with_hint("count lines from 1, and give FILE:LINE or FILE:FIRST-LAST")),
        false => Ok((file, lines)),
    }
}

impl<'a> Hit<'a> {
    /// `None` unless the edit is of the target, and wrote some of the lines that are sought.
    fn of(call: Call<'a>, edit: &Edit, target: &Target, sought: Option<&Sought>) -> Option<Self> {
        let sameness = target.is(&edit.path, &call.record.files)?;
        let changes = edit.changes();
        let lines = sought.map(|sought| sought.fits(edit, &changes)).unwrap_or_default();
        let count = |wanted| changes.iter().filter(|(tag, _)| *tag == wanted).count();
        (sought.is_none() || !lines.is_empty()).then(|| Self {
            call,
            lines,
            added: count(ChangeTag::Insert),
            removed: count(ChangeTag::Delete),
            logged_as: (sameness == Sameness::Likely).then(|| edit.path.clone()),
        })
    }

    fn likelihood(&self, fit: Option<Fit>) -> impl Ord + use<> {
        let fit = fit.map(|fit| (self.logged_as.is_none(), fit));
        (fit, self.call.commit.time, self.call.number, self.call.entry)
    }
}

fn keep_likeliest_for_each_line(hits: &mut Vec<Hit<'_>>) {
    let mut claims = Vec::new();
    for (at, hit) in hits.iter_mut().enumerate() {
        for (line, fit) in std::mem::take(&mut hit.lines) {
            claims.push((line, Reverse(hit.likelihood(Some(fit))), at, fit));
        }
    }
    claims.sort();
    claims.dedup_by_key(|(line, ..)| *line);
    claims.into_iter().for_each(|(line, _, at, fit)| hits[at].lines.push((line, fit)));
    hits.retain(|hit| !hit.lines.is_empty());
    hits.sort_by_key(|hit| hit.lines[0].0);
}

/// Gathers the hits of each request under the first of them.
fn by_request(cx: &Context, hits: &[Hit<'_>]) -> Result<Vec<Written>> {
    let (mut places, mut groups) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (at, hit) in hits.iter().enumerate() {
        let first = places.entry((hit.call.request, &hit.logged_as)).or_insert(at);
        groups.entry(*first).or_default().push(hit);
    }
    let written = |hits: Vec<&Hit<'_>>| {
        let lines = hits.iter().flat_map(|hit| &hit.lines).map(|(line, _)| *line);
        Ok(Written {
            mention: mention(cx, &hits[0].call)?,
            lines: lines.collect(),
            edits: hits.len(),
            added: hits.iter().map(|hit| hit.added).sum(),
            removed: hits.iter().map(|hit| hit.removed).sum(),
            logged_as: hits[0].logged_as.clone(),
        })
    };
    groups.into_values().map(written).collect()
}
