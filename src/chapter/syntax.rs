//! The few marks that give a chapter its structure, shared by the writer and the parser.

use std::borrow::Cow;
use std::collections::VecDeque;

use crate::conversation::Kind;

pub const HEADINGS: [(Kind, &str); 13] = [
    (Kind::Human, "## Human"),
    (Kind::Assistant, "## Assistant"),
    (Kind::Report, "## Report"),
    (Kind::Summary, "## Host-summary"),
    (Kind::Goal, "### Host-goal"),
    (Kind::Tasks, "### Host-tasks"),
    (Kind::Reasoning, "### Reasoning"),
    (Kind::Call, "### Call"),
    (Kind::Result, "### Result"),
    (Kind::Subagent, "### Subagent"),
    (Kind::Injected, "### Injected"),
    (Kind::Raw, "### Unrecognised"),
    (Kind::Remark, "### Remark"),
];

pub const SEPARATOR: &str = " · ";
pub const ID: &str = "id ";
pub const NO_ID: &str = "no id";
pub const ERROR: &str = "error";
pub const CUT_BY_HOST: &str = "cut by the host";
pub const REWOUND: &str = "rewound";
pub const LEFT_OUT: &str = " bytes left out";

pub const WHOLE_INPUT: &str = "(input)";
pub const TEXT: &str = "> Text";
pub const MEDIA: &str = "> Attached ";
pub const ORIGINAL: &str = "> Original";
pub const CITATIONS: &str = "> Citations";
pub const STORED_AT: &str = " bytes, whole at ";
pub const BEGINS: &str = ", beginning:";
pub const BASE64: &str = "base64";

/// The kind that a heading line opens, and the rest of that line.
pub fn heading(line: &str) -> Option<(Kind, &str)> {
    if !line.starts_with("##") {
        return None;
    }
    HEADINGS.iter().find_map(|(kind, heading)| {
        let rest = line.strip_prefix(heading)?;
        (rest.is_empty() || rest.starts_with(' ')).then_some((*kind, rest))
    })
}

/// The speaker's or tool's name in an entry's heading, which may be empty. `None` for other lines.
pub fn heading_label(line: &str) -> Option<&str> {
    let label = heading(line)?.1.split(SEPARATOR).next()?.trim_start();
    (!label.contains(' ')).then_some(label)
}

/// Kinds whose text is written for people, and so reads best outside a fence.
pub fn is_prose(kind: Kind) -> bool {
    use Kind::{Assistant, Goal, Human, Reasoning, Remark, Report, Summary};
    matches!(kind, Human | Assistant | Report | Reasoning | Remark | Summary | Goal)
}

fn is_word_character(character: char) -> bool {
    matches!(character, '_' | '-' | '.' | '/' | '@' | '$' | '[' | ']' | '+')
        || character.is_alphanumeric()
}

/// A name as it stands when that is unambiguous, else as a JSON string.
pub fn word(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(is_word_character) {
        return text.into();
    }
    serde_json::Value::from(text).to_string().into()
}

/// Takes a [`word`] off the front of `text`.
pub fn split_word(text: &str) -> Option<(String, &str)> {
    if text.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(text).into_iter();
        return Some((strings.next()?.ok()?, &text[strings.byte_offset()..]));
    }
    let (word, rest) = text.split_at(text.find(|c| !is_word_character(c)).unwrap_or(text.len()));
    (!word.is_empty()).then(|| (word.to_owned(), rest))
}

/// Calls that await a result. A result that answers the oldest need not repeat its id.
#[derive(Default)]
pub struct OpenCalls(VecDeque<String>);

impl OpenCalls {
    pub fn oldest(&self) -> Option<&String> {
        self.0.front()
    }

    pub fn note(&mut self, kind: Kind, id: Option<&String>) {
        match (kind, id) {
            (Kind::Call, Some(id)) => self.0.push_back(id.clone()),
            (Kind::Result, Some(id)) => {
                if let Some(at) = self.0.iter().position(|open| open == id) {
                    self.0.remove(at);
                }
            }
            (Kind::Human, _) => self.0.clear(),
            _ => {}
        }
    }
}

/// Whether `text` can stand outside a fence: nothing in it can be taken for the chapter's own
/// structure, by the parser or by a reader, and nothing in it spills over what follows on a forge.
pub fn is_safe_bare(text: &str) -> bool {
    let trimmed = !text.is_empty() && text.trim() == text;
    if !trimmed || has_control_character(text) || text.starts_with('>') || text.starts_with("```") {
        return false;
    }
    let mut fence_indent = None;
    for line in text.split('\n') {
        let content = line.trim_start_matches(' ');
        let indent = line.len() - content.len();
        match (fence_indent, content.strip_prefix("```")) {
            _ if resembles_heading(line) => return false,
            (None, Some(info)) if !info.contains('`') => fence_indent = Some(indent),
            (Some(opened), Some("")) if opened == indent => fence_indent = None,
            (_, Some(_)) => return false,
            (Some(opened), None) if indent < opened && !content.is_empty() => return false,
            (None, None) if content.starts_with("~~~") || holds_markup(content) => return false,
            _ => {}
        }
    }
    fence_indent.is_none()
}

/// Other than a newline or a tab.
fn has_control_character(text: &str) -> bool {
    // With no early exit, this is tested many bytes at a time. U+0080 to U+009F begin with 0xc2.
    let may_begin_one = |byte| matches!(byte, ..b'\t' | 0x0b..b' ' | 0x7f | 0xc2);
    text.bytes().fold(false, |found, byte| found | may_begin_one(byte))
        && text.contains(|c: char| c.is_control() && c != '\n' && c != '\t')
}

fn resembles_heading(line: &str) -> bool {
    let words = line.trim_start_matches(|c: char| !c.is_alphabetic());
    let has_hashes = line[..line.len() - words.len()].contains('#');
    HEADINGS
        .iter()
        .filter_map(|(_, heading)| words.strip_prefix(heading["## ".len()..].trim_ascii_start()))
        .any(|rest| {
            let ends_there = rest.trim().is_empty() || rest.starts_with(SEPARATOR);
            ends_there || has_hashes && !rest.starts_with(char::is_alphanumeric)
        })
}

/// A forge hides HTML tags and comments, and an unclosed one hides what follows too.
fn holds_markup(line: &str) -> bool {
    let opens_tag =
        |after: &str| after.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?".contains(c));
    line.contains('<')
        && line
            .split('`')
            .step_by(2)
            .any(|outside_code| outside_code.split('<').skip(1).any(opens_tag))
}
