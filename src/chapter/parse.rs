//! Reads back exactly what `render` wrote.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::Chapter;
use super::names::FOLDER;
use super::syntax::{self, OpenCalls, SEPARATOR, split_word};
use crate::conversation::{Citation, Content, Entry, Kind, Part, Slot};
use crate::error::{Error, Result};
use crate::fields;

/// The chapter, and the line on which each of its entries begins.
pub fn parse(markdown: &str) -> Result<(Chapter, Vec<usize>)> {
    let mut parser = Parser { rest: markdown, next: first_line(markdown), line: 0 };
    parser
        .chapter()
        .ok_or_else(|| Error::damaged(format!("a chapter is malformed at line {}", parser.line)))
}

struct Parser<'a> {
    rest: &'a str,
    /// The first line of `rest`.
    next: &'a str,
    /// The number of the line last taken.
    line: usize,
}

impl<'a> Parser<'a> {
    fn chapter(&mut self) -> Option<(Chapter, Vec<usize>)> {
        (self.take_line()? == "---").then_some(())?;
        let fields = fields::read::<Value>(self.take_until(|line| line == "---"))?;
        let front = serde_json::from_value(Value::from_iter(fields)).ok()?;
        self.take_line()?;
        let (mut entries, mut lines, mut open_calls) =
            (Vec::new(), Vec::new(), OpenCalls::default());
        while self.skip_blank_lines().is_some() {
            let mut entry = heading(self.take_line()?, &open_calls)?;
            lines.push(self.line);
            self.body(&mut entry)?;
            open_calls.note(entry.kind, entry.call.as_ref());
            entries.push(entry);
        }
        Some((Chapter { front, entries }, lines))
    }

    fn body(&mut self, entry: &mut Entry) -> Option<()> {
        while let Some(line) =
            self.skip_blank_lines().filter(|line| syntax::heading(line).is_none())
        {
            let part = if line.starts_with("```") {
                Part { slot: Slot::Text, content: self.fenced()? }
            } else if line.starts_with('>') || !syntax::is_prose(entry.kind) {
                self.introduced_part()?
            } else {
                Part::text(self.take_until(|line| syntax::heading(line).is_some()).trim_end())
            };
            entry.parts.push(part);
        }
        Some(())
    }

    fn introduced_part(&mut self) -> Option<Part> {
        let (slot, value) = slot(self.take_line()?)?;
        let content = match value.strip_prefix(' ') {
            None => self.fenced()?,
            Some(span) if span.starts_with('`') => {
                Content::Text(span[1..].strip_suffix('`')?.to_owned())
            }
            Some(value) => match value.strip_suffix(syntax::LEFT_OUT) {
                Some(bytes) => Content::LeftOut(bytes.parse().ok()?),
                None => Content::Cited(self.citation(value)?),
            },
        };
        Some(Part { slot, content })
    }

    fn citation(&mut self, value: &str) -> Option<Citation> {
        let (bytes, paths) = value.split_once(syntax::STORED_AT)?;
        let (paths, head) = match paths.strip_suffix(syntax::BEGINS) {
            None => (paths, String::new()),
            Some(paths) => match self.fenced()? {
                Content::Text(head) => (paths, head),
                _ => return None,
            },
        };
        let in_store = |path: &str| {
            Some(path.trim_matches('`').strip_prefix(FOLDER)?.strip_prefix('/')?.to_owned())
        };
        Some(Citation {
            paths: paths.split(" + ").map(in_store).collect::<Option<_>>()?,
            bytes: bytes.parse().ok()?,
            head,
        })
    }

    fn fenced(&mut self) -> Option<Content> {
        let opening = self.take_line()?;
        let info = opening.trim_start_matches('`');
        let fence = &opening[..opening.len() - info.len()];
        let text = self.take_until(|line| line == fence).strip_suffix('\n')?;
        self.take_line()?;
        match info {
            "" => Some(Content::Text(text.to_owned())),
            syntax::BASE64 => BASE64_STANDARD.decode(text).ok().map(Content::Bytes),
            _ => None,
        }
    }

    fn peek_line(&self) -> Option<&'a str> {
        (!self.rest.is_empty()).then_some(self.next)
    }

    fn take_line(&mut self) -> Option<&'a str> {
        let line = self.peek_line()?;
        self.rest = self.rest.get(line.len() + 1..).unwrap_or_default();
        self.next = first_line(self.rest);
        self.line += 1;
        Some(line)
    }

    fn take_until(&mut self, stops: impl Fn(&str) -> bool) -> &'a str {
        let start = self.rest;
        while self.peek_line().is_some_and(|line| !stops(line)) {
            self.take_line();
        }
        &start[..start.len() - self.rest.len()]
    }

    /// Gives the next line that is not blank, without taking it.
    fn skip_blank_lines(&mut self) -> Option<&'a str> {
        self.take_until(|line| !line.is_empty());
        self.peek_line()
    }
}

fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).unwrap_or(text.len())]
}

fn heading(line: &str, open_calls: &OpenCalls) -> Option<Entry> {
    let (kind, mut rest) = syntax::heading(line)?;
    let mut entry = Entry::new(kind, Vec::new());
    entry.call = open_calls.oldest().filter(|_| kind == Kind::Result).cloned();
    if !rest.is_empty() && !rest.starts_with(SEPARATOR) {
        let (label, after) = split_word(&rest[1..])?;
        (entry.label, rest) = (Some(label), after);
    }
    while let Some(attributes) = rest.strip_prefix(SEPARATOR) {
        if let Some(id) = attributes.strip_prefix(syntax::ID) {
            let (id, after) = split_word(id)?;
            (entry.call, rest) = (Some(id), after);
            continue;
        }
        let attribute;
        (attribute, rest) =
            attributes.split_at(attributes.find(SEPARATOR).unwrap_or(attributes.len()));
        match (attribute, attribute.strip_suffix(syntax::LEFT_OUT)) {
            (syntax::NO_ID, _) => entry.call = None,
            (syntax::ERROR, _) => entry.error = true,
            (syntax::CUT_BY_HOST, _) => entry.cut_by_host = true,
            (syntax::REWOUND, _) => entry.rewound = true,
            (_, Some(bytes)) => entry
                .parts
                .push(Part { slot: Slot::Text, content: Content::LeftOut(bytes.parse().ok()?) }),
            (time, None) => entry.time = Some(time.parse().ok()?),
        }
    }
    rest.is_empty().then_some(entry)
}

/// The slot that a line introduces, and what follows its `:` or `=`.
fn slot(line: &str) -> Option<(Slot, &str)> {
    let (slot, rest) = if let Some(argument) = line.strip_prefix("- ") {
        let whole_input =
            argument.strip_prefix(syntax::WHOLE_INPUT).map(|rest| (String::new(), rest));
        let (path, rest) = whole_input.or_else(|| split_word(argument))?;
        if let Some(value) = rest.strip_prefix(" =") {
            return Some((Slot::Literal(path), value));
        }
        (Slot::Argument(path), rest)
    } else if let Some(media) = line.strip_prefix(syntax::MEDIA) {
        split_word(media).map(|(media_type, rest)| (Slot::Media(media_type), rest))?
    } else if let Some(rest) = line.strip_prefix(syntax::ORIGINAL) {
        (Slot::Original, rest)
    } else if let Some(rest) = line.strip_prefix(syntax::CITATIONS) {
        (Slot::Citations, rest)
    } else {
        (Slot::Text, line.strip_prefix(syntax::TEXT)?)
    };
    Some((slot, rest.strip_prefix(':')?))
}
