//! Standing instructions. A project rule travels, and binds only where a person approved its exact
//! text. A session rule stays on this machine, and passes to continuations and subagents.

mod ranking;
mod session;

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

pub use self::session::typed_in;
use super::Archive;
use super::select::Session;
use crate::chapter::names::{self, SESSION_RULES};
use crate::conversation::SessionKey;
use crate::error::{Error, ErrorKind, Result};
use crate::notice;
use crate::store::record::{Record, RuleRecord, StoredFile};
use crate::store::{Commit, CopyState, Tip, refs};
use crate::text::{one_line, shorten};
use crate::tokens;

const DECISIONS: &str = "rules.json";
const ID_DIGITS: usize = 10;

#[derive(Debug, Clone, Serialize)]
pub struct Rule {
    pub id: String,
    pub text: String,
    pub scope: Scope,
    pub status: Status,
    /// Estimated.
    pub tokens: usize,
    pub path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    Project,
    Session,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It binds.
    Approved,
    Proposed,
    Revoked,
    /// Its readable copy no longer says what was approved, so it does not bind.
    Edited,
}

/// What people decided on this machine. Project rules are known by the SHA-256 of their text.
#[derive(Default, Serialize, Deserialize)]
struct Decisions {
    /// In the order of approval, which is their order in a notice.
    approved: Vec<String>,
    revoked: BTreeSet<String>,
}

impl Archive {
    /// Proposes a project rule or, given a session, adds a rule that binds it at once.
    pub(crate) fn add_rule(&self, text: &str, session: Option<&Session>) -> Result<Rule> {
        let text = self.redacted(text.trim());
        if text.is_empty() {
            return Err(
                Error::usage("a rule cannot be empty").with_hint("give its text, in quotes")
            );
        }
        let lock = self.lock()?;
        let transaction = self.store.begin(&lock);
        let id = rule_id(session.map(|session| &session.key), &text);
        let name = format!("{}{id}", refs::RULES);
        if let Some(session) = session {
            self.add_session_rules(&transaction, &session.key, std::slice::from_ref(&text))?;
            self.decide(|decisions| _ = decisions.revoked.remove(&id))?;
        } else if self.store.resolve(&name)?.is_none() {
            let mut tip = Tip::new(&self.store, &transaction, None);
            let file = tip.add_with_copy(format!("rules/{id}.md"), &format!("{text}\n"))?;
            let record = RuleRecord {
                title: format!("Rule: {}", shorten(&one_line(&text), 60)),
                id: id.clone(),
                file,
            };
            transaction.move_ref(
                name,
                None,
                Some(tip.commit(Record::Rule(record), jiff::Timestamp::now())?.id),
            );
        }
        transaction.finish(&self.store)?;
        self.rule(&id)
    }

