//! The three things done to a remote: list its refs, fetch objects into quarantine, and move its refs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use super::transport;
use crate::error::Result;
use crate::store::git::{Git, failed};
use crate::store::refs::{SHARED, Update};
use crate::store::{Id, Quarantine, Refs, Store};
use crate::text::one_line;

/// Each project has a folder of its own under this.
const PROJECTS: &str = "refs/chapters/projects/";
const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// A transfer reports progress, but a server may check a large push in silence.
const TRANSFER_PAUSE: Duration = Duration::from_secs(120);
/// How git and servers say that a push was too much at once, when no single ref gets an answer.
const TOO_MUCH: [&str; 4] = ["HTTP 413", "HTTP 50", "exceed", "too large"];

pub struct Remote<'a> {
    store: &'a Store,
    url: &'a str,
    key: &'a str,
    interactive: bool,
    settings: Vec<(String, String)>,
}

/// The refs of each project that uses a remote, by its key.
pub type Archives = BTreeMap<String, Refs>;

/// An update that did not happen.
pub struct Refusal {
    pub update: Update,
    /// git's verdict on the ref, such as `[remote rejected] (hook declined)`.
    pub status: String,
    /// All that the remote and git said of the push.
    pub words: String,
}

impl Refusal {
    /// If not, git did not even ask, because someone else had moved the ref.
    pub fn is_by_remote(&self) -> bool {
        self.status.starts_with("[remote")
    }

    /// Whether it is known to be no race, so that asking again is of no use.
    pub fn is_final(&self) -> bool {
        ["declined", "deny"].iter().any(|word| self.status.contains(word))
            || is_too_much(&self.words)
    }
}

fn is_too_much(words: &str) -> bool {
    TOO_MUCH.iter().any(|sign| words.contains(sign))
}

impl<'a> Remote<'a> {
    /// Only if `interactive` may git ask for a password.
    pub fn new(store: &'a Store, url: &'a str, key: &'a str, interactive: bool) -> Self {
        let settings = transport::settings(store);
        Self { store, url, key, interactive, settings }
    }

    pub fn list(&self) -> Result<Refs> {
        Ok(self.archives()?.remove(self.key).unwrap_or_default())
    }

    pub fn archives(&self) -> Result<Archives> {
        let git = self.git(self.store.git_dir(), FIRST_ANSWER);
        let text = git.args(["ls-remote", "--refs", "--", self.url]).step("connect", "")?;
        let mut archives = Archives::new();
        for (id, name) in text.lines().filter_map(|line| line.split_once('\t')) {
            let id = id.parse().map_err(|_| {
                failed("connect", "the remote does not use SHA-1 object ids, and the archive does")
                    .with_hint("link a repository made with `git init --bare --object-format=sha1`")
            })?;
            if let Some((key, rest)) = name.strip_prefix(PROJECTS).and_then(|it| it.split_once('/'))
            {
                archives.entry(key.to_owned()).or_default().insert(format!("{SHARED}{rest}"), id);
            }
        }
        Ok(archives)
    }

    /// Fetches what the store lacks of `offered`. The quarantine also reads the store's own objects.
    pub fn fetch_news(&self, ours: &Refs, offered: &Refs, is_sound: bool) -> Result<Quarantine> {
        let (quarantine, holds) = (self.store.quarantine()?, self.store.contains_fn()?);
        // git walks all our refs to learn what it need not fetch, and gives up at any damage.
        if is_sound {
            quarantine.borrow_objects()?;
        }
        let news = offered.iter().filter(|(name, id)| ours.get(*name) != Some(id) && !holds(**id));
        self.fetch(&quarantine, news.map(|(_, id)| *id))?;
        quarantine.borrow_objects()?;
        Ok(quarantine)
    }

    /// Brings `tips` and all that they lead to. It asks by id, and so moves no ref anywhere.
    pub fn fetch(&self, quarantine: &Quarantine, tips: impl IntoIterator<Item = Id>) -> Result<()> {
        let wanted: String = BTreeSet::from_iter(tips).iter().map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        self.git(quarantine.git_dir(), TRANSFER_PAUSE)
            // git's own check fails a whole fetch for one bad object. Ours refuses just its ref.
            .args([
                "-c",
                "fetch.fsckObjects=false",
                "-c",
                "fetch.unpackLimit=1",
                "fetch",
                "--stdin",
            ])
            .args(["--progress", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"])
            .args(["--no-recurse-submodules", "--no-write-commit-graph", "--", self.url])
            .step("fetch", &wanted)
            .map(drop)
    }

    /// Moves each ref on the remote, provided that it is still at `from` there, in one push.
    pub fn push(&self, updates: &[Update]) -> Result<Vec<Refusal>> {
        let quarantine = self.store.quarantine()?;
        quarantine.borrow_objects()?;
        // git takes quadratic time over refs that are named one by one, so the new ones go by a
        // pattern. They need no lease: without force they replace nothing.
        let (mut new, mut leases) = (Vec::new(), Vec::new());
        let mut refspecs = vec![format!("{PROJECTS}*:{PROJECTS}*")];
        for Update { name, from, to } in updates {
            let name = self.name_there(name);
            if let Some(from) = from {
                leases.push(format!("--force-with-lease={name}:{from}"));
                refspecs
                    .push(format!("{}:{name}", to.map(|id| id.to_string()).unwrap_or_default()));
            } else {
                new.extend(to.map(|to| (name, to)));
            }
        }
        quarantine.stage(new.into_iter())?;
        let output = self
            .git(quarantine.git_dir(), TRANSFER_PAUSE)
            .args(["push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags"])
            .args(["--no-signed", "--recurse-submodules=no"])
            .args(leases)
            .args(["--", self.url])
            .args(refspecs)
            .run("");
        let rejected = output.text.lines().filter_map(|line| {
            let (refspec, status) = line.strip_prefix("!\t")?.split_once('\t')?;
            Some((refspec.split_once(':')?.1, status))
        });
        let rejected: HashMap<_, _> = rejected.collect();
        let broke_off = rejected.is_empty() && !output.succeeded;
        if broke_off && !is_too_much(&output.complaint) {
            return Err(failed("push", &output.complaint));
        }
        let refusal = |update: &Update| {
            let status = rejected.get(&*self.name_there(&update.name)).copied();
            let status = one_line(status.or(broke_off.then_some("[remote failure]"))?);
            Some(Refusal { update: update.clone(), status, words: output.complaint.clone() })
        };
        Ok(updates.iter().filter_map(refusal).collect())
    }

    fn name_there(&self, name: &str) -> String {
        format!("{PROJECTS}{}/{}", self.key, &name[SHARED.len()..])
    }

    fn git(&self, git_dir: &Path, timeout: Duration) -> Git {
        let environment = self.store.environment();
        let git = Git::at(environment, git_dir).configured(environment, &self.settings);
        if self.interactive { git } else { git.non_interactive(timeout) }
    }
}
