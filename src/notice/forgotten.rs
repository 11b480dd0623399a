//! The lines of a committed notice or volume that took their words from a chapter, and what they
//! become when it is forgotten. Every version must read the lines that earlier ones wrote.

use super::id::OPENING;
use crate::chapter::names::FOLDER;

pub const TITLE: &str = "Forgotten";

/// What comes before the last citation in a plan's line.
pub(super) const PLAN_DOCUMENT: &str = " · plan document: ";

/// A line of a list of chapters, plans or volumes.
pub struct ListItem<'a> {
    bullet: &'a str,
    line: &'a str,
}

impl<'a> ListItem<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (bullet, _) = line.split_once(' ')?;
        let is_number = bullet.starts_with(|c: char| c.is_ascii_digit()) && bullet.ends_with('.');
        // A handoff note may mention a forgotten file too, in words of its own.
        let is_listed = line.contains("](") || line.contains(PLAN_DOCUMENT);
        (is_listed && (bullet == "-" || is_number)).then_some(Self { bullet, line })
    }

    /// Each citation as it is written, with its path in the store.
    pub fn citations(&self) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        self.line.split(['(', ')', ' ']).filter_map(|citation| {
            Some((citation, citation.split_once(FOLDER)?.1.trim_start_matches('/')))
        })
    }

    /// The line without its title and summary.
    pub fn forgotten(&self, citation: &str) -> String {
        let is_volume = citation.contains("/volumes/");
        let label = if is_volume { "A volume that begins with forgotten text" } else { TITLE };
        format!("{} [{label}]({citation})", self.bullet)
    }
}

/// The first line of a notice that was named after forgotten text.
pub fn heading() -> String {
    format!("{OPENING}{TITLE}")
}
