//! Looks for secrets, with today's patterns, in what is already committed.

use std::collections::HashSet;
use std::path::Path;

use crate::chapter::names;
use crate::conversation::Content;
use crate::error::Result;
use crate::secrets::Hit;
use crate::store::git::{Git, failed};
use crate::store::record::StoredFile;
use crate::store::{Commit, Id, Store};
use crate::text::{counted, listed};

const FINDINGS_SHOWN: usize = 10;

pub struct Finding {
    /// `path:line`, or a commit.
    pub place: String,
    pub kind: &'static str,
    pub value: String,
}

/// One of the redactor's ways of finding.
pub type Find<'a> = &'a dyn Fn(&str) -> Vec<Hit>;

struct Scan<'a> {
    store: &'a Store,
    find: Find<'a>,
    seen: HashSet<Id>,
    findings: Vec<Finding>,
}

/// The commits that `tips` lead to and `known` do not, parents first. They are all in the store,
/// and the repository at `git_dir` may hold more of `known`.
pub fn between(
    store: &Store,
    git_dir: &Path,
    known: impl Iterator<Item = Id>,
    tips: impl Iterator<Item = Id>,
) -> Result<Vec<Commit>> {
    let range: String =
        tips.map(|id| format!("{id}\n")).chain(known.map(|id| format!("^{id}\n"))).collect();
    let ids = Git::at(store.environment(), git_dir)
        .args(["rev-list", "--topo-order", "--reverse", "--ignore-missing", "--stdin"])
        .step("scan", &range)?;
    ids.lines().filter_map(|id| id.parse().ok()).map(|id| store.commit(id)).collect()
}

pub fn commits(store: &Store, find: Find<'_>, commits: &[Commit]) -> Result<Vec<Finding>> {
    let mut scan = Scan { store, find, seen: HashSet::new(), findings: Vec::new() };
    commits.iter().try_for_each(|commit| scan.commit(commit))?;
    Ok(scan.findings)
}

pub fn everything(store: &Store, find: Find<'_>) -> Result<Vec<Finding>> {
    let mut scan = Scan { store, find, seen: HashSet::new(), findings: Vec::new() };
    store.each_commit(|commit| scan.commit(&commit))?;
    store.pinned_files("")?.iter().try_for_each(|file| scan.file(file))?;
    Ok(scan.findings)
}

/// Fails the push that would send `findings`.
pub fn refuse(findings: &[Finding]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let places =
        listed(findings, FINDINGS_SHOWN, |found| format!("{} in {}", found.kind, found.place));
    let secrets = counted(findings.len(), "secret");
    Err(failed("scan", format!("{secrets} would reach the remote, so nothing was pushed{places}"))
        .with_hint(
            "`git chapters redact` takes them out of text, and `git chapters forget` out of any file; \
             if one is harmless, add it to secretAllowList in config.toml",
        ))
}

impl Scan<'_> {
    fn commit(&mut self, commit: &Commit) -> Result<()> {
        commit.record.stored_files().into_iter().try_for_each(|file| self.file(file))?;
        self.text(&commit.record.prose(), |_| {
            format!("the message of commit {:.10}", commit.id.to_string())
        });
        Ok(())
    }

    fn file(&mut self, file: &StoredFile) -> Result<()> {
        if !self.seen.insert(file.blob) {
            return Ok(());
        }
        let Some(bytes) = self.store.unless_damaged(self.store.blob(file.blob))? else {
            return Ok(());
        };
        let mut content = Content::from_bytes(bytes);
        // One stray byte must not hide a whole file from the scan.
        if !(matches!(content, Content::Bytes(_)) && names::is_media(&file.path)) {
            content.edit_as_text(|text| self.text(text, |line| format!("{}:{line}", file.path)));
        }
        Ok(())
    }

    fn text(&mut self, text: &str, place: impl Fn(usize) -> String) {
        let (mut line, mut read) = (1, 0);
        for hit in (self.find)(text) {
            line += text[read..hit.range.start].matches('\n').count();
            read = hit.range.start;
            let value = text[hit.range].to_owned();
            self.findings.push(Finding { place: place(line), kind: hit.kind, value });
        }
    }
}
