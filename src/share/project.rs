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
    /// What the project is called with its remote's address as git rewrites it, and then as it is
    /// written. Empty if it has neither a remote nor a commit.
    pub fn candidates(store: &Store) -> Vec<Self> {
        let as_written = Self::of(store, |_, url| url.to_owned());
        Self::of(store, identifying).into_iter().chain(as_written).collect()
    }

    fn of(store: &Store, read: impl Fn(&Store, &str) -> String) -> Option<Self> {
        let mut store = store.clone();
        for _ in 0..LONGEST_CHAIN {
            let worktree = &store.project().worktree;
            let Some(OwnRemote { url, .. }) = remotes(&store).into_iter().next() else {
                return Some(Self::from(&first_commit(&store)?, &worktree.to_string_lossy()));
            };
            let address = Address::parse(&read(&store, &url), worktree);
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

/// One of the project's own remotes, as its configuration spells it.
pub struct OwnRemote {
    pub name: String,
    pub url: String,
    pub push_urls: Vec<String>,
}

/// `origin` comes first.
pub fn remotes(store: &Store) -> Vec<OwnRemote> {
    let Some(git) = in_repository(store) else { return Vec::new() };
    let all = git.settings(r"^remote\..*\.(url|pushurl)$");
    let remote = |(key, url): &(String, String)| {
        let name = key.strip_prefix("remote.")?.strip_suffix(".url")?.to_owned();
        let push_urls = all.iter().filter(|(key, _)| *key == format!("remote.{name}.pushurl"));
        let push_urls = push_urls.map(|(_, url)| url.clone()).collect();
        Some(OwnRemote { name, url: url.clone(), push_urls })
    };
    let mut remotes = Vec::from_iter(all.iter().filter_map(remote));
    remotes.sort_by_key(|remote| remote.name != "origin");
    remotes
}

/// `url` after git's `insteadOf` rules.
pub fn rewritten(store: &Store, url: &str) -> String {
    let git = Git::within(store.environment(), &store.project().worktree);
    let answer = git.args(["ls-remote", "--get-url", "--", url]).answer();
    answer.as_deref().map_or(url, str::trim_end).to_owned()
}

/// The address by which other clones know the remote. A rule that only picks an SSH account, by
/// turning `forge.example` into `work` or `forge.example-work`, is this user's alone.
fn identifying(store: &Store, url: &str) -> String {
    let host = |url: &str| match Address::parse(url, &store.project().worktree) {
        Address::Network(address) => address.split('/').next().map(str::to_owned),
        Address::Local(_) => None,
    };
    let rewritten = rewritten(store, url);
    let is_alias = host(url).zip(host(&rewritten)).is_some_and(|(old, new)| {
        old != new && old.contains('.') && (!new.contains('.') || new.contains(&old))
    });
    if is_alias { url.to_owned() } else { rewritten }
}

fn first_commit(store: &Store) -> Option<String> {
    let git = in_repository(store)?.args(["rev-list", "--first-parent", "--max-parents=0", "HEAD"]);
    Some(git.answer()?.trim().to_owned())
}

fn in_repository(store: &Store) -> Option<Git> {
    Some(Git::at(store.environment(), store.project().repository.as_ref()?))
}
