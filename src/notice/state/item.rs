//! A line of the block, with the text that it quotes and its claims on the space.

use serde::{Deserialize, Serialize};

use super::excerpt::{CUT, Keep, excerpt};
use crate::notice::quote;

/// Where an entry begins: a chapter, counted along the path from 0, and a line in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub chapter: usize,
    pub line: usize,
}

/// Space goes to each of these in turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Request,
    Tasks,
    Instructions,
    LastSteps,
    Repository,
    Files,
    Prompts,
    High,
    Medium,
    Low,
}

#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub priority: Priority,
    /// Within a priority, the lowest goes first.
    pub rank: usize,
    /// The tokens of quoted text. With none, only the label is shown.
    pub size: usize,
}

#[derive(Debug, Clone, Default)]
pub struct Item {
    /// One line. Whatever it takes from the conversation is in a [`span`].
    pub label: String,
    /// Names that follow the label if any text is granted.
    pub detail: String,
    pub place: Option<Place>,
    pub is_cited: bool,
    /// It only stands between the steps of one turn and those of the next.
    pub is_divider: bool,
    pub text: String,
    pub keep: Keep,
    /// What the text is and where, if the label does not say.
    pub source: Option<(&'static str, Place)>,
    /// What it is counted as when it is left out.
    pub noun: Option<&'static str>,
    pub claims: Vec<Claim>,
}

impl Item {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn citing(label: impl Into<String>, place: Place) -> Self {
        Self { place: Some(place), is_cited: true, ..Self::new(label) }
    }

    pub fn quoting(self, text: impl Into<String>, keep: Keep) -> Self {
        Self { text: text.into(), keep, ..self }
    }

    /// Whether it quotes a reply, which several parts may do.
    pub fn is_reply(&self) -> bool {
        matches!(self.keep, Keep::Reasons | Keep::End)
    }

    /// About `size` tokens of its text.
    pub fn excerpt(&self, size: usize) -> String {
        if size == 0 { String::new() } else { excerpt(&self.text, size, self.keep) }
    }

    pub fn counted_as(self, noun: &'static str) -> Self {
        Self { noun: Some(noun), ..self }
    }

    pub fn claim(mut self, priority: Priority, rank: usize, size: usize) -> Self {
        self.claims.push(Claim { priority, rank, size });
        self
    }
}

/// The first line of `text`, up to `size` tokens, as a code span.
pub fn span(text: &str, size: usize) -> String {
    let mut lines = quote::lines(text).into_iter().filter(|line| !line.trim().is_empty());
    let mut shown = excerpt(lines.next().unwrap_or_default().trim(), size, Keep::Opening);
    if lines.next().is_some() && !shown.ends_with(CUT) {
        shown.extend([" ", CUT]);
    }
    quote::code_span(&shown)
}
