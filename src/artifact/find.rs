//! The lines of a text that match a query.

use regex::{Regex, RegexBuilder};

use super::page::Row;
use super::{Cursor, excerpt};
use crate::error::{Error, Result};
use crate::words::literal_pattern;

/// Bytes of a line to show.
const WIDTH: usize = 240;

/// A regular expression in which `^` and `$` match at line ends. No query is a syntax error: one
/// that is not valid is taken as plain text, and `true` says so.
pub fn pattern(source: &str) -> Result<(Regex, bool)> {
    match compile(source) {
        Ok(pattern) => Ok((pattern, false)),
        Err(_) => Ok((compile(&literal_pattern(source))?, true)),
    }
}

fn compile(source: &str) -> Result<Regex> {
    RegexBuilder::new(source).multi_line(true).crlf(true).build().map_err(|cause| {
        Error::usage(format!("cannot use the query: {cause}")).with_hint("shorten it")
    })
}

/// What a line must all match, and how to say so. Plain text is looked for as it stands, in any
/// case; failing that, its words on one line; failing that, any of them.
pub fn patterns(text: &str, query: &str, regex: bool) -> Result<(Vec<Regex>, &'static str)> {
    if query.trim().is_empty() {
        return Err(Error::usage("the query is empty").with_hint("give the text to look for"));
    }
    if regex {
        let (pattern, invalid) = pattern(query)?;
        let about = if invalid { ", for plain text, as the regex is not valid" } else { "" };
        return Ok((vec![pattern], about));
    }
    let any_case = |source: &str| compile(&format!("(?i){source}"));
    let whole = any_case(&literal_pattern(query.trim()))?;
    let words = query.split_whitespace().map(|word| word.trim_matches('"'));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).map(literal_pattern).collect();
    if words.is_empty() || text.lines().any(|line| whole.is_match(line)) {
        return Ok((vec![whole], ""));
    }
    let each = words.iter().map(|word| any_case(word)).collect::<Result<Vec<_>>>()?;
    if text.lines().any(|line| each.iter().all(|word| word.is_match(line))) {
        return Ok((each, ", for all the words"));
    }
    let about = if words.len() > 1 { ", for any of the words" } else { "" };
    Ok((vec![any_case(&words.join("|"))?], about))
}

/// A row for each matching line, in grep's notation. A long line has one for each stretch of it
/// that matches, so that no match hides behind a cut.
pub fn rows<'a>(
    text: &'a str,
    patterns: &'a [Regex],
    context: usize,
    from: Cursor,
    last: usize,
) -> impl Iterator<Item = Row> {
    let lines: Vec<_> = text.lines().take(last).collect();
    let matches = |line: &str| patterns.iter().all(|pattern| pattern.is_match(line));
    let found: Vec<_> = (from.line - 1..lines.len()).filter(|at| matches(lines[*at])).collect();
    let mut shown_to = 0;
    (0..found.len()).flat_map(move |nth| {
        let (index, next) = (found[nth], found.get(nth + 1).copied().unwrap_or(lines.len()));
        let around = |range: std::ops::Range<usize>| -> String {
            range.map(|at| format!("{}- {}\n", at + 1, excerpt(lines[at], 0, WIDTH))).collect()
        };
        let mut rows = stretches(lines[index], index + 1, &patterns[0], from);
        let before = around(index.saturating_sub(context).max(shown_to)..index);
        shown_to = (index + 1).saturating_add(context).min(next);
        if let Some(first) = rows.first_mut() {
            first.before = before;
        }
        if let Some(last) = rows.last_mut() {
            last.after = around(index + 1..shown_to);
        }
        rows
    })
}

fn stretches(line: &str, number: usize, pattern: &Regex, from: Cursor) -> Vec<Row> {
    if line.len() <= WIDTH {
        return vec![Row::new(Cursor::line(number), format!("{number}: {line}\n"))];
    }
    let (mut rows, mut shown_to) = (Vec::new(), 0);
    for found in pattern.find_iter(line) {
        let at = Cursor { line: number, column: found.start() + 1 };
        if at >= from && (rows.is_empty() || found.end() > shown_to) {
            let (view, bytes) = (excerpt(line, found.start(), WIDTH), line.len());
            rows.push(Row::new(at, format!("{at}: {view} (cut from {bytes} bytes)\n")));
            shown_to = found.start() + WIDTH / 2;
        }
    }
    rows
}
