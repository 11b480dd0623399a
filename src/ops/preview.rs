//! What a push would send.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;

use super::exchange::Request;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::removal::scan::{self, Finding};
use crate::secrets::{KNOWN, REMOVED};
use crate::share::remote::Remote;
use crate::share::report::Tally;
use crate::share::{Link, selection, sync_lock};
use crate::store::record::Record;
use crate::store::{Commit, shared_refs};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub dry_run: bool,
    pub remote: String,
    pub would_push: Tally,
    /// Each with chapters to send, be it only as the history of another.
    pub sessions: Vec<Unsent>,
    pub notices: Vec<String>,
    pub rules: Vec<String>,
    /// The sessions that stay here, being private or continuing one that is.
    pub private: BTreeSet<String>,
    /// Where a value that was caught or removed before would first be taken out.
    pub repeated_secrets: Vec<String>,
    /// Why the push would be refused.
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Unsent {
    pub host: String,
    pub id: String,
    pub chapters: Vec<String>,
}

/// Reads the remote, and moves no ref there or here.
pub fn preview(cx: &Context, link: &Link, request: &Request) -> Result<Preview> {
    let store = &cx.store.reopened();
    let _sync = sync_lock(cx)?;
    let url = &link.destinations()[0];
    let remote = Remote::new(store, url, &link.project.key, request.interactive);
    let (ours, theirs) = (shared_refs(store)?, remote.list()?);
    let quarantine = remote.fetch_news(&ours, &selection::needed(store, &ours, &theirs)?, true)?;
    let (git_dir, known) = (quarantine.git_dir(), || theirs.values().copied());
    let mut tips = selection::unsent(&ours, &theirs);
    tips.retain(|name, _| selection::is_among(request.only.as_ref(), name));
    let withheld = selection::withheld(store, git_dir, known(), &tips)?;
    tips.retain(|name, _| !withheld.contains_key(name));
    let commits = scan::between(store, git_dir, known(), tips.values().copied())?;
    let ids: HashSet<_> = commits.iter().map(|commit| commit.id).collect();
    tips.retain(|name, tip| ids.contains(tip) || !theirs.contains_key(name));

    let (mut sessions, mut notices, mut rules) =
        (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
    for Commit { record, .. } in &commits {
        match record {
            Record::Chapter(it) => {
                sessions.entry(&it.session).or_default().push(display_path(&it.file.path))
            }
            Record::Notice(notice) => notices.push(display_path(&notice.file.path)),
            Record::Rule(rule) => rules.push(display_path(&rule.file.path)),
            Record::Join(_) | Record::Tombstone(_) => {}
        }
    }
    let unsent = |(key, chapters): (&SessionKey, _)| Unsent {
        host: key.host.clone(),
        id: key.name(),
        chapters,
    };
    let findings = scan::commits(store, &|text| cx.redactor.find(text), &commits)?.into_iter();
    let (repeated, findings): (Vec<_>, _) =
        findings.partition(|it| [KNOWN, REMOVED].contains(&it.kind));
    Ok(Preview {
        dry_run: true,
        remote: link.shown_destinations(),
        would_push: Tally::of(tips.keys()),
        sessions: sessions.into_iter().map(unsent).collect(),
        notices,
        rules,
        private: withheld.values().flatten().map(SessionKey::name).collect(),
        repeated_secrets: repeated.into_iter().map(|finding| finding.place).collect(),
        findings,
    })
}
