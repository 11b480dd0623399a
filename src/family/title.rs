//! A session's title, which is the same in every list, page and notice.

use crate::chapter::label;
use crate::store::record::ChapterRecord;
use crate::text::{one_line, shorten};

const LONGEST: usize = 100;

/// The host's title for the session, else the first title among its own `chapters` that names a subject.
pub fn title(chapters: &[&ChapterRecord]) -> String {
    let named = chapters.last().and_then(|last| last.facts.title.as_deref());
    // A host may title a child after the first line of its notice, or a session after a command.
    let named =
        named.map(|it| it.trim_start_matches(['#', ' ']).trim_start_matches("Continuation: "));
    let named = named.filter(|title| !title.is_empty() && !title.starts_with('/'));
    let extracted = || chapters.iter().map(|chapter| chapter.title.as_str());
    let title = named.or_else(|| extracted().find(|title| label::names_a_subject(title)));
    shorten(&one_line(title.or_else(|| extracted().next()).unwrap_or_default()), LONGEST)
}
