//! What the host keeps outside the log: attached images, and the whole of results that it cut.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::record::Attachment;
use crate::conversation::{Entry, Event, Part};
use crate::hosts::{blocks, files};

const OBJECTS: &str = "attachments/v1/objects";

/// The host's notes that it cut a result, with the paths that they give for the whole.
static CUT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?m)^\[(?:output truncated|some output was dropped from memory); full output: (.+)\]$",
        r"|^\(.*Full [a-z]+ result stored at: (.+?)\. Use .*\)$"
    ))
    .expect("a valid pattern")
});

pub fn attachment(log: &Path, file: Attachment, events: &mut Vec<Event>) -> Option<Part> {
    let id = &file.attachment_id;
    let digest = id.strip_prefix("sha256:").filter(|digest| is_digest(digest));
    let path = digest.and_then(|digest| {
        let object = Path::new(OBJECTS).join(&digest[..2]).join(digest);
        let homes = log.ancestors().skip(1).take(4);
        homes.map(|home| home.join(&object)).find(|path| path.exists())
    });
    let Some(path) = path else {
        events.push(Event::Warning(format!("the attached file {id} is not beside the log")));
        return None;
    };
    let media_type = file.media_type.unwrap_or_else(|| blocks::UNKNOWN_MEDIA.into());
    Some(Part::media(media_type, files::side_file(&path, events)?))
}

pub fn is_attachment(path: &Path) -> bool {
    path.ancestors().take(4).any(|folder| folder.ends_with("attachments/v1"))
}

fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Marks a result that the host cut, and adds the temporary files that still hold the rest.
pub fn restore_spills(result: &mut Entry, events: &mut Vec<Event>) {
    let noted =
        |text: &&str| text.contains("; full output: ") || text.contains(" result stored at: ");
    let mut named: Vec<String> = (result.texts().filter(noted))
        .flat_map(|text| CUT.captures_iter(text))
        .flat_map(|note| note.extract::<1>().1[0].split(", ").map(str::to_owned))
        .collect();
    named.sort();
    named.dedup();
    result.cut_by_host = !named.is_empty();
    // Links and `..` are resolved first, so that the shape is that of the file really read.
    let spills = named.iter().filter_map(|path| dunce::canonicalize(path).ok());
    for spill in spills.filter(|path| is_spill(path)) {
        result.parts.extend(files::side_file(&spill, events).map(Part::original));
    }
}

fn is_spill(path: &Path) -> bool {
    let shaped = |prefixes: &[&str], extension: &str| {
        let mut names = path.iter().rev().map(|name| name.to_str().unwrap_or_default());
        path.extension().is_some_and(|actual| actual == extension)
            && prefixes.iter().all(|start| names.next().is_some_and(|name| name.starts_with(start)))
    };
    shaped(&["dsh-subprocess-", "dsh-subprocess-"], "log")
        || shaped(&["", "session-", "dsh-spill-"], "txt")
}
