//! The three things done to a remote: list its refs, fetch objects quarantine, and move its refs.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

use super::project;
use crate::error::Result;
use crate::store::git::{Git, failed};
use crate::store::refs::{SHARED, Update};
use crate::store::{Id, Quarantine, Refs, Store};
use crate::text::one_line;

/// Each project has a folder of its own under this.
const PROJECTS: &str = "refs/chapters/projects/";
/// How the project reaches its own remotes is how it reaches this one.
const TRANSPORT_SETTINGS: &str = r"^(credential|http|ssh|url)\.|^core\.(askpass|sshcommand)$";
const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// A transfer reports progress, but a server may check a large push in silence.
const TRANSFER_PAUSE: Duration = Duration::from_secs(120);
/// Keeps a command line within what any system allows.
const MOVES_AT_ONCE: usize = 100;

pub struct Remote<'a> {
    store: &'a Store,
    url: &'a str,
    key: &'a str,
    interactive: bool,
    settings: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Listing {
    pub refs: Refs,
    /// The keys of the other projects that use this remote.
    pub others: BTreeSet<String>,
}

impl<'a> Remote<'a> {
    pub(super) fn new(store: &'a Store, url: &'a str, key: &'a str, interactive: bool) -> Self {
        let settings = project::settings(store, TRANSPORT_SETTINGS);
        Self { store, url, key, interactive, settings }
    }

    pub fn list(&self) -> Result<Listing> {
        let git = self.git(self.store.git_dir(), FIRST_ANSWER);
        let text = git.args(["ls-remote", "--refs", "--", self.url]).step("connect", "")?;
        let mut listing = Listing::default();
        for (id, name) in text.lines().filter_map(|line| line.split_once('\t')) {
            let id = id.parse().map_err(|_| {
                failed("connect", "the remote does not use SHA-1 object ids, and the archive does")
                    .with_hint("link a repository made with `git init --bare --object-format=sha1`")
            })?;
            match name.strip_prefix(PROJECTS).and_then(|rest| rest.split_once('/')) {
                Some((key, rest)) if key == self.key => {
                    listing.refs.insert(format!("{SHARED}{rest}"), id);
                }
                Some((key, _)) => drop(listing.others.insert(one_line(key))),
                None => {}
            }
        }
        Ok(listing)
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

    /// Moves each ref on the remote, provided that it is still at `from` there. Returns the
    /// updates that were turned down, each with the reason.
    pub fn push(&self, updates: &[Update]) -> Result<Vec<(Update, String)>> {
        if updates.is_empty() {
            return Ok(Vec::new());
        }
        let quarantine = self.store.quarantine()?;
        quarantine.borrow_objects()?;
        // git takes quadratic time over refs that are named one by one, so the new ones, which may
        // be thousands, go by a pattern. They need no lease: without force they replace nothing.
        let new = updates.iter().filter(|update| update.from.is_none());
        quarantine
            .stage(new.filter_map(|update| Some((self.name_there(&update.name), update.to?))))?;
        let mut pattern = Some(format!("{PROJECTS}*:{PROJECTS}*"));
        let moves: Vec<_> =
            updates.iter().filter_map(|update| Some((update, update.from?))).collect();
        let mut batches = moves.chunks(MOVES_AT_ONCE);
        let mut reasons = HashMap::new();
        while let batch = batches.next().unwrap_or_default()
            && (pattern.is_some() || !batch.is_empty())
        {
            let (mut leases, mut refspecs) = (Vec::new(), Vec::from_iter(pattern.take()));
            for (Update { name, to, .. }, from) in batch {
                let (name, to) = (self.name_there(name), to.map(|id| id.to_string()));
                leases.push(format!("--force-with-lease={name}:{from}"));
                refspecs.push(format!("{}:{name}", to.unwrap_or_default()));
            }
            reasons.extend(self.push_once(&quarantine, &leases, &refspecs)?);
        }
        let reason = |update: &Update| reasons.remove(&self.name_there(&update.name));
        Ok(updates
            .iter()
            .cloned()
            .zip(updates.iter().map(reason))
            .filter_map(|(update, reason)| Some((update, reason?)))
            .collect())
    }

    /// The refs that were turned down, by their names on the remote.
    fn push_once(
        &self,
        quarantine: &Quarantine,
        leases: &[String],
        refspecs: &[String],
    ) -> Result<Vec<(String, String)>> {
        let output = self
            .git(quarantine.git_dir(), TRANSFER_PAUSE)
            .args(["push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags"])
            .args(["--no-signed", "--recurse-submodules=no"])
            .args(leases)
            .args(["--", self.url])
            .args(refspecs)
            .run("");
        let rejection = |line: &str| {
            let (refspec, reason) = line.strip_prefix("!\t")?.split_once('\t')?;
            let (_, name) = refspec.split_once(':')?;
            Some((name.to_owned(), format!("{} {}", one_line(reason), output.complaint)))
        };
        let rejected: Vec<_> = output.text.lines().filter_map(rejection).collect();
        if rejected.is_empty() && !output.succeeded {
            return Err(failed("push", &output.complaint));
        }
        Ok(rejected)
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
