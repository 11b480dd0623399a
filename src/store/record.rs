//! What a commit says about itself. Notices are built from these records alone.
//!
//! Records name each other by path, key or notice id, never by commit id, because removal on
//! request rewrites commits. A later version may add fields, and may never change one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Id;
use crate::conversation::{Copied, Facts, Header, SessionKey, Step, Verdict};
use crate::text::day;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Record {
    Chapter(Box<ChapterRecord>),
    Notice(NoticeRecord),
    Join(JoinRecord),
    Rule(RuleRecord),
    Tombstone(TombstoneRecord),
}

/// A file in a commit's tree. The path is relative to the folder of copies.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StoredFile {
    pub path: String,
    pub blob: Id,
}

/// How far along its path a commit is, itself included, so that adding to it needs no walk.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Depth {
    pub chapters: usize,
    pub plans: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChapterRecord {
    pub title: String,
    #[serde(default)]
    pub summary: String,
    pub session: SessionKey,
    pub file: StoredFile,
    pub depth: Depth,
    /// The spoken entries of the session that are in this chapter, counted from 1.
    pub from: usize,
    pub to: usize,
    pub messages: usize,
    pub requests: usize,
    pub bytes: usize,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub subagent: bool,
    /// The chapter was removed on request, and its file only says so.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub forgotten: bool,
    /// On a session's first chapter: where the session came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// For hosts whose forks are known only by how they open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<Opening>,
    /// Set while the session's parent is absent from the store.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaits: Option<Parent>,
    #[serde(default)]
    pub facts: Facts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earlier: Option<Earlier>,
    /// Set unless the chapter ends with a completed turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<Unfinished>,
    /// The assistant's last line here that starts `PLOT:`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plot: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plans: Vec<PlanEvent>,
    /// The names of the subagents that were started here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<String>,
    /// The project's files that were changed here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub artifacts: Vec<StoredFile>,
}

/// A chapter's time and facts are those of its end. This is what was otherwise before that.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Earlier {
    /// Set if it began on another day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<String>,
}

