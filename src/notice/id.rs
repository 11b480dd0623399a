//! A notice's id, and finding it again in the opening of a child.
//!
//! The id is a hash of the notice, so an unedited notice is known for one on any machine. It is
//! written in decimal because eighteen digits are always six tokens, whichever they are.

use std::ops::Range;

use sha2::{Digest, Sha256};

pub const OPENING: &str = "# Continuation: ";
pub const CHECKPOINT_OPENING: &str = "# Checkpoint: ";
const LEAD: &str = "/. Notice ";
const DIGITS: usize = 18;

/// What ends a notice whose id is not yet known, at the same cost.
pub(super) fn placeholder() -> String {
    ending(&"0".repeat(DIGITS))
}

pub(super) fn ending(id: &str) -> String {
    format!("{LEAD}{id}.\n")
}

/// `body` is the notice up to its ending. Two notices can read alike and yet hand different things
/// down, so the last digit holds `flags`.
pub(super) fn of(body: &str, flags: [bool; 3]) -> String {
    let hash = u64::from_be_bytes(Sha256::digest(body)[..8].try_into().expect("eight bytes"));
    let flags = flags.into_iter().fold(0, |digit, flag| digit * 2 + u8::from(flag));
    format!("{:017}{flags}", hash % 10_u64.pow(17))
}

#[derive(Debug, PartialEq)]
pub struct Found<'a> {
    pub id: &'a str,
    /// Where the notice stands, if it is there whole and unedited.
    pub whole: Option<Range<usize>>,
}

/// The first notice that `text` holds or cites.
pub fn find(text: &str) -> Option<Found<'_>> {
    let ids = |lead: &'static str| {
        text.match_indices(lead).filter_map(move |(at, _)| {
            let rest = &text[at + lead.len()..];
            let id =
                rest.get(..DIGITS).filter(|id| id.bytes().all(|byte| byte.is_ascii_digit()))?;
            rest[DIGITS..].starts_with('.').then_some((at, id))
        })
    };
    // A handoff note may quote another notice, so one that proves itself beats one that comes first.
    let proven = |(at, id): (usize, &str)| {
        let mut starts = text[..at].match_indices(OPENING).map(|(start, _)| start).take(8);
        let start = starts
            .find(|start| of(&text[*start..at], [false; 3])[..DIGITS - 1] == id[..DIGITS - 1])?;
        Some(start..at + ending(id).trim_end().len())
    };
    let whole = ids(LEAD)
        .filter(|(at, _)| !is_quoted(text, *at))
        .take(8)
        .filter_map(|found| Some((found.1, proven(found)?)))
        .min_by_key(|(_, range)| range.start);
    match whole {
        Some((id, range)) => Some(Found { id, whole: Some(range) }),
        // An edited notice may quote an older one's id before its own.
        None => (ids("Notice ").chain(ids("/notices/")))
            .min_by_key(|(at, _)| (is_quoted(text, *at), *at))
            .map(|(_, id)| Found { id, whole: None }),
    }
}

/// Where the first notice or checkpoint in `text` stands, even one that was edited.
pub fn extent(text: &str) -> Option<Range<usize>> {
    let start =
        [OPENING, CHECKPOINT_OPENING].iter().filter_map(|opening| text.find(opening)).min()?;
    let last_line = start + text[start..].rfind("\nAncestry: root ")? + 1;
    Some(start..text[last_line..].find('\n').map_or(text.len(), |end| last_line + end))
}

fn is_quoted(text: &str, at: usize) -> bool {
    let near = &text.as_bytes()[at.saturating_sub(4096)..at];
    near.rsplit(|byte| *byte == b'\n').next().is_some_and(|line| line.starts_with(b">"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn notice(note: &str) -> (String, String) {
        let body = format!("{OPENING}Retries\n\n{note}\n\narchive under .dsh-chapters");
        let id = of(&body, [true, false, true]);
        (body + &ending(&id), id)
    }

    #[test]
    fn a_notice_is_told_from_what_was_typed_around_it() {
        let (text, id) = notice(&notice("an older one").0);
        let typed = format!("Read this:\n{text}Then go on.");
        assert_eq!(find(&typed), Some(Found { id: &id, whole: Some(11..10 + text.len()) }));
    }

    #[test]
    fn an_edited_or_cited_notice_still_gives_its_id() {
        let (text, id) = notice("as written");
        for text in
            [text.replace("written", "edited"), format!("see .dsh-chapters/r/notices/{id}.md")]
        {
            assert_eq!(find(&text), Some(Found { id: &id, whole: None }));
        }
        let (text, id) = notice("> read r/notices/111111111111111111.md");
        assert_eq!(find(&text.replace("Retries", "Edited")).unwrap().id, id);
        assert_eq!(find("Notice 12345."), None);
    }
}
