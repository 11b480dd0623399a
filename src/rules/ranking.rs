//! Orders the rules that bind by how much they have to do with a task.

use std::fmt;

use serde::Serialize;

use super::Rule;
use crate::text::counted;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ranked {
    pub rules: Vec<Rule>,
    /// How many of the first rules share a word with the task.
    pub relevant: usize,
    pub not_binding: usize,
}

impl fmt::Display for Ranked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (relevant, others) = self.rules.split_at(self.relevant);
        let heading = if relevant.is_empty() { "Rules that bind" } else { "These bind too" };
        for (heading, rules) in [("Most relevant", relevant), (heading, others)]
            .into_iter()
            .filter(|(_, rules)| !rules.is_empty())
        {
            writeln!(f, "{heading}:")?;
            rules.iter().try_for_each(|rule| writeln!(f, "- [{}] {}", rule.id, rule.text))?;
        }
        if self.rules.is_empty() {
            writeln!(f, "No rule binds here.")?;
        }
        match self.not_binding {
            0 => Ok(()),
            idle => writeln!(
                f,
                "Not shown: {} proposed, revoked or edited; see `git chapters rules list`.",
                counted(idle, "rule")
            ),
        }
    }
}
