//! Finds the hits for a request in the indexes, and cuts their snippets from the blobs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use memchr::memmem;
use regex::Regex;

use super::document::{self, Kind, Source};
use super::filter::date_of;
use super::index::{Document, IndexError, IndexResult, Indexes, not_searched};
use super::query::Query;
use super::rank::{Collection, Ranker, Scored};
use super::searchable::Searchable;
use super::{Found, Hit, Request};
use crate::artifact::{Cursor, excerpt};
use crate::chapter::names;
use crate::store::Store;
use crate::store::record::StoredFile;

/// Bytes of a line to show.
const SNIPPET: usize = 240;
/// How many documents beyond the limit may yet move up, for being literal or from another chapter.
const RESERVE: usize = 30;
/// What a hit's score is multiplied by for each better one from its chapter.
const REPEAT: f32 = 0.8;

pub struct Searcher<'a> {
    indexes: &'a Indexes<'a>,
    request: &'a Request,
    collection: Collection,
}

/// A document, as one of the commits or pins that hold it has it.
struct Located<'a> {
    store: &'a Store,
    file: StoredFile,
    /// The text, if the store does not hold it.
    waiting: Option<&'a str>,
    kind: Kind,
    source: Source,
    /// How many hold it.
    holders: usize,
}

struct Candidate<'a> {
    scored: Scored,
    located: Located<'a>,
    /// Where the text has the query byte for byte.
    literal: Option<usize>,
}

impl<'a> Searcher<'a> {
    pub fn new(indexes: &'a Indexes<'a>, request: &'a Request) -> IndexResult<Self> {
        Ok(Self { indexes, request, collection: Collection::load(indexes)? })
    }

    /// Gives the hits for `words`, and a warning for each blob that could not be read.
    pub fn ranked(self, words: &str) -> IndexResult<(Found, Vec<String>)> {
        let Request { filter, limit, .. } = self.request;
        let query = Query::new(self.indexes, words, filter.prompts)?;
        let admitted: Option<HashSet<_>> = match filter.admits_every_source() {
            true => None,
            false => Some(self.newest_first()?.into_iter().collect()),
        };
        let ranker = Ranker::new(&self.collection, &query);
        let (best, matching) = ranker.best(*limit, |document| {
            self.admits_kind(document)
                && admitted.as_ref().is_none_or(|set| set.contains(&document))
        });
        let (mut candidates, echoes) = self.candidates(best)?;
        self.mark_literal(&mut candidates);
        let mut better: HashMap<String, i32> = HashMap::new();
        for Candidate { scored, located, .. } in &mut candidates {
            if let Some(chapter) = &located.source.chapter {
                let count = better.entry(chapter.clone()).or_default();
                scored.score *= REPEAT.powi(std::mem::replace(count, *count + 1));
            }
        }
        sort(&mut candidates);

        let (mut hits, mut warnings) = (Vec::new(), Vec::new());
        for Candidate { scored, located, literal } in candidates.into_iter().take(*limit) {
            if let Some(text) = located.text(&mut warnings) {
                let searchable = Searchable::of(located.kind, &text);
                let focus = literal.unwrap_or_else(|| ranker.focus(&scored, &searchable));
                hits.push(located.hit(&searchable, focus));
            }
        }
        Ok((Found { hits, more: matching - echoes > *limit, absent: query.absent }, warnings))
    }

    /// The first of `best`, in order, and how many were passed over as echoes.
    fn candidates(&self, best: Vec<Scored>) -> IndexResult<(Vec<Candidate<'a>>, usize)> {
        let echoes = self.indexes.projects.iter().map(|project| project.index().echoes());
        let echoes = echoes.collect::<IndexResult<Vec<_>>>()?;
        let wanted = self.request.limit.saturating_add(RESERVE);
        let (mut candidates, mut passed_over) = (Vec::new(), 0);
        for equals in best.chunk_by(|a, b| a.order(b).is_eq()) {
            if candidates.len() >= wanted {
                break;
            }
            for &scored in equals {
                let located = self.locate(scored.document)?;
                let as_echo = echoes[self.indexes.holder(scored.document)]
                    .get(names::stem(&located.file.path));
                match as_echo.is_some_and(|count| *count >= located.holders) {
                    true => passed_over += 1,
                    false => candidates.push(Candidate { scored, located, literal: None }),
                }
            }
        }
        sort(&mut candidates);
        candidates.truncate(wanted);
        Ok((candidates, passed_over))
    }

    /// The index knows no case, punctuation or endings. Where a query has any of the first two,
    /// the blobs decide which documents have it exactly.
    fn mark_literal(&self, candidates: &mut [Candidate]) {
        let typed = self.request.query.trim();
        let typed =
            typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(typed);
        if crate::words::composed(typed).chars().all(|c| c.is_lowercase() || c == ' ') {
            return;
        }
        let forms = crate::words::forms(typed);
        let finders: Vec<_> = forms.iter().map(memmem::Finder::new).collect();
        let find = |text: &str| finders.iter().find_map(|finder| finder.find(text.as_bytes()));
        let mut wanted = self.request.limit;
        for Candidate { scored, located, literal } in candidates {
            if wanted > 0
                && (scored.whole || !typed.contains(' '))
                && let Some(text) = located.text(&mut Vec::new())
                && find(&text).is_some()
            {
                *literal =
                    Searchable::of(located.kind, &text).find(self.request.filter.prompts, find);
                wanted -= usize::from(literal.is_some());
            }
        }
    }

