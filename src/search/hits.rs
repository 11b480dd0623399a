//! Finds the hits for a request in an index, and cuts their snippets from the blobs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use regex::Regex;

use super::document::{self, Kind, Source};
use super::filter::date_of;
use super::index::{Document, Index, IndexError, IndexResult};
use super::query::Query;
use super::rank::{Collection, Ranker, Scored};
use super::{Filter, Found, Hit, Request};
use crate::artifact::{Cursor, excerpt};
use crate::store::Store;
use crate::store::record::StoredFile;

/// Bytes of a line to show.
const SNIPPET: usize = 240;
/// How many documents beyond the limit may yet move up, for being literal or from another chapter.
const RESERVE: usize = 30;
/// What a hit's score is multiplied by for each better one from its chapter.
const REPEAT: f32 = 0.8;

pub struct Searcher<'a> {
    store: &'a Store,
    index: &'a Index,
    request: &'a Request,
    collection: Collection,
    warnings: Vec<String>,
}

struct Located {
    file: StoredFile,
    kind: Kind,
    source: Source,
}

struct Candidate {
    scored: Scored,
    located: Located,
    /// Where the text has the query byte for byte.
    literal: Option<usize>,
}

impl<'a> Searcher<'a> {
    pub fn new(store: &'a Store, index: &'a Index, request: &'a Request) -> IndexResult<Self> {
        Ok(Self {
            store,
            index,
            request,
            collection: Collection::load(index)?,
            warnings: Vec::new(),
        })
    }

    /// Gives the hits, and a warning for each blob that could not be read.
    pub fn ranked(mut self) -> IndexResult<(Found, Vec<String>)> {
        let Request { query: typed, filter, limit, .. } = self.request;
        let query = Query::new(self.index, typed)?;
        let admitted: Option<HashSet<_>> = match filter.admits_every_source() {
            true => None,
            false => Some(self.newest_first(filter)?.into_iter().collect()),
        };
        let ranker = Ranker::new(&self.collection, &query);
        let (best, matching) = ranker.best(*limit, |document| {
            self.admits_kind(document)
                && admitted.as_ref().is_none_or(|set| set.contains(&document))
        });
        let mut candidates = Vec::new();
        for scored in best.into_iter().take(limit.saturating_add(RESERVE)) {
            candidates.push(Candidate {
                located: self.locate(scored.document)?,
                scored,
                literal: None,
            });
        }
        sort(&mut candidates);
        self.mark_literal(&mut candidates);
        let mut better: HashMap<String, i32> = HashMap::new();
        for Candidate { scored, located, .. } in &mut candidates {
            if let Some(chapter) = &located.source.chapter {
                let count = better.entry(chapter.clone()).or_default();
                scored.score *= REPEAT.powi(std::mem::replace(count, *count + 1));
            }
        }
        sort(&mut candidates);

        let mut hits = Vec::new();
        for Candidate { scored, located, literal } in candidates.into_iter().take(*limit) {
            if let Some(text) = text(self.store, &located.file, &mut self.warnings) {
                hits.push(
                    located.hit(&text, literal.unwrap_or_else(|| ranker.focus(&scored, &text))),
                );
            }
        }
        Ok((Found { hits, more: matching > *limit, absent: query.absent }, self.warnings))
    }

    /// The index knows no case, punctuation or endings. Where a query has any of the first two,
    /// the blobs decide which documents have it exactly.
    fn mark_literal(&self, candidates: &mut [Candidate]) {
        let typed = self.request.query.trim();
        let typed =
            typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(typed);
        if typed.chars().all(|c| c.is_lowercase() || c == ' ') {
            return;
        }
        let mut wanted = self.request.limit;
        for Candidate { scored, located, literal } in candidates {
            if wanted > 0
                && (scored.whole || !typed.contains(' '))
                && let Some(text) = text(self.store, &located.file, &mut Vec::new())
            {
                let body = located.kind.body_start(&text);
                let find =
                    |from: usize| memchr::memmem::find(&text.as_bytes()[from..], typed.as_bytes());
                *literal = find(body).map(|at| body + at).or_else(|| find(0));
                wanted -= usize::from(literal.is_some());
            }
        }
    }