    /// Every project rule, then the session rules: those that reach `session`, or all.
    pub(crate) fn rules(&self, session: Option<&Session>) -> Result<Vec<Rule>> {
        let own = match session {
            None => self.pinned_rules(&format!("{SESSION_RULES}/"))?,
            Some(session) => match self.tip_of(session) {
                Ok(tip) => self.inherited_rules(&session.key, &self.store.path_to(&tip)?)?,
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    self.inherited_rules(&session.key, &[])?
                }
                Err(error) => return Err(error),
            },
        };
        Ok([self.project_rules()?, own].concat())
    }

    /// By its id, or a unique start of it.
    pub(crate) fn rule(&self, id: &str) -> Result<Rule> {
        let mut rules = self.rules(None)?;
        rules.retain(|rule| rule.id.starts_with(id) && !id.is_empty());
        match rules.len() {
            1 => Ok(rules.remove(0)),
            0 => Err(Error::not_found(format!("there is no rule {id:?}"))
                .with_hint("`git chapters rules list` shows them")),
            _ => Err(Error::usage(format!("{id:?} starts more than one rule's id"))
                .with_hint("give more of it")),
        }
    }

    /// Approves the text that `rule` holds, which is what the person was shown, and no other.
    pub(crate) fn approve_rule(&self, rule: &Rule) -> Result<Rule> {
        if rule.status == Status::Edited {
            return Err(Error::usage(format!("{} was edited, and a rule's text cannot change", rule.path))
                .with_hint("add the new text with `git chapters rules add`, or undo the edit with `git chapters restore`"));
        }
        let (_lock, hash) = (self.lock()?, names::sha256(&rule.text));
        self.decide(|decisions| {
            decisions.revoked.remove(&rule.id);
            if rule.scope == Scope::Project && !decisions.approved.contains(&hash) {
                decisions.approved.push(hash);
            }
        })?;
        self.rule(&rule.id)
    }

    pub(crate) fn revoke_rule(&self, rule: &Rule) -> Result<Rule> {
        let _lock = self.lock()?;
        self.decide(|decisions| _ = decisions.revoked.insert(rule.id.clone()))?;
        self.rule(&rule.id)
    }

    pub(super) fn core_rules(&self) -> Result<Vec<notice::Rule>> {
        let (rules, approved) = (self.project_rules()?, self.decisions()?.approved);
        // An id starts the hash of the text as it was proposed, and outlasts a removal.
        let was_approved = |rule: &&Rule| approved.iter().any(|hash| hash.starts_with(&rule.id));
        let idle = rules.iter().filter(|rule| rule.status == Status::Proposed);
        for Rule { id, .. } in idle.filter(was_approved) {
            self.observer.warn(&format!(
                "rule {id} is left out because a removal changed its text; \
                 `git chapters rules approve {id}` makes it bind again"
            ));
        }
        Ok(self.binding(rules))
    }

    pub(super) fn session_rules(
        &self,
        key: &SessionKey,
        path: &[Commit],
    ) -> Result<Vec<notice::Rule>> {
        Ok(self.binding(self.inherited_rules(key, path)?))
    }

    fn binding(&self, rules: Vec<Rule>) -> Vec<notice::Rule> {
        for rule in rules.iter().filter(|rule| rule.status == Status::Edited) {
            self.observer.warn(&format!(
                "rule {} is left out because {} was edited; `git chapters restore` undoes that",
                rule.id, rule.path
            ));
        }
        let mut texts = HashSet::new();
        let binding = rules
            .into_iter()
            .filter(|rule| rule.status == Status::Approved && texts.insert(rule.text.clone()));
        binding.map(|rule| notice::Rule { id: rule.id, text: rule.text }).collect()
    }

    fn project_rules(&self) -> Result<Vec<Rule>> {
        let (decisions, mut rules) = (self.decisions()?, Vec::new());
        for (_, id) in self.store.refs(refs::RULES)? {
            let commit = self.store.commit(id)?;
            if let Record::Rule(record) = &commit.record {
                let rule = self.read_rule(&record.file, Scope::Project, &decisions)?;
                let approved_as =
                    decisions.approved.iter().position(|hash| *hash == names::sha256(&rule.text));
                rules.push(((approved_as.unwrap_or(usize::MAX), commit.time), rule));
            }
        }
        rules.sort_by_key(|(order, _)| *order);
        Ok(rules.into_iter().map(|(_, rule)| rule).collect())
    }

    fn read_rule(&self, file: &StoredFile, scope: Scope, decisions: &Decisions) -> Result<Rule> {
        let (id, text) = (
            id_in(&file.path).to_owned(),
            self.store.text(file.blob)?.trim_end_matches('\n').to_owned(),
        );
        let status = match () {
            () if decisions.revoked.contains(&id) => Status::Revoked,
            () if self.store.copy_state(file)? == CopyState::Modified => Status::Edited,
            () if scope == Scope::Session || decisions.approved.contains(&names::sha256(&text)) => {
                Status::Approved
            }
            () => Status::Proposed,
        };
        Ok(Rule {
            id,
            tokens: tokens::estimate(&text),
            text,
            scope,
            status,
            path: Self::shown(&file.path),
        })
    }

    fn decisions(&self) -> Result<Decisions> {
        Ok(self.store.read_local(DECISIONS)?.unwrap_or_default())
    }

    /// The caller holds the lock.
    fn decide(&self, change: impl FnOnce(&mut Decisions)) -> Result<()> {
        let mut decisions = self.decisions()?;
        change(&mut decisions);
        self.store.write_local(DECISIONS, &decisions)
    }
}

fn rule_id(session: Option<&SessionKey>, text: &str) -> String {
    names::sha256(session.map(SessionKey::digest).unwrap_or_default() + text)[..ID_DIGITS]
        .to_owned()
}

fn id_in(path: &str) -> &str {
    names::stem(path).rsplit('-').next().unwrap_or_default()
}
