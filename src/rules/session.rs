//! Session rules: local files, pinned in the order they were added, and inherited along a path.

use std::collections::HashSet;

use super::{Rule, Scope, decisions, id_in, read_rule, rule_id};
use crate::chapter::names::{SESSION_RULES, display_path};
use crate::conversation::{Entry, Kind, SessionKey};
use crate::error::Result;
use crate::hosts::tools;
use crate::notice;
use crate::store::record::{Parent, Record};
use crate::store::{Commit, Store, Transaction};

/// The rules that a person typed in a prompt.
pub fn typed_in(entry: &Entry) -> Vec<&str> {
    let prompts = entry.texts().filter(|_| entry.kind == Kind::Human && !entry.rewound);
    prompts.flat_map(|prompt| notice::rules::typed_in(tools::typed(prompt))).collect()
}

pub fn add_session_rules(
    store: &Store,
    transaction: &Transaction<'_>,
    key: &SessionKey,
    texts: &[String],
) -> Result<()> {
    if texts.is_empty() {
        return Ok(());
    }
    let folder = session_folder(key);
    let pinned = store.pinned_files(&folder)?;
    let mut ids: HashSet<_> = pinned.iter().map(|file| id_in(&file.path).to_owned()).collect();
    for text in texts {
        let id = rule_id(Some(key), text);
        if ids.insert(id.clone()) {
            let path = format!("{folder}{:04}-{id}.md", ids.len());
            store.pin(transaction, &path, format!("{text}\n").as_bytes())?;
        }
    }
    Ok(())
}

/// The rules of `key` and of the sessions before it on `path`, back to the last fork.
pub fn inherited_rules(store: &Store, key: &SessionKey, path: &[Commit]) -> Result<Vec<Rule>> {
    let mut keys = vec![key];
    // A path that ends in another session's chapter belongs to a host's fork with nothing of its own yet.
    let is_own =
        path.last().is_some_and(|tip| tip.record.session().is_none_or(|session| session == key));
    for commit in path.iter().rev().filter(|_| is_own) {
        match &commit.record {
            Record::Notice(notice) if notice.fork => break,
            Record::Notice(notice) => keys.push(&notice.parent),
            Record::Chapter(chapter) => {
                keys.push(&chapter.session);
                let parent = chapter.origin.as_ref().map(|origin| &origin.parent);
                if !chapter.subagent && matches!(parent, Some(Parent::Session(_))) {
                    break;
                }
            }
            _ => {}
        }
    }
    keys.dedup();
    let all = all_rules(store)?;
    let of_session = |key: &SessionKey| {
        let folder = display_path(&session_folder(key));
        all.iter().filter(move |rule| rule.path.starts_with(&folder)).cloned()
    };
    Ok(keys.into_iter().rev().flat_map(of_session).collect())
}

/// Those of every session on this machine.
pub fn all_rules(store: &Store) -> Result<Vec<Rule>> {
    let (decisions, files) = (decisions(store)?, store.pinned_files(&format!("{SESSION_RULES}/"))?);
    files.iter().map(|file| read_rule(store, file, Scope::Session, &decisions)).collect()
}

fn session_folder(key: &SessionKey) -> String {
    format!("{SESSION_RULES}/{}/", key.digest())
}
