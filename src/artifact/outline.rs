//! A table of contents for whatever a tool printed: JSON, a diff, Markdown, source, a build log.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::lines::Section;
use super::page::Row;
use super::{Cursor, excerpt, json};
use crate::text::counted;
use crate::{chapter, tokens};

/// Bytes of a label to show.
const WIDTH: usize = 110;
/// A text without structure is listed in about this many parts, of at least this many bytes.
const PARTS: usize = 16;
const SMALLEST_PART: usize = 2000;

/// A line, without the number that a file-reading tool put before it.
#[derive(Clone, Copy)]
struct Line<'a> {
    offset: usize,
    text: &'a str,
}

impl Line<'_> {
    fn is(&self, kind: &Regex) -> bool {
        kind.is_match(self.text.as_bytes())
    }

    fn section(&self) -> Section {
        Section { offset: self.offset, label: self.text.trim_end_matches([' ', '{']).to_owned() }
    }
}

fn regex(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("the patterns here are valid")
}

static HEADING: LazyLock<Regex> = LazyLock::new(|| regex(r"^#{1,6} +\S"));
static NUMBERED: LazyLock<Regex> = LazyLock::new(|| regex(r"^ *\d+(\t|\xE2\x86\x92|: |\| )"));
static GREP_LINE: LazyLock<Regex> = LazyLock::new(|| regex(r"^[^\s:]*[./][^\s:]+:\d+:"));
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?x)^(\x20{0,4}|\t)
          ((pub(\(\w+\))?|export|default|async|static|abstract|final|unsafe|const|data)\x20)*
          (fn|func|fun|def|function|class|struct|enum|trait|impl|interface|type|mod|module|namespace)
          (\x20[\w(*$]+\x20?([(<{:=.;]|\*|$|for\b|extends\b|implements\b|struct\b|interface\b|[A-Z])|<)
        | ^(\x20{0,4}|\t)(public|private|protected)\x20[^=;]*[({]
        | ^export\x20(const|let)\x20\w+ | ^const\x20\w+.*=>
        | ^\w[\w:<>*&\x20]*[\x20*&][\w:~]+\([^;]*\)\x20?(const\x20)?\{$ | ^\w+\(\)\x20?\{$
        | ^\x20{0,4}(describe|it|test)\(["'`] | ^(?i:create\x20(table|view|function|index))\x20"#,
    )
});
static EVENT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?x)^\s{0,4}(?i:error|warning|fatal|panic)(\[\w+\]|\x20\w+)?:
        | ^\S+[:)]\x20(-\x20)?(fatal\x20)?(error|warning)\b | ^\S+\.\w+:\d+:\d+:\x20
        | ^(\S+\s+){0,3}\[?(ERROR|FATAL|FAIL|FAILED)\b | \bFAILED$ | \bpanicked\x20at\x20
        | ^[\w.]*(Error|Exception)(:|$) | ^Traceback\x20 | ^Caused\x20by | ^npm\x20(ERR!|error)
        | ^not\x20ok\x20 | ^make.*\*\*\* | \#\#\[(error|group)\] | ^Step\x20\d+/\d+ | ^\$\x20\S
        | ^(={2,}>?|-{4,}|_{4,})\x20\S.*\x20(<?={2,}|-{4,}|_{4,})$
        | ^test\x20result: | \b\d+\x20(passed|failed|passing|failing)\b | ^BUILD\x20[A-Z]+
        | ^\s*Finished\x20",
    )
});

pub fn rows(text: &str) -> Vec<Row> {
    let mut sections = json::sections(text).unwrap_or_else(|| by_lines(text));
    if sections.len() < 2 {
        sections.extend(even_parts(text));
        sections.sort_by_key(|section| section.offset);
        sections.dedup_by_key(|section| section.offset);
    }
    let ends = sections.iter().skip(1).map(|section| section.offset).chain([text.len()]);
    let (mut at, mut passed) = (Cursor::START, 0);
    let row = |(section, end): (&Section, usize)| {
        at = at.after(&text[std::mem::replace(&mut passed, section.offset)..section.offset]);
        let size = tokens::estimate(&text[section.offset..end]);
        Row::new(at, format!("{at}: {} (~{size})\n", excerpt(&section.label, 0, WIDTH)))
    };
    sections.iter().zip(ends).map(row).collect()
}

fn by_lines(text: &str) -> Vec<Section> {
    let lines = lines(text);
    let mostly = |kind| lines.iter().filter(|line| line.is(kind)).count() * 2 > lines.len();
    // A chapter may quote a diff or a listing, and is none.
    let is_chapter = text.starts_with("---\n")
        && lines.iter().any(|line| chapter::heading_label(line.text).is_some());
    if !is_chapter && lines.iter().any(|line| line.text.starts_with("@@")) {
        let files = diff(&lines);
        if !files.is_empty() {
            return files;
        }
    }
    if !is_chapter && mostly(&GREP_LINE) {
        let file = |line: &Line| line.text.split(':').next().unwrap_or_default().to_owned();
        let group = |group: &[Line]| Section {
            offset: group[0].offset,
            label: format!("{} · {}", file(&group[0]), counted(group.len(), "line")),
        };
        let lines: Vec<_> = lines.into_iter().filter(|line| line.is(&GREP_LINE)).collect();
        return lines.chunk_by(|a, b| file(a) == file(b)).map(group).collect();
    }
    landmarks(lines).into_iter().map(|section| with_opening(section, text)).collect()
}

/// The headings of a chapter all look alike, so each is given the line that follows it.
fn with_opening(section: Section, text: &str) -> Section {
    if chapter::heading_label(&section.label).is_none() {
        return section;
    }
    let mut lines = text[section.offset..].lines().skip(1);
    let opening = lines.find(|line| !line.is_empty() && !line.starts_with("```"));
    let heading = section.label.split(" · ").next().unwrap_or_default();
    let label = match opening.filter(|line| !line.starts_with("##")) {
        Some(opening) => format!("{heading}: {}", excerpt(opening, 0, WIDTH)),
        None => heading.to_owned(),
    };
    Section { label, ..section }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let line = |line: &'_ str| line.as_ptr().addr() - text.as_ptr().addr();
    let mut lines: Vec<_> = text.lines().map(|text| Line { offset: line(text), text }).collect();
    if lines.iter().filter(|line| line.is(&NUMBERED)).count() * 2 > lines.len() {
        for line in &mut lines {
            line.text = &line.text[NUMBERED.find(line.text.as_bytes()).map_or(0, |n| n.end())..];
        }
    }
    lines
}

/// Commits, files with their counts of changed lines, and hunks.
fn diff(lines: &[Line]) -> Vec<Section> {
    let (mut sections, mut files, mut in_header) = (Vec::new(), Vec::new(), false);
    for (at, line) in lines.iter().enumerate() {
        let next = lines.get(at + 1).and_then(|next| next.text.strip_prefix("+++ "));
        let new_name = next.filter(|_| line.text.starts_with("--- ") && !in_header);
        let git_name = line.text.strip_prefix("diff --git ").and_then(|n| n.rsplit(" b/").next());
        let patch_name = line.text.strip_prefix("*** ").filter(|rest| rest.contains(" File: "));
        if let Some(name) = git_name.or(new_name).or(patch_name) {
            files.push((sections.len(), 0, 0));
            sections.push(Section { offset: line.offset, label: name.to_owned() });
            in_header = patch_name.is_none();
        } else if line.text.starts_with("@@") {
            sections.push(Section { offset: line.offset, label: format!("  {}", line.text) });
            in_header = false;
        } else if line.text.starts_with("commit ") {
            sections.push(line.section());
        } else if let Some((_, added, removed)) = files.last_mut().filter(|_| !in_header) {
            *added += usize::from(line.text.starts_with('+'));
            *removed += usize::from(line.text.starts_with('-'));
        }
    }
    for (at, added, removed) in &files {
        sections[*at].label += &format!(" +{added} -{removed}");
    }
    if files.is_empty() { Vec::new() } else { sections }
}

/// Headings, definitions, and the failures and totals of a log.
fn landmarks(mut lines: Vec<Line>) -> Vec<Section> {
    let mut fence: Option<&str> = None;
    let mut outside = lines.clone();
    outside.retain(|line| {
        let text = line.text.trim();
        let marks = &text[..text.len() - text.trim_start_matches('`').len()];
        match fence {
            Some(opening) if marks == text && marks.starts_with(opening) => fence = None,
            None if marks.len() >= 3 && !text[marks.len()..].contains('`') => fence = Some(marks),
            _ => {}
        }
        fence.is_none()
    });
    // A lone `#` also opens a comment in many languages.
    let is_markdown = outside.iter().any(|line| line.text.starts_with("##") && line.is(&HEADING))
        || outside.iter().any(|line| line.is(&HEADING))
            && !outside.iter().any(|line| line.is(&DEFINITION));
    if is_markdown {
        lines = outside;
    }
    let is_code = |line: &Line| if is_markdown { line.is(&HEADING) } else { line.is(&DEFINITION) };
    lines.retain(|line| is_code(line) || line.is(&EVENT));
    let repeats = |same: &[Line]| {
        let mut section = same[0].section();
        if same.len() > 1 && !same[0].is(&HEADING) {
            section.label.insert_str(0, &format!("{}× ", same.len()));
        }
        section
    };
    lines.chunk_by(|a, b| a.text == b.text && !a.is(&HEADING)).map(repeats).collect()
}

fn even_parts(text: &str) -> Vec<Section> {
    let size = (text.len() / PARTS).max(SMALLEST_PART);
    let part = |near: usize| {
        let near = text.floor_char_boundary(near);
        let line_start = text[..near].rfind('\n').map_or(0, |end| end + 1);
        let offset = if near - line_start < size / 2 { line_start } else { near };
        let label = text[offset..].trim_start().lines().next().unwrap_or_default();
        Section { offset, label: excerpt(label, 0, WIDTH + 4) }
    };
    (0..text.len()).step_by(size).map(part).collect()
}
