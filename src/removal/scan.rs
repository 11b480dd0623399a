//! Looks for secrets, with today's patterns, in what is already committed.

use std::collections::HashSet;

use crate::chapter::names;
use crate::conversation::Content;
use crate::error::Result;
use crate::secrets::Redactor;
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

struct Scan<'a> {
    store: &'a Store,
    redactor: &'a Redactor,
    seen: HashSet<Id>,
    findings: Vec<Finding>,
}

/// In all that `tips` lead to and `known` do not.
pub fn between(
    store: &Store,
    redactor: &Redactor,
    known: impl Iterator<Item = Id>,
    tips: impl Iterator<Item = Id>,
) -> Result<Vec<Finding>> {
    let range: String =
        tips.map(|id| format!("{id}\n")).chain(known.map(|id| format!("^{id}\n"))).collect();
    let git = Git::at(store.environment(), store.git_dir());
    let commits = git.args(["rev-list", "--ignore-missing", "--stdin"]).step("scan", &range)?;
    let mut scan = Scan { store, redactor, seen: HashSet::new(), findings: Vec::new() };
    for id in commits.lines().rev().filter_map(|id| id.parse().ok()) {
        scan.commit(&store.commit(id)?)?;
    }
    Ok(scan.findings)
}

pub fn everything(store: &Store, redactor: &Redactor) -> Result<Vec<Finding>> {
    let mut scan = Scan { store, redactor, seen: HashSet::new(), findings: Vec::new() };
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
        let mut content = Content::from_bytes(self.store.blob(file.blob)?);
        // One stray byte must not hide a whole file from the scan.
        if !(matches!(content, Content::Bytes(_)) && names::is_media(&file.path)) {
            content.edit_as_text(|text| self.text(text, |line| format!("{}:{line}", file.path)));
        }
        Ok(())
    }

    fn text(&mut self, text: &str, place: impl Fn(usize) -> String) {
        let (mut line, mut read) = (1, 0);
        for hit in self.redactor.find(text) {
            line += text[read..hit.range.start].matches('\n').count();
            read = hit.range.start;
            let value = text[hit.range].to_owned();
            self.findings.push(Finding { place: place(line), kind: hit.kind, value });
        }
    }
}
