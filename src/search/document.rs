//! What search knows of a stored file: its kind, and where it came from.

use std::str::FromStr;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::chapter;
use crate::conversation::SessionKey;
use crate::store::record::{Earlier, PlanEvent, Record, StoredFile};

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
    /// The project's branch at the time.
    pub branch: Option<String>,
    pub earlier: Earlier,
    pub subagent: bool,
}

impl Source {
    pub fn of(record: &Record, time: Timestamp) -> Self {
        Self {
            session: record.session().cloned(),
            time: Some(time),
            title: record.title().to_owned(),
            chapter: record.chapter().map(|chapter| chapter.file.path.clone()),
            changed: record.chapter().map(|chapter| chapter.files.clone()).unwrap_or_default(),
            branch: record.chapter().and_then(|chapter| chapter.facts.branch.clone()),
            earlier: record.chapter().and_then(|it| it.earlier.clone()).unwrap_or_default(),
            subagent: record.chapter().is_some_and(|chapter| chapter.subagent),
        }
    }
}

/// Turns that wait for their chapter, written out as one. No commit holds it.
pub struct WaitingPage {
    /// Of its readable copy, as a stored file's.
    pub path: String,
    pub markdown: String,
    pub source: Source,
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
