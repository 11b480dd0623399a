//! Adds, approves, revokes and lists rules.

use std::collections::HashSet;
use std::slice;

use super::select::{self, Session};
use crate::chapter::names;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::rules::ranking::Ranked;
use crate::rules::{self, Rule, Scope, Status, rule_id, session};
use crate::store::record::{Record, RuleRecord};
use crate::store::{CommitBuilder, refs};
use crate::text::{one_line, shorten};
use crate::words::{self, english};

/// Proposes a project rule or, given a session, adds a rule that binds it at once.
pub fn add_rule(cx: &Context, text: &str, session: Option<&Session>) -> Result<Rule> {
    let text = cx.redacted(text.trim());
    if text.is_empty() {
        return Err(Error::usage("a rule cannot be empty").with_hint("give its text, in quotes"));
    }
    let lock = cx.lock()?;
    let transaction = cx.store.begin(&lock);
    let id = rule_id(session.map(|session| &session.key), &text);
    let name = format!("{}{id}", refs::RULES);
    if let Some(session) = session {
        session::add_session_rules(&cx.store, &transaction, &session.key, slice::from_ref(&text))?;
        rules::decide(&cx.store, |decisions| _ = decisions.revoked.remove(&id))?;
    } else if cx.store.resolve(&name)?.is_none() {
        let mut tip = CommitBuilder::new(&cx.store, &transaction, None);
        let file = tip.add_with_copy(format!("rules/{id}.md"), &format!("{text}\n"))?;
        let title = format!("Rule: {}", shorten(&one_line(&text), 60));
        let record = Record::Rule(RuleRecord { title, id: id.clone(), file });
        transaction.move_ref(name, None, Some(tip.commit(record, jiff::Timestamp::now())?.id));
    }
    transaction.finish(&cx.store)?;
    find_rule(cx, &id)
}

/// Every project rule, then the session rules: those that reach `session`, or all.
pub fn rules(cx: &Context, session: Option<&Session>) -> Result<Vec<Rule>> {
    let own = match session.map(|session| (&session.key, select::tip_of(cx, session))) {
        None => session::all_rules(&cx.store)?,
        Some((key, Err(error))) if error.kind() == ErrorKind::NotFound => {
            session::inherited_rules(&cx.store, key, &[])?
        }
        Some((key, tip)) => session::inherited_rules(&cx.store, key, &cx.store.path_to(&tip?)?)?,
    };
    Ok([rules::project_rules(&cx.store)?, own].concat())
}

/// By its id, or a unique start of it.
pub fn find_rule(cx: &Context, id: &str) -> Result<Rule> {
    let mut rules = rules(cx, None)?;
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
pub fn approve_rule(cx: &Context, rule: &Rule) -> Result<Rule> {
    if rule.status == Status::Edited {
        return Err(Error::usage(format!("{} was edited, and a rule's text cannot change", rule.path))
            .with_hint("add the new text with `git chapters rules add`, or undo the edit with `git chapters restore`"));
    }
    let (_lock, hash) = (cx.lock()?, names::sha256(&rule.text));
    rules::decide(&cx.store, |decisions| {
        decisions.revoked.remove(&rule.id);
        if rule.scope == Scope::Project && !decisions.approved.contains(&hash) {
            decisions.approved.push(hash);
        }
    })?;
    find_rule(cx, &rule.id)
}

pub fn revoke_rule(cx: &Context, rule: &Rule) -> Result<Rule> {
    let _lock = cx.lock()?;
    rules::decide(&cx.store, |decisions| _ = decisions.revoked.insert(rule.id.clone()))?;
    find_rule(cx, &rule.id)
}

/// The rules that bind `session`, all of them, those that share most words with `task` first.
pub fn rules_for(cx: &Context, task: &str, session: Option<&Session>) -> Result<Ranked> {
    let stems = |text: &str| -> HashSet<String> {
        let all = words::words(text).map(|(_, word)| word);
        all.filter(|word| !english::is_stop_word(word)).map(words::term).collect()
    };
    let rules =
        if session.is_some() { rules(cx, session)? } else { rules::project_rules(&cx.store)? };
    let task = stems(task);
    let (mut rules, idle): (Vec<_>, Vec<_>) =
        rules.into_iter().partition(|rule| rule.status == Status::Approved);
    let shared = |rule: &Rule| stems(&rule.text).intersection(&task).count();
    rules.sort_by_cached_key(|rule| std::cmp::Reverse(shared(rule)));
    let relevant = rules.partition_point(|rule| shared(rule) > 0);
    Ok(Ranked { rules, relevant, not_binding: idle.len() })
}
