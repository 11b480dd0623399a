//! The notice that starts a child, and the checkpoint that follows a compaction. One builder writes
//! both, from commits alone.

mod blocks;
mod counts;
mod fit;
mod fold;
pub mod forgotten;
pub mod id;
mod note;
pub mod plans;
mod quote;
pub mod rules;
pub mod state;

pub use self::counts::LineCounts;
pub use self::fit::{Limits, Notice, fit};
pub use self::note::note_in;
use crate::store::CopyState;
use crate::store::record::ChapterRecord;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    HandOff(Inheritance),
    Checkpoint,
}

/// What a notice hands down beyond its words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Inheritance {
    pub fork: bool,
    pub retires_plans: bool,
    pub planning: bool,
}

/// Everything that a notice says.
pub struct Draft<'a> {
    pub purpose: Purpose,
    pub title: String,
    /// `<slug> · <key>`, when a remote is linked.
    pub project: Option<String>,
    pub core_rules: Vec<Rule>,
    pub session_rules: Vec<Rule>,
    pub plans: Vec<plans::Plan>,
    pub note: Option<String>,
    pub plot: Option<String>,
    pub request: Option<OpenRequest>,
    pub stop: Option<state::Stop>,
    /// The size of what the parent's log holds beyond the last chapter.
    pub unarchived: Option<String>,
    pub state: Option<state::Layout>,
    /// The ancestor path, root first.
    pub chapters: Vec<(&'a ChapterRecord, CopyState)>,
    pub parent: String,
    /// The family's folder, where volumes go.
    pub root: &'a str,
    /// The folder of copies, as seen from where the child runs.
    pub folder: String,
    pub hints: bool,
}

#[derive(Debug, Clone)]
pub struct Rule {
    pub id: String,
    pub text: String,
}

/// The request that a checkpoint repeats.
pub enum OpenRequest {
    Words(String),
    /// With about this many tokens.
    TooLong(usize),
}
