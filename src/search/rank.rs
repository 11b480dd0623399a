//! Scores documents: BM25 of the whole, plus that of the best passage, from the index alone.

use std::cmp::Ordering;

use super::Kind;
use super::index::{Document, IndexError, IndexResult, Indexes, Postings};
use super::query::Query;
use super::searchable::Searchable;

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;
/// Passages, in words: about a remark, and about an exchange.
const PASSAGES: [u32; 2] = [30, 120];
/// A word's rarity in passages is reckoned as if the archive were cut into ones of this length.
const TYPICAL_PASSAGE: f32 = 60.0;
/// Words that follow each other in the query, and stand within `NEAR` words in the text.
const PAIR: f32 = 0.5;
const NEAR: u32 = 5;
/// What was said explains; what a tool printed mostly mentions.
const ARTIFACT: f32 = 0.8;
/// How many of the best documents have their passages scored.
const CANDIDATES: usize = 300;

#[derive(Debug, Clone, Copy)]
pub struct Scored {
    pub document: Document,
    pub kind: Kind,
    /// It has all of the query's words in order, which outranks any score.
    pub whole: bool,
    pub score: f32,
}

impl Scored {
    /// The better first.
    pub fn order(&self, other: &Self) -> Ordering {
        other.whole.cmp(&self.whole).then(other.score.total_cmp(&self.score))
    }
}

/// A position, and the number of the clause that occurs there.
pub type Occurrence = (u32, usize);

/// Each document's kind, and its length against the mean of that kind.
pub struct Collection {
    documents: Vec<Option<(Kind, f32)>>,
    words: f32,
}

impl Collection {
    pub fn load(indexes: &Indexes) -> IndexResult<Self> {
        let (mut documents, mut has_stray) = (vec![None; indexes.documents()], false);
        let mut totals = [(0_u64, 0_u64); Kind::ALL.len()];
        for project in &indexes.projects {
            project.index().lengths(|document, kind, length| {
                let (count, words) = &mut totals[kind as usize];
                (*count, *words) = (*count + 1, *words + u64::from(length));
                match documents.get_mut(project.first as usize + document as usize) {
                    Some(slot) => *slot = Some((kind, length as f32)),
                    None => has_stray = true,
                }
            })?;
        }
        if has_stray {
            return Err(IndexError::corrupt());
        }
        let means = totals.map(|(count, words)| (words as f32 / count as f32).max(1.0));
        for (kind, length) in documents.iter_mut().flatten() {
            *length /= means[*kind as usize];
        }
        Ok(Self { documents, words: totals.iter().map(|(_, words)| *words as f32).sum() })
    }

    pub fn kind(&self, document: Document) -> Option<Kind> {
        Some((*self.documents.get(document as usize)?)?.0)
    }
}

pub struct Ranker<'a> {
    collection: &'a Collection,
    query: &'a Query,
    /// What each clause is worth in a passage.
    worth: Vec<f32>,
}

impl<'a> Ranker<'a> {
    pub fn new(collection: &'a Collection, query: &'a Query) -> Self {
        let passages = (collection.words / TYPICAL_PASSAGE).max(1.0);
        let worth = query.clauses.iter().map(|clause| {
            let count: u64 = clause.postings.counts().map(|(_, count)| u64::from(count)).sum();
            clause.weight * rarity(passages.min(count as f32), passages)
        });
        Self { collection, query, worth: worth.collect() }
    }

    /// The best of the documents that are `allowed`, at least `wanted` of them if so many match,
    /// and how many do.
    pub fn best(&self, wanted: usize, allowed: impl Fn(Document) -> bool) -> (Vec<Scored>, usize) {
        let has = |postings: &Postings, document| postings.positions(document).next().is_some();
        let mut scored = self.by_whole_text();
        scored.retain(|found| {
            allowed(found.document) && self.query.required.iter().all(|p| has(p, found.document))
        });
        let (matching, kept) = (scored.len(), CANDIDATES.max(wanted));
        if matching > kept {
            // Which of several equals came first depends on how the index grew, so all stay.
            let last = *scored.select_nth_unstable_by(kept - 1, Scored::order).1;
            scored.retain(|found| found.order(&last).is_le());
        }
        for found in &mut scored {
            found.score += prior(found.kind) * self.by_passages(&self.occurrences(found.document));
        }
        scored.sort_by(Scored::order);
        (scored, matching)
    }

