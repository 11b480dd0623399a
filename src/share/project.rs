//! The key under which a project's archive lies on a remote. All clones arrive at the same one.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::chapter::names;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::store::address::Address;
use crate::store::git::Git;

const KEY_DIGITS: usize = 12;
/// A clone of a clone is followed back this far, which also ends any circle.
const LONGEST_CHAIN: usize = 8;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProjectName {
    pub slug: String,
    pub key: String,
}

impl ProjectName {
    /// From the project's remote, else its first commit. `None` if it has neither.
    pub fn of(store: &Store) -> Option<Self> {
        let mut store = store.clone();
        for _ in 0..LONGEST_CHAIN {
            let worktree = &store.project().worktree;
            let remotes = remotes(&store);
            let remote = remotes.iter().find(|(name, _)| name == "origin").or(remotes.first());
            let Some((_, url)) = remote else {
                return Some(Self::from(&first_commit(&store)?, &worktree.to_string_lossy()));
            };
            let address = Address::parse(url, worktree);
            match &address {
                // A clone of somebody's working copy is the project that the working copy is.
                Address::Local(path) if path.join(".git").exists() || path.ends_with(".git") => {
                    store = Store::open(&store.environment().within(top(path))).ok()?;
                }
                _ => return Some(Self::at(&address)),
            }
        }
        Some(Self::from(&first_commit(&store)?, &store.project().worktree.to_string_lossy()))
    }

    /// For a project with neither. All that its clones have in common is the archive's remote, and
    /// even that they may reach by different routes.
    pub fn nameless(remote: &Address) -> Self {
        Self::from("", &remote.normalised())
    }

    pub fn with_key(self, key: &str) -> Result<Self> {
        let is_plain = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
        if (1..=64).contains(&key.len()) && key.bytes().all(is_plain) {
            return Ok(Self { key: key.to_owned(), ..self });
        }
        Err(Error::usage(format!("{key:?} cannot be a project's key"))
            .with_hint("use up to 64 lowercase letters, digits and dashes"))
    }

    fn at(address: &Address) -> Self {
        let normalised = address.normalised();
        Self::from(&normalised, &normalised)
    }

    fn from(identity: &str, path: &str) -> Self {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
        let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let slug: String = words.collect::<Vec<_>>().join("-").chars().take(40).collect();
        Self {
            slug: if slug.is_empty() { "project".to_owned() } else { slug },
            key: names::sha256(identity)[..KEY_DIGITS].to_owned(),
        }
    }
}

fn top(path: &Path) -> &Path {
    path.parent().filter(|_| path.ends_with(".git")).unwrap_or(path)
}

/// The names and addresses of the project's own remotes.
pub fn remotes(store: &Store) -> Vec<(String, String)> {
    let urls = settings(store, r"^remote\..*\.url$").into_iter();
    urls.map(|(key, url)| (key["remote.".len()..key.len() - ".url".len()].to_owned(), url))
        .collect()
}

/// The settings in the project's own git configuration whose keys match `pattern`.
pub fn settings(store: &Store, pattern: &str) -> Vec<(String, String)> {
    let listing = ask(store, &["config", "--local", "--includes", "-z", "--get-regexp", pattern]);
    let entries = listing.iter().flat_map(|listing| listing.split_terminator('\0'));
    entries
        .map(|entry| entry.split_once('\n').unwrap_or((entry, "true")))
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

fn first_commit(store: &Store) -> Option<String> {
    let root = ask(store, &["rev-list", "--first-parent", "--max-parents=0", "HEAD"])?;
    Some(root.trim().to_owned())
}

fn ask(store: &Store, question: &[&str]) -> Option<String> {
    Git::at(store.environment(), store.project().repository.as_ref()?).args(question).answer()
}
