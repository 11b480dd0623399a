//! Orders the rules that bind by how much they have to do with a task.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use super::{Rule, Status};
use crate::archive::Archive;
use crate::archive::select::Session;
use crate::error::Result;
use crate::text::counted;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ranked {
    pub rules: Vec<Rule>,
    /// How many of the first rules share a word with the task.
    pub relevant: usize,
    pub not_binding: usize,
}

impl Archive {
    /// The rules that bind `session`, all of them, those that share most words with `task` first.
    pub(crate) fn rules_for(&self, task: &str, session: Option<&Session>) -> Result<Ranked> {
        let stemmer = rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English);
        let stems = |text: &str| -> HashSet<String> {
            let words = text.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase);
            let telling = words.filter(|word| {
                word.len() > 2
                    && !["the", "and", "for", "with", "not", "that", "this", "all"]
                        .contains(&&**word)
            });
            telling.map(|word| stemmer.stem(&word).into_owned()).collect()
        };
        let rules = if session.is_some() { self.rules(session)? } else { self.project_rules()? };
        let task = stems(task);
        let (mut rules, idle): (Vec<_>, Vec<_>) =
            rules.into_iter().partition(|rule| rule.status == Status::Approved);
        let shared = |rule: &Rule| stems(&rule.text).intersection(&task).count();
        rules.sort_by_cached_key(|rule| std::cmp::Reverse(shared(rule)));
        Ok(Ranked {
            relevant: rules.partition_point(|rule| shared(rule) > 0),
            rules,
            not_binding: idle.len(),
        })
    }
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