    /// Reads the documents themselves, newest first, until there are enough hits.
    pub fn matching(mut self, pattern: &Regex) -> IndexResult<(Found, Vec<String>)> {
        let (mut hits, mut more) = (Vec::new(), false);
        for document in self.newest_first(&self.request.filter)? {
            if !self.admits_kind(document) {
                continue;
            }
            let located = self.locate(document)?;
            let Some(text) = text(self.store, &located.file, &mut self.warnings) else { continue };
            let in_body = pattern.find_at(&text, located.kind.body_start(&text));
            let front = || pattern.find(&text[..located.kind.body_start(&text)]);
            if let Some(found) = in_body.or_else(front) {
                more = hits.len() == self.request.limit;
                if more {
                    break;
                }
                hits.push(located.hit(&text, found.start()));
            }
        }
        Ok((Found { hits, more, absent: Vec::new() }, self.warnings))
    }

    fn admits_kind(&self, document: Document) -> bool {
        self.collection.kind(document).is_some_and(|kind| self.request.filter.admits_kind(kind))
    }

    /// The documents that an admitted source holds.
    fn newest_first(&self, filter: &Filter) -> IndexResult<Vec<Document>> {
        let sources = self.index.sources(|source| filter.admits(source))?;
        let dated = |(document, source)| Some((sources.get(&source)?, document));
        let mut held: Vec<_> =
            self.index.documents_with_sources()?.into_iter().filter_map(dated).collect();
        held.sort_by_key(|(source, _)| Reverse((source.time, &source.chapter)));
        let mut seen = HashSet::new();
        Ok(held.into_iter().map(|(_, document)| document).filter(|new| seen.insert(*new)).collect())
    }

    /// Of the admitted places that hold a document, the newest.
    fn locate(&self, document: Document) -> IndexResult<Located> {
        let kind = self.collection.kind(document).ok_or_else(IndexError::corrupt)?;
        let mut places = Vec::new();
        for listing in self.index.listings_of(document)? {
            places.push(Located {
                file: listing.file,
                kind,
                source: self.index.source(listing.source)?,
            });
        }
        places.retain(|place| self.request.filter.admits(&place.source));
        places.into_iter().max_by(|a, b| a.age().cmp(&b.age())).ok_or_else(IndexError::corrupt)
    }
}

/// Equal scores are ordered by what does not depend on how the index came to be.
fn sort(candidates: &mut [Candidate]) {
    let tier = |candidate: &Candidate| (candidate.literal.is_some(), candidate.scored.whole);
    candidates.sort_by(|a, b| {
        (tier(b).cmp(&tier(a)))
            .then(b.scored.score.total_cmp(&a.scored.score))
            .then_with(|| b.located.age().cmp(&a.located.age()))
    });
}

fn text(store: &Store, file: &StoredFile, warnings: &mut Vec<String>) -> Option<String> {
    let blob = store.blob(file.blob);
    let blob = blob
        .map_err(|cause| warnings.push(super::not_searched(&format!("{}: {cause}", file.path))));
    Some(document::text_of(file, blob.ok()?))
}

impl Located {
    fn age(&self) -> impl Ord {
        (self.source.time, &self.source.chapter, &self.file.path)
    }

    fn hit(self, text: &str, focus: usize) -> Hit {
        let at = Cursor::START.after(&text[..focus]);
        let line = text[focus + 1 - at.column..].lines().next().unwrap_or_default();
        let indent = line.len() - line.trim_start().len();
        let Source { session, time, title, chapter, .. } = self.source;
        Hit {
            kind: self.kind,
            session: session.as_ref().map(|key| key.name()),
            host: session.map(|key| key.host),
            date: time.map(date_of),
            title,
            chapter: chapter.filter(|_| self.kind != Kind::Chapter),
            path: self.file.path,
            line: at.line,
            snippet: excerpt(line.trim(), (at.column - 1).saturating_sub(indent), SNIPPET),
        }
    }
}
