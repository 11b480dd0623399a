//! Writes a chapter as Markdown. Every text appears byte for byte: fenced if need be, never escaped.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::Chapter;
use super::names::FOLDER;
use super::syntax::{self, OpenCalls, SEPARATOR, word};
use crate::conversation::{Citation, Content, Entry, Kind, Part, SessionKey, Slot};
use crate::fields;

/// The Markdown, and the line on which each entry begins.
pub fn render(chapter: &Chapter) -> (String, Vec<usize>) {
    let mut out = front_matter(&chapter.front);
    const HEADING_BYTES: usize = 128;
    out.reserve(chapter.entries.iter().map(|entry| HEADING_BYTES + entry.bytes()).sum());
    let (mut lines, mut counted, mut line) = (Vec::new(), 0, 1);
    let mut open_calls = OpenCalls::default();
    for entry in &chapter.entries {
        out.push('\n');
        line += memchr::memchr_iter(b'\n', &out.as_bytes()[counted..]).count();
        counted = out.len();
        lines.push(line);
        write_heading(&mut out, entry, &open_calls);
        write_body(&mut out, entry);
        open_calls.note(entry.kind, entry.call.as_ref());
    }
    (out, lines)
}

/// A plan as a document of its own. It holds no verdict, because that can come later.
pub fn render_plan(title: &str, session: &SessionKey, chapter: usize, text: &str) -> String {
    let front = serde_json::json!({"plan": title, "chapter": chapter, "session": session.name(), "host": session.host});
    format!("{}\n{text}\n", front_matter(&front))
}

fn front_matter(front: &impl Serialize) -> String {
    let front = serde_json::to_value(front).expect("front matter is plain data");
    format!("---\n{}---\n", fields::write(front.as_object().into_iter().flatten()))
}

fn write_heading(out: &mut String, entry: &Entry, open_calls: &OpenCalls) {
    let (_, heading) =
        syntax::HEADINGS.iter().find(|(kind, _)| *kind == entry.kind).expect("every kind has one");
    out.push_str(heading);
    if let Some(label) = &entry.label {
        out.extend([" ", &word(label)]);
    }
    let implied_id = open_calls.oldest().filter(|_| entry.kind == Kind::Result);
    let id = (entry.call.as_ref() != implied_id).then(|| match &entry.call {
        Some(id) => format!("{}{}", syntax::ID, word(id)),
        None => syntax::NO_ID.to_owned(),
    });
    let attributes = [
        entry.time.map(|time| time.to_string()),
        entry.error.then(|| syntax::ERROR.to_owned()),
        entry.cut_by_host.then(|| syntax::CUT_BY_HOST.to_owned()),
        entry.rewound.then(|| syntax::REWOUND.to_owned()),
        left_out(entry).map(|bytes| format!("{bytes}{}", syntax::LEFT_OUT)),
        id,
    ];
    for attribute in attributes.into_iter().flatten() {
        out.extend([SEPARATOR, &attribute]);
    }
    out.push('\n');
}

fn left_out(entry: &Entry) -> Option<usize> {
    match entry.parts.first()?.content {
        Content::LeftOut(bytes) => Some(bytes),
        _ => None,
    }
}

fn write_body(out: &mut String, entry: &Entry) {
    let parts = &entry.parts[usize::from(left_out(entry).is_some())..];
    if let [Part { slot: Slot::Text, content: Content::Text(text) }] = parts
        && syntax::is_prose(entry.kind)
        && syntax::is_safe_bare(text)
    {
        return out.extend(["\n", text, "\n"]);
    }
    if !parts.is_empty() {
        out.push('\n');
    }
    for part in parts {
        write_part(out, part);
    }
}

fn write_part(out: &mut String, part: &Part) {
    let name = |path: &str| {
        if path.is_empty() { syntax::WHOLE_INPUT.to_owned() } else { word(path).into_owned() }
    };
    match (&part.slot, &part.content) {
        (Slot::Text, Content::Text(text)) => return write_fenced(out, "", text),
        (Slot::Text, _) => out.extend([syntax::TEXT, ":"]),
        (Slot::Argument(path), _) => out.extend(["- ", &name(path), ":"]),
        (Slot::Literal(path), _) => out.extend(["- ", &name(path), " ="]),
        (Slot::Media(media_type), _) => out.extend([syntax::MEDIA, &word(media_type), ":"]),
        (Slot::Citations, _) => out.extend([syntax::CITATIONS, ":"]),
        (Slot::Original, _) => out.extend([syntax::ORIGINAL, ":"]),
    }
    match &part.content {
        Content::Text(text) if fits_code_span(text) => out.extend([" `", text, "`\n"]),
        Content::Text(text) => {
            out.push('\n');
            write_fenced(out, "", text);
        }
        Content::Bytes(bytes) => {
            out.push('\n');
            write_fenced(out, syntax::BASE64, &BASE64_STANDARD.encode(bytes));
        }
        Content::Cited(citation) => write_citation(out, citation),
        Content::LeftOut(bytes) => out.push_str(&format!(" {bytes}{}\n", syntax::LEFT_OUT)),
    }
}

fn fits_code_span(text: &str) -> bool {
    !text.is_empty() && !text.contains(|c: char| c == '`' || c.is_control())
}

fn write_citation(out: &mut String, citation: &Citation) {
    let paths: Vec<_> = citation.paths.iter().map(|path| format!("`{FOLDER}/{path}`")).collect();
    out.push_str(&format!(" {}{}{}", citation.bytes, syntax::STORED_AT, paths.join(" + ")));
    if citation.head.is_empty() {
        return out.push('\n');
    }
    out.extend([syntax::BEGINS, "\n"]);
    write_fenced(out, "", &citation.head);
}

fn write_fenced(out: &mut String, info: &str, text: &str) {
    let runs = text.as_bytes().split(|byte| *byte != b'`').map(<[u8]>::len);
    let longest_run = if text.contains("```") { runs.max().unwrap_or(0) } else { 0 };
    let fence = "`".repeat(longest_run.max(2) + 1);
    out.extend([&fence, info, "\n", text, "\n", &fence, "\n"]);
}