    /// Reads the documents themselves, newest first, until there are enough hits.
    pub fn matching(self, pattern: &Regex) -> IndexResult<(Found, Vec<String>)> {
        let (mut hits, mut more, mut warnings) = (Vec::new(), false, Vec::new());
        let find = |text: &str| pattern.find(text).map(|found| found.start());
        for document in self.newest_first()? {
            if !self.admits_kind(document) {
                continue;
            }
            let located = self.locate(document)?;
            let Some(text) = located.text(&mut warnings) else { continue };
            let body = located.kind.body_start(&text);
            let found = match self.request.filter.prompts {
                true => Searchable::of(located.kind, &text).find(true, find),
                false => find(&text[body..]).map(|at| body + at).or_else(|| find(&text[..body])),
            };
            if let Some(found) = found {
                more = hits.len() == self.request.limit;
                if more {
                    break;
                }
                let searchable = Searchable::of(located.kind, &text);
                hits.push(located.hit(&searchable, found));
            }
        }
        Ok((Found { hits, more, absent: Vec::new() }, warnings))
    }

    fn admits_kind(&self, document: Document) -> bool {
        self.collection.kind(document).is_some_and(|kind| self.request.filter.admits_kind(kind))
    }

    /// The documents that an admitted source holds.
    fn newest_first(&self) -> IndexResult<Vec<Document>> {
        let projects = &self.indexes.projects;
        let admits = |source: &Source| self.request.filter.admits(source);
        let ages = projects.iter().map(|project| project.index().ages(admits));
        let (ages, mut held) = (ages.collect::<IndexResult<Vec<_>>>()?, Vec::new());
        for (project, ages) in projects.iter().zip(&ages) {
            for (document, source) in project.index().documents_with_sources()? {
                held.extend(ages.get(&source).map(|age| (age, project.first + document)));
            }
        }
        held.sort_by_key(|(age, _)| Reverse(*age));
        let mut seen = HashSet::new();
        Ok(held.into_iter().map(|(_, document)| document).filter(|new| seen.insert(*new)).collect())
    }

    /// Of the admitted places that hold a document, the newest.
    fn locate(&self, document: Document) -> IndexResult<Located<'a>> {
        let kind = self.collection.kind(document).ok_or_else(IndexError::corrupt)?;
        let project = &self.indexes.projects[self.indexes.holder(document)];
        let listings = project.index().listings_of(document - project.first)?;
        let (holders, mut places) = (listings.len(), Vec::new());
        for listing in listings {
            let source = project.index().source(listing.source)?;
            let page = project.waiting.iter().find(|page| page.path == listing.file.path);
            places.push(Located {
                store: project.store,
                waiting: page.map(|page| page.markdown.as_str()),
                file: listing.file,
                kind,
                source,
                holders,
            });
        }
        places.retain(|place| self.request.filter.admits(&place.source));
        places.into_iter().max_by(|a, b| a.age().cmp(&b.age())).ok_or_else(IndexError::corrupt)
    }
}

/// Equal scores are ordered by what does not depend on how the index came to be.
fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| {
        (b.literal.is_some().cmp(&a.literal.is_some()))
            .then(a.scored.order(&b.scored))
            .then_with(|| b.located.age().cmp(&a.located.age()))
    });
}

impl Located<'_> {
    fn age(&self) -> impl Ord {
        (self.source.time, &self.source.chapter, &self.file.path, self.store.git_dir())
    }

    fn text(&self, warnings: &mut Vec<String>) -> Option<String> {
        if let Some(text) = self.waiting {
            return Some(text.to_owned());
        }
        let warn = |cause| warnings.push(not_searched(&format!("{}: {cause}", self.file.path)));
        Some(document::text_of(&self.file, self.store.blob(self.file.blob).map_err(warn).ok()?))
    }

    fn hit(self, searchable: &Searchable, focus: usize) -> Hit {
        let text = searchable.text;
        let at = Cursor::START.after(&text[..focus]);
        let line = text[focus + 1 - at.column..].lines().next().unwrap_or_default();
        let indent = line.len() - line.trim_start().len();
        let Source { session, time, title, chapter, .. } = self.source;
        Hit {
            project: self.store.project().worktree.display().to_string(),
            kind: self.kind,
            session: session.as_ref().map(|key| key.name()),
            host: session.map(|key| key.host),
            date: time.map(date_of),
            title,
            chapter: chapter.filter(|_| self.kind != Kind::Chapter),
            path: self.file.path,
            line: at.line,
            speaker: searchable.speaker_at(focus),
            snippet: excerpt(line.trim(), (at.column - 1).saturating_sub(indent), SNIPPET),
        }
    }
}
