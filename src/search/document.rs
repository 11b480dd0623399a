//! What search knows of a stored file: its kind, where it came from, and which words count.

use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::chapter;
use crate::conversation::SessionKey;
use crate::store::record::{PlanEvent, Record, StoredFile};
use crate::words::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Chapter,
    Artifact,
    Plan,
    Rule,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Chapter, Self::Artifact, Self::Plan, Self::Rule];

    pub fn name(self) -> &'static str {
        match self {
            Self::Chapter => "chapter",
            Self::Artifact => "artifact",
            Self::Plan => "plan",
            Self::Rule => "rule",
        }
    }

    /// The offset at which the front matter, if there is any, has ended.
    pub fn body_start(self, text: &str) -> usize {
        const CLOSE: &str = "\n---\n";
        let has_front_matter = self != Self::Artifact && text.starts_with("---\n");
        has_front_matter.then(|| text.find(CLOSE)).flatten().map_or(0, |at| at + CLOSE.len())
    }

    /// Each word with its offset. A word's position in the index is its place in this order.
    /// A chapter's own headings are left out, but for the speaker's or tool's name.
    pub fn words(self, text: &str) -> impl Iterator<Item = (usize, &str)> {
        self.searched_stretches(text).into_iter().flat_map(move |stretch| {
            let offset = stretch.as_ptr().addr() - text.as_ptr().addr();
            words(stretch).map(move |(at, word)| (offset + at, word))
        })
    }

    fn searched_stretches(self, text: &str) -> Vec<&str> {
        let (mut stretches, mut start) = (Vec::new(), 0);
        let scanned = if self == Self::Chapter { text } else { "" };
        for at in memchr::memchr_iter(b'#', scanned.as_bytes()) {
            if (at == 0 || text[..at].ends_with('\n'))
                && let Some(line) = text[at..].split('\n').next()
                && let Some(label) = chapter::heading_label(line)
            {
                stretches.extend([&text[start..at], label]);
                start = at + line.len();
            }
        }
        stretches.push(&text[start..]);
        stretches
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let kind = Self::ALL.into_iter().find(|kind| kind.name() == name);
        kind.ok_or_else(|| format!("the kinds are {}", Self::ALL.map(Self::name).join(", ")))
    }
}

/// The commit or the pin that holds a file.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Source {
    pub session: Option<SessionKey>,
    pub time: Option<Timestamp>,
    pub title: String,
    /// The path of the chapter, if the commit is one.
    pub chapter: Option<String>,
    /// The project's files that the chapter changed.
    pub changed: Vec<String>,
}

impl Source {
    pub fn of(record: &Record, time: Timestamp) -> Self {
        Self {
            session: record.session().cloned(),
            time: Some(time),
            title: record.title().to_owned(),
            chapter: record.chapter().map(|chapter| chapter.file.path.clone()),
            changed: record.chapter().map(|chapter| chapter.files.clone()).unwrap_or_default(),
        }
    }
}

/// The files of a commit, each with its kind if it is searched. Notices only repeat what chapters
/// say, and a plan's artifact what its document does.
pub fn files(record: &Record) -> Vec<(&StoredFile, Option<Kind>)> {
    let kind = |file: &StoredFile| match record {
        Record::Chapter(chapter) if *file == chapter.file => Some(Kind::Chapter),
        Record::Chapter(chapter) => {
            let in_plan = chapter.plans.iter().find_map(|event| match event {
                PlanEvent::Proposed { document, .. } if document == file => Some(Some(Kind::Plan)),
                PlanEvent::Proposed { text, .. } if text == file => Some(None),
                _ => None,
            });
            in_plan.unwrap_or(Some(Kind::Artifact))
        }
        Record::Rule(_) => Some(Kind::Rule),
        _ => None,
    };
    record.stored_files().into_iter().map(|file| (file, kind(file))).collect()
}

/// The kind of a file that is kept on this machine only, if it is searched.
pub fn pinned_kind(path: &str) -> Option<Kind> {
    path.split('/').find_map(|folder| match folder {
        "artifacts" => Some(Kind::Artifact),
        chapter::names::SESSION_RULES => Some(Kind::Rule),
        _ => None,
    })
}

/// A blob as text to search. Images and the like have none.
pub fn text_of(file: &StoredFile, blob: Vec<u8>) -> String {
    let is_text_file = file.path.ends_with(".txt") || file.path.ends_with(".md");
    String::from_utf8(blob).unwrap_or_else(|failure| match failure.as_bytes() {
        bytes if !is_text_file && bytes.contains(&0) => String::new(),
        bytes => String::from_utf8_lossy(bytes).into_owned(),
    })
}
