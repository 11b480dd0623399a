//! Standing instructions. A project rule travels, and binds only where a person approved its exact
//! text. A session rule stays on this machine, and passes to continuations and subagents.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::Archive;
use super::select::Session;
use crate::chapter::names::{self, SESSION_RULES};
use crate::conversation::{Entry, Kind, SessionKey};
use crate::error::{Error, ErrorKind, Result};
use crate::notice;
use crate::store::record::{Parent, Record, RuleRecord, StoredFile};
use crate::store::{Commit, CopyState, Tip, Transaction, refs};
use crate::text::{one_line, shorten, unfenced_lines};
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

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ranked {
    pub rules: Vec<Rule>,
    /// How many of the first rules share a word with the task.
    pub relevant: usize,
    pub not_binding: usize,
}

impl std::fmt::Display for Ranked {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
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
                crate::text::counted(idle, "rule")
            ),
        }
    }
}

/// What people decided on this machine. Project rules are known by the SHA-256 of their text.
#[derive(Default, Serialize, Deserialize)]
struct Decisions {
    /// In the order of approval, which is their order in a notice.
    approved: Vec<String>,
    revoked: BTreeSet<String>,
}

/// The rules that a person typed in a prompt, each on a line that starts `ADD RULE:`.
pub fn typed_in(entry: &Entry) -> impl Iterator<Item = &str> {
    let typed = entry
        .texts()
        .filter(|_| entry.kind == Kind::Human && !entry.rewound)
        .flat_map(unfenced_lines);
    typed
        .filter_map(|line| line.strip_prefix("ADD RULE:"))
        .map(str::trim)
        .filter(|rule| !rule.is_empty())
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
            self.decide(|decisions| drop(decisions.revoked.remove(&id)))?;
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

    pub(super) fn add_session_rules(
        &self,
        transaction: &Transaction<'_>,
        key: &SessionKey,
        texts: &[String],
    ) -> Result<()> {
        if texts.is_empty() {
            return Ok(());
        }
        let mut ids: HashSet<_> = self
            .store
            .pinned_files(&session_folder(key))?
            .iter()
            .map(|file| id_in(&file.path).to_owned())
            .collect();
        for text in texts {
            let id = rule_id(Some(key), text);
            if ids.insert(id.clone()) {
                self.store.pin(
                    transaction,
                    &format!("{}{:04}-{id}.md", session_folder(key), ids.len()),
                    format!("{text}\n").as_bytes(),
                )?;
            }
        }
        Ok(())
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
        self.decide(|decisions| drop(decisions.revoked.insert(rule.id.clone())))?;
        self.rule(&rule.id)
    }

    pub(super) fn core_rules(&self) -> Result<Vec<notice::Rule>> {
        Ok(self.binding(self.project_rules()?))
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

    /// The rules of `key` and of the sessions before it on `path`, back to the last fork.
    fn inherited_rules(&self, key: &SessionKey, path: &[Commit]) -> Result<Vec<Rule>> {
        let mut keys = vec![key];
        // A path that ends in another session's chapter belongs to a host's fork with nothing of its own yet.
        let is_own = path
            .last()
            .is_some_and(|tip| tip.record.session().is_none_or(|session| session == key));
        for commit in path.iter().rev().filter(|_| is_own) {
            match &commit.record {
                Record::Notice(notice) if notice.fork => break,
                Record::Notice(notice) => keys.push(&notice.parent),
                Record::Chapter(chapter) => {
                    keys.push(&chapter.session);
                    if !chapter.subagent
                        && chapter
                            .origin
                            .as_ref()
                            .is_some_and(|origin| matches!(origin.parent, Parent::Session(_)))
                    {
                        break;
                    }
                }
                _ => {}
            }
        }
        keys.dedup();
        let all = self.pinned_rules(&format!("{SESSION_RULES}/"))?;
        let of_session = |key: &SessionKey| {
            let folder = Self::shown(&session_folder(key));
            all.iter().filter(move |rule| rule.path.starts_with(&folder)).cloned()
        };
        Ok(keys.into_iter().rev().flat_map(of_session).collect())
    }

    fn pinned_rules(&self, folder: &str) -> Result<Vec<Rule>> {
        let decisions = self.decisions()?;
        self.store
            .pinned_files(folder)?
            .iter()
            .map(|file| self.read_rule(file, Scope::Session, &decisions))
            .collect()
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

fn session_folder(key: &SessionKey) -> String {
    format!("{SESSION_RULES}/{}/", key.digest())
}