impl Earlier {
    pub fn of(steps: &[Step]) -> Option<Self> {
        let spoken = || steps.iter().filter(|step| step.entry.kind.is_spoken());
        let times = || spoken().filter_map(|step| step.entry.time);
        let started = times().min().filter(|first| Some(day(*first)) != times().max().map(day));
        let last = steps.last()?.facts.branch.as_ref();
        let branches = spoken().filter_map(|step| step.facts.branch.as_ref());
        let branches = BTreeSet::from_iter(branches.filter(|branch| Some(*branch) != last));
        let this = Self { started, branches: branches.into_iter().cloned().collect() };
        (this != Self::default()).then_some(this)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Opening {
    /// The id of the session's first message, which its forks share.
    pub message: String,
    /// When the session began, which tells a fork from its parent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<Timestamp>,
}

impl Opening {
    pub fn of(header: &Header) -> Option<Self> {
        let Copied::Unmarked { opening } = &header.copied else { return None };
        Some(Self { message: opening.clone(), started: header.started })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Parent {
    /// By the notice's id.
    Notice(String),
    Session(SessionKey),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub parent: Parent,
    /// How many spoken entries open the log as a copy of the parent, and are not archived again.
    #[serde(default)]
    pub copied: usize,
    /// The last of the parent commit's spoken entries that the copy held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_at: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unfinished {
    /// Why the turn ended. `None` while it is open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<String>,
    /// The prompt that began the turn and, if more were typed during it, the last of those.
    pub requests: Vec<Location>,
    /// The line of this chapter on which its last step begins.
    pub last_step: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub path: String,
    pub line: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PlanEvent {
    Proposed {
        title: String,
        tokens: usize,
        text: StoredFile,
        document: StoredFile,
    },
    /// On the newest plan of the path, with the requests that follow it in this chapter.
    Judged {
        verdict: Verdict,
        requests_after: usize,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct NoticeRecord {
    pub title: String,
    pub id: String,
    /// The session that handed off.
    pub parent: SessionKey,
    pub file: StoredFile,
    pub depth: Depth,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub fork: bool,
    /// No plan from before this notice is active after it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub retires_plans: bool,
    /// The child starts in plan mode.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub planning: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub volumes: Vec<StoredFile>,
    /// How many continuations the parent had handed off before, which puts them in order.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub follows: usize,
    /// How the work was left.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checkout: Option<WorktreeStatus>,
}

impl NoticeRecord {
    /// Its title without the `Continuation: ` or `Fork: ` before it.
    pub fn bare_title(&self) -> &str {
        self.title.split_once(": ").map_or(&self.title, |(_, title)| title)
    }
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// What `git status` says of one of the project's worktrees.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorktreeStatus {
    /// `None` if HEAD is detached.
    pub branch: Option<String>,
    /// The start of HEAD's id. `None` before the first commit.
    pub head: Option<String>,
    /// How many files differ from it, and the first of them.
    pub uncommitted: usize,
    pub files: Vec<String>,
}

/// Ties a session that was archived without its parent to that parent: a merge whose first parent
/// is the session's tip, and whose second is where it hangs from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct JoinRecord {
    pub title: String,
    pub session: SessionKey,
    pub parent: Parent,
    pub root: String,
    pub depth: Depth,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RuleRecord {
    pub title: String,
    pub id: String,
    pub file: StoredFile,
}

/// Says what was removed on request, and holds none of it: paths appear only as digests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TombstoneRecord {
    pub title: String,
    pub id: String,
    /// The session that was forgotten, and is not archived again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionKey>,
    /// The chapters, plan documents and notices that a placeholder replaces.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cuts: Vec<Cut>,
    /// For a host whose forks do not mark what they copied: a digest of the family's first message
    /// id, and the second of each prompt. They tell a later fork's copy from its own turns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub opening: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub prompts: Vec<i64>,
    /// Digests of the file names that lose their words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub names: Vec<String>,
    /// For each place that this renames, the one by which tombstones go on naming it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub places: BTreeMap<String, String>,
    /// No person asked for it: it cuts a secret that was caught elsewhere, which vaults may keep.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub automatic: bool,
}

/// Bytes that a marker replaces, counted in the line as it was first archived.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cut {
    pub place: String,
    pub line: usize,
    pub start: usize,
    pub end: usize,
    /// These bytes are a whole value, by which a clone that has them knows it again.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub whole: bool,
}

impl StoredFile {
    /// The folder of the family that the file belongs to.
    pub fn root(&self) -> &str {
        self.path.split('/').next().unwrap_or_default()
    }
}

impl ChapterRecord {
    /// The title, text and document of each plan that was proposed here.
    pub fn proposals(&self) -> impl Iterator<Item = (&String, &StoredFile, &StoredFile)> {
        self.plans.iter().filter_map(|event| match event {
            PlanEvent::Proposed { title, text, document, .. } => Some((title, text, document)),
            PlanEvent::Judged { .. } => None,
        })
    }

    /// Its own file first.
    pub fn stored_files(&self) -> impl Iterator<Item = &StoredFile> {
        let plans = self.proposals().flat_map(|(_, text, document)| [text, document]);
        [&self.file].into_iter().chain(&self.artifacts).chain(plans)
    }
}

impl Record {
    pub fn title(&self) -> &str {
        match self {
            Self::Chapter(chapter) => &chapter.title,
            Self::Notice(notice) => &notice.title,
            Self::Join(join) => &join.title,
            Self::Rule(rule) => &rule.title,
            Self::Tombstone(tombstone) => &tombstone.title,
        }
    }

    pub fn chapter(&self) -> Option<&ChapterRecord> {
        match self {
            Self::Chapter(chapter) => Some(chapter),
            _ => None,
        }
    }

    /// The session whose line this commit is part of.
    pub fn session(&self) -> Option<&SessionKey> {
        match self {
            Self::Chapter(chapter) => Some(&chapter.session),
            Self::Join(join) => Some(&join.session),
            _ => None,
        }
    }

    /// The family's folder, and how far along its path this commit is.
    pub fn position(&self) -> Option<(&str, Depth)> {
        match self {
            Self::Chapter(chapter) => Some((chapter.file.root(), chapter.depth)),
            Self::Notice(notice) => Some((notice.file.root(), notice.depth)),
            Self::Join(join) => Some((&join.root, join.depth)),
            Self::Rule(_) | Self::Tombstone(_) => None,
        }
    }

    /// Every file that this commit adds or cites, its own first.
    pub fn stored_files(&self) -> Vec<&StoredFile> {
        match self {
            Self::Chapter(chapter) => chapter.stored_files().collect(),
            Self::Notice(notice) => [&notice.file].into_iter().chain(&notice.volumes).collect(),
            Self::Rule(rule) => vec![&rule.file],
            Self::Join(_) | Self::Tombstone(_) => Vec::new(),
        }
    }

    /// The same files, to change.
    pub fn stored_files_mut(&mut self) -> Vec<&mut StoredFile> {
        match self {
            Self::Chapter(chapter) => {
                let plans = chapter.plans.iter_mut().flat_map(|event| match event {
                    PlanEvent::Proposed { text, document, .. } => vec![text, document],
                    PlanEvent::Judged { .. } => Vec::new(),
                });
                [&mut chapter.file].into_iter().chain(&mut chapter.artifacts).chain(plans).collect()
            }
            Self::Notice(notice) => {
                [&mut notice.file].into_iter().chain(&mut notice.volumes).collect()
            }
            Self::Rule(rule) => vec![&mut rule.file],
            Self::Join(_) | Self::Tombstone(_) => Vec::new(),
        }
    }

    /// Every field whose words come from the conversation. Tombstones count on this order.
    pub fn prose_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Chapter(chapter) => {
                let plans = chapter.plans.iter_mut().filter_map(|event| match event {
                    PlanEvent::Proposed { title, .. } => Some(title),
                    PlanEvent::Judged { .. } => None,
                });
                let stopped = chapter.unfinished.as_mut().and_then(|turn| turn.stopped.as_mut());
                let facts = [&mut chapter.facts.title, &mut chapter.facts.branch];
                [&mut chapter.title, &mut chapter.summary]
                    .into_iter()
                    .chain(plans)
                    .chain(&mut chapter.plot)
                    .chain(stopped)
                    .chain(&mut chapter.files)
                    .chain(facts.into_iter().flatten())
                    .chain(chapter.earlier.iter_mut().flat_map(|earlier| &mut earlier.branches))
                    .collect()
            }
            Self::Notice(NoticeRecord { title, checkout, .. }) => {
                let names =
                    checkout.iter_mut().flat_map(|it| it.branch.iter_mut().chain(&mut it.files));
                std::iter::once(title).chain(names).collect()
            }
            Self::Join(JoinRecord { title, .. }) | Self::Rule(RuleRecord { title, .. }) => {
                vec![title]
            }
            Self::Tombstone(_) => Vec::new(),
        }
    }

    /// Those fields, each starting a line.
    pub fn prose(&self) -> String {
        self.clone().prose_mut().into_iter().map(std::mem::take).collect::<Vec<_>>().join("\n")
    }
}