    fn by_whole_text(&self) -> Vec<Scored> {
        let documents = &self.collection.documents;
        let rarity_of =
            |postings: &Postings| rarity(postings.counts().len() as f32, documents.len() as f32);
        let (mut scores, mut whole) = (vec![0.0; documents.len()], vec![false; documents.len()]);
        for clause in &self.query.clauses {
            let worth = clause.weight * rarity_of(&clause.postings);
            for (document, count) in clause.postings.counts() {
                if let Some(Some((_, length))) = documents.get(document as usize) {
                    let half = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
                    scores[document as usize] += worth * saturated(count, half);
                }
            }
        }
        // A date counts twice, since it holds for the whole and for every passage.
        for date in &self.query.dates {
            for (document, _) in date.counts() {
                if let Some(score) = scores.get_mut(document as usize) {
                    *score += 2.0 * rarity_of(date);
                }
            }
        }
        for (document, _) in self.query.whole.counts() {
            if let Some(flag) = whole.get_mut(document as usize) {
                *flag = true;
            }
        }
        let found = (0..).zip(scores).zip(whole).filter(|((_, score), _)| *score > 0.0);
        let scored = found.filter_map(|((document, score), whole)| {
            let kind = self.collection.kind(document)?;
            Some(Scored { document, kind, whole, score: score * prior(kind) })
        });
        scored.collect()
    }

    /// In order of position.
    pub fn occurrences(&self, document: Document) -> Vec<Occurrence> {
        let clauses = self.query.clauses.iter().enumerate();
        let mut all: Vec<_> = clauses
            .flat_map(|(n, clause)| clause.postings.positions(document).map(move |at| (at, n)))
            .collect();
        all.sort();
        all
    }

    fn by_passages(&self, occurrences: &[Occurrence]) -> f32 {
        let best = PASSAGES.map(|width| self.best_passage(occurrences, width).0);
        let mut near = vec![false; self.query.pairs.len()];
        for (at, (position, first)) in occurrences.iter().enumerate() {
            for (_, second) in
                occurrences[at + 1..].iter().take_while(|(next, _)| next - position <= NEAR)
            {
                for pair in [(*first, *second), (*second, *first)] {
                    if let Ok(found) = self.query.pairs.binary_search(&pair) {
                        near[found] = true;
                    }
                }
            }
        }
        let pairs = self.query.pairs.iter().zip(near).filter(|(_, near)| *near);
        let pairs: f32 = pairs.map(|((a, b), _)| self.worth[*a].min(self.worth[*b])).sum();
        best.iter().sum::<f32>() / PASSAGES.len() as f32 + PAIR * pairs
    }

    /// The score of the best stretch of `width` words, and the occurrences in it.
    fn best_passage<'o>(&self, all: &'o [Occurrence], width: u32) -> (f32, &'o [Occurrence]) {
        let gain = |clause: usize, count: u32| {
            self.worth[clause] * (saturated(count + 1, SATURATION) - saturated(count, SATURATION))
        };
        let (mut counts, mut start, mut score) = (vec![0; self.worth.len()], 0, 0.0);
        let mut best = (0.0, &all[..0]);
        for (end, &(position, clause)) in all.iter().enumerate() {
            score += gain(clause, counts[clause]);
            counts[clause] += 1;
            while position - all[start].0 >= width {
                let (_, leaving) = all[start];
                counts[leaving] -= 1;
                score -= gain(leaving, counts[leaving]);
                start += 1;
            }
            // The margin keeps rounding from preferring a later passage that is only as good.
            if score > best.0 * 1.001 {
                best = (score, &all[start..=end]);
            }
        }
        best
    }

    /// The offset of the first match on the best line of its best passage. The front
    /// matter only repeats the body, so it is cited last.
    pub fn focus(&self, found: &Scored, searchable: &Searchable) -> usize {
        let Searchable { text, body, .. } = *searchable;
        let first_of_body = searchable.words().take_while(|(at, _)| *at < body).count() as u32;
        let all: Vec<Occurrence> = match found.whole {
            true => self.query.whole.positions(found.document).map(|at| (at, 0)).collect(),
            false => self.occurrences(found.document),
        };
        let in_body = &all[all.partition_point(|(position, _)| *position < first_of_body)..];
        let all = if in_body.is_empty() { &all } else { in_body };
        let passage = if found.whole { &all[..1] } else { self.best_passage(all, PASSAGES[0]).1 };
        let needed = passage.last().map_or(0, |(position, _)| *position as usize + 1);
        let offsets: Vec<_> = searchable.words().take(needed).map(|(at, _)| at).collect();
        let offset = |position: u32| offsets.get(position as usize).copied().unwrap_or(text.len());
        let lines = passage.chunk_by(|a, b| !text[offset(a.0)..offset(b.0)].contains('\n'));
        let worth = |line: &[Occurrence]| self.best_passage(line, u32::MAX).0;
        let best = lines.rev().max_by(|a, b| worth(a).total_cmp(&worth(b)));
        best.map_or(body, |line| offset(line[0].0))
    }
}

fn prior(kind: Kind) -> f32 {
    if kind == Kind::Artifact { ARTIFACT } else { 1.0 }
}

/// Inverse document frequency.
fn rarity(having: f32, all: f32) -> f32 {
    (1.0 + (all - having + 0.5) / (having + 0.5)).ln()
}

/// Rises from 1 for one occurrence, and is half way to its limit at `half` of them.
fn saturated(count: u32, half: f32) -> f32 {
    count as f32 * (SATURATION + 1.0) / (count as f32 + half)
}
