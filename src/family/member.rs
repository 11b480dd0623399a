//! One row of the family tree.

use jiff::Timestamp;
use serde::Serialize;

use crate::conversation::SessionKey;
use crate::store::Commit;
use crate::store::record::{ChapterRecord, StoredFile};
use crate::text::{counted, one_line, size};

/// One branch of a session, or a notice that no archived session has taken up.
pub struct Member {
    /// `None` for such a notice.
    pub session: Option<SessionKey>,
    /// What names it in a command: `<id>`, `<id>@<branch>`, or the notice's id.
    pub id: String,
    /// A start of the id that names it too.
    pub short_id: String,
    pub relation: Relation,
    /// Its parent's place in the list, which is before its own.
    pub parent: Option<usize>,
    /// How many chapters of its path come before its own.
    pub inherited: usize,
    /// Whether the session that it came from was forgotten. Its parent is then an earlier one, if any.
    pub follows_forgotten: bool,
    /// The notice that it began with.
    pub notice: Option<Commit>,
    /// Oldest first, without those that it shares with the branch that it diverged from.
    pub chapters: Vec<Commit>,
    pub tip: Commit,
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    Root,
    Continuation,
    Fork,
    HostFork,
    Subagent,
    Diverged,
}

/// How to draw a member's row, so that every picture of the tree agrees.
#[derive(Default)]
pub struct Place {
    /// The columns to the left of its node.
    pub rails: Vec<Rail>,
    /// It stands in its parent's column, which keeps a long run of continuations straight.
    pub is_heir: bool,
    pub has_children: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rail {
    Empty,
    Through,
    Branch,
    LastBranch,
}

impl Member {
    pub(super) fn new(tip: Commit, relation: Relation) -> Self {
        Self {
            session: None,
            id: String::new(),
            short_id: String::new(),
            relation,
            parent: None,
            inherited: 0,
            follows_forgotten: false,
            notice: None,
            chapters: Vec::new(),
            tip,
            place: Place::default(),
        }
    }

    pub(super) fn hang_from(&mut self, at: usize, parent: &Self, chapters: usize, is_last: bool) {
        self.parent = Some(at);
        self.inherited += parent.inherited + chapters;
        self.place.is_heir = is_last && self.relation == Relation::Continuation;
        self.place.rails = parent.place.rails.iter().map(|rail| rail.below()).collect();
        if !self.place.is_heir {
            self.place.rails.push(if is_last { Rail::LastBranch } else { Rail::Branch });
        }
    }

    /// Its own chapters, each with its number along the path.
    pub fn numbered(&self) -> impl Iterator<Item = (usize, &Commit, &ChapterRecord)> {
        let numbered = (self.inherited + 1..).zip(&self.chapters);
        numbered.filter_map(|(number, commit)| Some((number, commit, commit.record.chapter()?)))
    }

    pub fn title(&self) -> String {
        match &Vec::from_iter(self.numbered().map(|(.., chapter)| chapter))[..] {
            [] => one_line(self.tip.record.title()),
            chapters => super::title::title(chapters),
        }
    }

    /// When its first chapter ended.
    pub fn started(&self) -> Timestamp {
        self.chapters.first().unwrap_or(&self.tip).time
    }

    /// The name of whoever archived it.
    pub fn owner(&self) -> String {
        let author = &self.chapters.last().unwrap_or(&self.tip).author;
        one_line(author.split('<').next().unwrap_or_default())
    }

    pub fn messages(&self) -> usize {
        self.numbered().map(|(.., chapter)| chapter.messages).sum()
    }

    /// The size of its chapters, without their artifacts.
    pub fn bytes(&self) -> usize {
        self.numbered().map(|(.., chapter)| chapter.bytes).sum()
    }

    /// `codex · 12 chapters · 340 msgs · 410 kB`.
    pub fn particulars(&self) -> String {
        let Some(session) = &self.session else {
            return "a notice that no archived session has taken up".to_owned();
        };
        let (chapters, messages) =
            (counted(self.chapters.len(), "chapter"), counted(self.messages(), "msg"));
        [one_line(&session.host), chapters, messages, size(self.bytes())].join(" · ")
    }

    pub fn notice_file(&self) -> Option<&StoredFile> {
        self.notice.as_ref()?.record.stored_files().first().copied()
    }

    /// How it came to be, such as `fork from ch. 4`. `None` for the root of a family.
    pub fn origin(&self) -> Option<String> {
        let what = match self.relation {
            Relation::Root if self.numbered().all(|(.., chapter)| chapter.awaits.is_none()) => {
                return None;
            }
            Relation::Root => "child",
            Relation::Continuation => "continuation",
            Relation::Fork => "fork",
            Relation::HostFork => "host's fork",
            Relation::Subagent => "subagent",
            Relation::Diverged => "diverged",
        };
        Some(match (self.parent, self.inherited) {
            _ if self.follows_forgotten => format!("{what} of a forgotten session"),
            (None, _) => format!("{what} of a session that is not archived"),
            (_, 0) => what.to_owned(),
            (_, chapter) => format!("{what} from ch. {chapter}"),
        })
    }
}

impl Rail {
    /// What this column holds in the rows underneath.
    pub fn below(self) -> Self {
        match self {
            Self::Through | Self::Branch => Self::Through,
            Self::Empty | Self::LastBranch => Self::Empty,
        }
    }
}
