//! The three things done to a remote: list its refs, fetch objects aside, and move its refs.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use super::git::{Git, failed};
use super::link::{Link, Refs};
use super::project;
use crate::error::{IoContext, Result};
use crate::store::refs::{SHARED, Update};
use crate::store::{Aside, Id, Store};
use crate::text::one_line;

/// Each project has a folder of its own under this.
const PROJECTS: &str = "refs/chapters/projects/";
/// How the project reaches its own remotes is how it reaches this one.
const TRANSPORT_SETTINGS: &str = r"^(credential|http|ssh|url)\.|^core\.(askpass|sshcommand)$";
const FIRST_ANSWER: Duration = Duration::from_secs(30);
/// A transfer reports progress, but a server may check a large push in silence.
const TRANSFER_PAUSE: Duration = Duration::from_secs(120);
/// Keeps a command line within what any system allows.
const ARGUMENT_BYTES: usize = if cfg!(windows) { 28_000 } else { 120_000 };

pub struct Remote<'a> {
    store: &'a Store,
    link: &'a Link,
    attended: bool,
    settings: Vec<(String, String)>,
    _turn: File,
}

#[derive(Default)]
pub struct Listing {
    pub refs: Refs,
    /// The keys of the other projects that use this remote.
    pub others: BTreeSet<String>,
}

/// Waits until no other exchange or removal is under way in this store. Archiving is not held up.
pub(super) fn take_turn(store: &Store) -> Result<File> {
    let path = store.git_dir().join("sharer");
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|file| file.lock().map(|()| file)).or_cannot("lock", &path)
}

impl<'a> Remote<'a> {
    /// The store must exist. Only if `attended` may git ask for a password.
    pub fn new(store: &'a Store, link: &'a Link, attended: bool) -> Result<Self> {
        let settings = project::settings(store, TRANSPORT_SETTINGS);
        Ok(Self { store, link, attended, settings, _turn: take_turn(store)? })
    }

    pub fn list(&self) -> Result<Listing> {
        let git = self.git(self.store.git_dir(), FIRST_ANSWER);
        let text = git.args(["ls-remote", "--refs", "--", &self.link.url]).step("connect", "")?;
        let mut listing = Listing::default();
        for (id, name) in text.lines().filter_map(|line| line.split_once('\t')) {
            let id = id.parse().map_err(|_| {
                failed("connect", "the remote does not use SHA-1 object ids, and the archive does")
                    .with_hint("link a repository made with `git init --bare --object-format=sha1`")
            })?;
            match name.strip_prefix(PROJECTS).and_then(|rest| rest.split_once('/')) {
                Some((key, rest)) if key == self.link.project.key => {
                    listing.refs.insert(format!("{SHARED}{rest}"), id);
                }
                Some((key, _)) => drop(listing.others.insert(one_line(key))),
                None => {}
            }
        }
        Ok(listing)
    }

    /// Brings `tips` and all that they lead to. It asks by id, and so moves no ref anywhere.
    pub fn fetch(&self, aside: &Aside, tips: impl IntoIterator<Item = Id>) -> Result<()> {
        let wanted: String = BTreeSet::from_iter(tips).iter().map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        self.git(aside.git_dir(), TRANSFER_PAUSE)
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
            .args(["--no-recurse-submodules", "--no-write-commit-graph", "--", &self.link.url])
            .step("fetch", &wanted)
            .map(drop)
    }

    /// Moves each ref on the remote, provided that it is still at `from` there. Returns the
    /// updates that were turned down, each with the reason.
    pub fn push<'u>(&self, updates: &'u [Update]) -> Result<Vec<(&'u Update, String)>> {
        let mut rejected = Vec::new();
        let mut rest = updates;
        while !rest.is_empty() {
            let (mut leases, mut refspecs, mut bytes) = (Vec::new(), Vec::new(), 0);
            for Update { name, from, to } in rest {
                let [from, to] =
                    [from, to].map(|id| id.map(|id| id.to_string()).unwrap_or_default());
                let name = self.name_there(name);
                // Without force, git itself keeps a new ref from replacing anyone's work.
                let lease = (!from.is_empty()).then(|| format!("--force-with-lease={name}:{from}"));
                let refspec = format!("{to}:{name}");
                bytes += refspec.len() + lease.as_ref().map_or(0, String::len);
                if bytes > ARGUMENT_BYTES && !refspecs.is_empty() {
                    break;
                }
                leases.extend(lease);
                refspecs.push(refspec);
            }
            let batch;
            (batch, rest) = rest.split_at(refspecs.len());
            rejected.extend(self.push_batch(batch, &leases, &refspecs)?);
        }
        Ok(rejected)
    }

    fn push_batch<'u>(
        &self,
        batch: &'u [Update],
        leases: &[String],
        refspecs: &[String],
    ) -> Result<Vec<(&'u Update, String)>> {
        let output = self
            .git(self.store.git_dir(), TRANSFER_PAUSE)
            .args(["push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags"])
            .args(["--no-signed", "--recurse-submodules=no"])
            .args(leases)
            .args(["--", &self.link.url])
            .args(refspecs)
            .run("")
            .map_err(|cause| failed("push", format!("cannot run git: {cause}")))?;
        let rejection = |line: &str| {
            let (refspec, reason) = line.strip_prefix("!\t")?.split_once('\t')?;
            let (_, name) = refspec.split_once(':')?;
            let update = batch.iter().find(|update| self.name_there(&update.name) == name)?;
            Some((update, format!("{} {}", one_line(reason), output.complaint)))
        };
        let rejected: Vec<_> = output.text.lines().filter_map(rejection).collect();
        if rejected.is_empty() && !output.succeeded {
            return Err(failed("push", &output.complaint));
        }
        Ok(rejected)
    }

    fn name_there(&self, name: &str) -> String {
        format!("{PROJECTS}{}/{}", self.link.project.key, &name[SHARED.len()..])
    }

    fn git(&self, git_dir: &Path, patience: Duration) -> Git {
        let environment = self.store.environment();
        let git = Git::at(environment, git_dir).configured(environment, &self.settings);
        if self.attended { git } else { git.unattended(patience) }
    }
}
