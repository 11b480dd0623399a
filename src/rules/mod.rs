//! Standing instructions. A project rule travels, and binds only where a person approved its exact
//! text. A session rule stays on this machine, and passes to continuations and subagents.

pub mod ranking;
pub mod session;

pub use self::session::typed_in;

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::chapter::names::{self, display_path};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::notice;
use crate::store::record::{Record, StoredFile};
use crate::store::{Commit, CopyState, Store, refs};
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
pub struct Decisions {
    /// In the order of approval, which is their order in a notice.
    pub approved: Vec<String>,
    pub revoked: BTreeSet<String>,
}

pub fn core_rules(cx: &Context) -> Result<Vec<notice::Rule>> {
    let (rules, approved) = (project_rules(&cx.store)?, decisions(&cx.store)?.approved);
    // An id starts the hash of the text as it was proposed, and outlasts a removal.
    let was_approved = |rule: &&Rule| approved.iter().any(|hash| hash.starts_with(&rule.id));
    let idle = rules.iter().filter(|rule| rule.status == Status::Proposed);
    for Rule { id, .. } in idle.filter(was_approved) {
        cx.observer.warn(&format!(
            "rule {id} is left out because a removal changed its text; \
             `git chapters rules approve {id}` makes it bind again"
        ));
    }
    Ok(binding(cx, rules))
}

pub fn session_rules(cx: &Context, key: &SessionKey, path: &[Commit]) -> Result<Vec<notice::Rule>> {
    Ok(binding(cx, session::inherited_rules(&cx.store, key, path)?))
}

fn binding(cx: &Context, mut rules: Vec<Rule>) -> Vec<notice::Rule> {
    for rule in rules.iter().filter(|rule| rule.status == Status::Edited) {
        cx.observer.warn(&format!(
            "rule {} is left out because {} was edited; `git chapters restore` undoes that",
            rule.id, rule.path
        ));
    }
    let mut texts = HashSet::new();
    rules.retain(|rule| rule.status == Status::Approved && texts.insert(rule.text.clone()));
    rules.into_iter().map(|rule| notice::Rule { id: rule.id, text: rule.text }).collect()
}

pub fn project_rules(store: &Store) -> Result<Vec<Rule>> {
    let (decisions, mut rules) = (decisions(store)?, Vec::new());
    for (_, id) in store.refs(refs::RULES)? {
        let commit = store.commit(id)?;
        if let Record::Rule(record) = &commit.record {
            let rule = read_rule(store, &record.file, Scope::Project, &decisions)?;
            let approved_as =
                decisions.approved.iter().position(|hash| *hash == names::sha256(&rule.text));
            rules.push(((approved_as.unwrap_or(usize::MAX), commit.time), rule));
        }
    }
    rules.sort_by_key(|(order, _)| *order);
    Ok(rules.into_iter().map(|(_, rule)| rule).collect())
}

fn read_rule(
    store: &Store,
    file: &StoredFile,
    scope: Scope,
    decisions: &Decisions,
) -> Result<Rule> {
    let id = id_in(&file.path).to_owned();
    let text = store.text(file.blob)?.trim_end_matches('\n').to_owned();
    let is_approved = scope == Scope::Session || decisions.approved.contains(&names::sha256(&text));
    let status = match () {
        () if decisions.revoked.contains(&id) => Status::Revoked,
        () if store.copy_state(file)? == CopyState::Modified => Status::Edited,
        () if is_approved => Status::Approved,
        () => Status::Proposed,
    };
    let (tokens, path) = (tokens::estimate(&text), display_path(&file.path));
    Ok(Rule { id, text, scope, status, tokens, path })
}

fn decisions(store: &Store) -> Result<Decisions> {
    Ok(store.read_local(DECISIONS)?.unwrap_or_default())
}

/// The caller holds the lock.
pub fn decide(store: &Store, change: impl FnOnce(&mut Decisions)) -> Result<()> {
    let mut decisions = decisions(store)?;
    change(&mut decisions);
    store.write_local(DECISIONS, &decisions)
}

pub fn rule_id(session: Option<&SessionKey>, text: &str) -> String {
    names::sha256(session.map(SessionKey::digest).unwrap_or_default() + text)[..ID_DIGITS]
        .to_owned()
}

fn id_in(path: &str) -> &str {
    names::stem(path).rsplit('-').next().unwrap_or_default()
}
