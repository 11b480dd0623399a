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
pub use self::fit::{Notice, fit};
pub use self::note::note_in;
use crate::budget::Budget;
use crate::store::CopyState;
use crate::store::record::ChapterRecord;
use crate::tokens::Tokenizer;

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

pub struct Limits {
    /// With nothing used yet.
    pub budget: Budget,
    pub tokenizer: Tokenizer,
    pub rule_tokens: usize,
    /// The most that `## Where things stand` may take.
    pub state_tokens: usize,
    pub page_tokens: usize,
    pub may_fold: bool,
    /// A host's cap in bytes. Folding and the excerpts aim under it, but missing it is the caller's
    /// to handle.
    pub cap: Option<usize>,
}
