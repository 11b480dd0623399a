//! The indexes of one or more stores, read as one, so that their documents share one ranking.

use super::cache::{self, Opened};
use super::postings::{Document, Postings};
use super::{Index, IndexError, IndexResult, Need};
use crate::error::Result;
use crate::search::document::WaitingPage;
use crate::store::Store;

/// All that one project has to be searched.
pub struct Searched<'a> {
    pub store: &'a Store,
    pub waiting: Vec<WaitingPage>,
}

/// Each index's documents are numbered after those of the one before.
pub struct Indexes<'a> {
    pub projects: Vec<Project<'a>>,
}

/// A store's index, or that of the turns which wait in it.
pub struct Project<'a> {
    pub store: &'a Store,
    pub waiting: &'a [WaitingPage],
    /// The number that its document 0 has among all.
    pub first: Document,
    opened: Opened,
}

/// Does `work` on indexes that are up to date. It may be called again, with new ones.
pub fn with<T>(
    archives: &[Searched],
    need: Need,
    warnings: &mut Vec<String>,
    work: impl Fn(&Indexes) -> IndexResult<T>,
) -> Result<T> {
    // Everyone takes the locks in one order, and none twice.
    let mut archives = Vec::from_iter(archives.iter().filter(|archive| archive.store.exists()));
    archives.sort_by_key(|archive| archive.store.git_dir());
    archives.dedup_by_key(|archive| archive.store.git_dir());
    let mut attempt = |anew| {
        warnings.clear();
        work(&Indexes::open(&archives, need, anew, warnings)?)
    };
    let result = match attempt(false) {
        Err(IndexError::Broken(_) | IndexError::Outdated) => attempt(true),
        result => result,
    };
    result.map_err(IndexError::into_error)
}

impl<'a> Indexes<'a> {
    fn open(
        archives: &[&'a Searched<'a>],
        need: Need,
        anew: bool,
        warnings: &mut Vec<String>,
    ) -> IndexResult<Self> {
        let mut all = Self { projects: Vec::new() };
        for &Searched { store, ref waiting } in archives.iter().copied() {
            let name = store.project().worktree.display();
            let place = if archives.len() > 1 { format!("{name}: ") } else { String::new() };
            let opened = match cache::open(store, need, anew, warnings) {
                Err(IndexError::Failed(cause)) if archives.len() > 1 => {
                    warnings.push(format!("not searched: {place}{cause}"));
                    continue;
                }
                opened => opened?,
            };
            opened.index.begin_reading()?;
            let damage = opened.index.state.damage.iter();
            warnings.extend(damage.map(|it| not_searched(&format!("{place}{}", it.message))));
            let mut add = |waiting, opened| {
                let first = all.documents() as Document;
                all.projects.push(Project { store, waiting, first, opened });
            };
            add(&[][..], opened);
            if !waiting.is_empty() {
                add(&waiting[..], Index::of_waiting(waiting)?.into());
            }
        }
        Ok(all)
    }

    /// One more than the highest document number.
    pub fn documents(&self) -> usize {
        self.projects.last().map_or(0, |last| (last.first + last.index().state.documents) as usize)
    }

    /// The place in `projects` of the one that holds `document`.
    pub fn holder(&self, document: Document) -> usize {
        self.projects.partition_point(|project| project.first <= document) - 1
    }

    /// What `read` gives for each index, as one list.
    pub fn postings(
        &self,
        read: impl Fn(&Index) -> IndexResult<Postings>,
    ) -> IndexResult<Postings> {
        let Some((first, others)) = self.projects.split_first() else {
            return Ok(Postings::default());
        };
        let mut all = read(first.index())?;
        for project in others {
            all.append(project.first, read(project.index())?);
        }
        Ok(all)
    }
}

impl Project<'_> {
    pub fn index(&self) -> &Index {
        &self.opened.index
    }
}

pub fn not_searched(what: &str) -> String {
    format!("not searched: {what}; run `git chapters verify --repair`")
}
